//! Tells a workspace's owners of links that are about to expire, at most once a day.

use std::fmt::Write;
use std::sync::Arc;

use brevi_sql::{Sql, values};
use jiff::Timestamp;

use super::record::Record;
use crate::clock::DAY;
use crate::ids::{LinkId, WorkspaceId};
use crate::mail::{Letter, Topic};
use crate::workspaces::{Workspace, members};
use crate::{Engine, Result, Time};

const WARNING_DAYS: u32 = 3;
const LINKS_A_WRITE: i64 = 1000;
const LINKS_A_LETTER: usize = 50;

/// Plans a reminder for each link that expires: three days ahead, or halfway there if that is later.
pub(super) fn plan<'a>(sql: &Sql, now: Time, links: impl IntoIterator<Item = &'a Record>) -> Result<()> {
    let rows = links.into_iter().filter_map(|link| {
        let end = link.fields.lifespan.expires_at?;
        Some(values![link.id, link.workspace, end.minus(DAY * WARNING_DAYS).max(Time(now.0.midpoint(end.0)))])
    });
    Ok(sql.execute_each(
        "INSERT INTO expiry_reminders (link_id, workspace_id, due_at) VALUES ($1, $2, $3) ON CONFLICT (link_id) DO UPDATE SET due_at = $3",
        &Vec::from_iter(rows),
    )?)
}

impl Engine {
    pub(crate) async fn remind_of_expiries(self: Arc<Self>) -> Result<()> {
        let next = |engine: &Self, sql: &Sql| {
            Ok(sql.value(
                "SELECT workspace_id FROM expiry_reminders WHERE due_at <= $1 ORDER BY due_at LIMIT 1",
                &values![engine.clock().now()],
            )?)
        };
        while let Some(workspace) = self.read(next).await? {
            self.write(move |engine, sql| engine.remind(sql, workspace)).await?;
        }
        Ok(())
    }

    fn remind(&self, sql: &Sql, workspace: WorkspaceId) -> Result<()> {
        let now = self.clock().now();
        let last =
            sql.value::<Time>("SELECT reminded_at FROM workspaces WHERE id = $1", &values![workspace])?;
        let quiet_until = last.map(|last| last.plus(DAY)).filter(|end| *end > now);
        // A letter takes in the links whose turn would come while it is too soon for another.
        let horizon = if quiet_until.is_some() { now } else { now.plus(DAY) };
        let due = "SELECT link_id FROM expiry_reminders WHERE workspace_id = $1 AND due_at <= $2 ORDER BY due_at LIMIT $3";
        let ids: Vec<LinkId> = sql.all(due, &values![workspace, horizon, LINKS_A_WRITE], |row| row.get(0))?;
        sql.execute_each(
            "DELETE FROM expiry_reminders WHERE link_id = $1",
            &Vec::from_iter(ids.iter().map(|&id| values![id])),
        )?;
        let mut links = self.records(sql, &ids)?;
        links.retain(|Record { fields, .. }| {
            let life = fields.lifespan;
            life.deleted_at.is_none() && !life.disabled && life.expires_at > Some(quiet_until.unwrap_or(now))
        });
        if let Some(later) = quiet_until {
            let rows = Vec::from_iter(links.iter().map(|link| values![link.id, workspace, later]));
            return Ok(sql.insert("expiry_reminders (link_id, workspace_id, due_at)", &rows)?);
        }
        if !links.is_empty() && !members::owners(sql, workspace)?.is_empty() {
            let letter = self.expiry_letter(&Workspace::load(sql, workspace, None)?.name, links);
            self.notify_owners(sql, workspace, Topic::Expiry, &letter)?;
            sql.execute("UPDATE workspaces SET reminded_at = $2 WHERE id = $1", &values![workspace, now])?;
        }
        Ok(())
    }

    /// It names no destination, so that erasing a link leaves none behind.
    fn expiry_letter(&self, workspace: &str, mut links: Vec<Record>) -> Letter {
        links.sort_by_key(|link| link.fields.lifespan.expires_at);
        let mut text = format!("These links of the workspace \"{workspace}\" will soon stop working:\n\n");
        for link in links.iter().take(LINKS_A_LETTER) {
            let end = Timestamp::from(link.fields.lifespan.expires_at.unwrap_or_default());
            let _ = writeln!(text, "{} at {end:.0}", self.alias(link.names.primary()).short_url);
        }
        if links.len() > LINKS_A_LETTER {
            text += "and more.\n";
        }
        text += if links.iter().any(|link| link.fields.is_expiry_imposed) {
            "\nThe workspace's plan sets this expiry. A larger plan lifts it."
        } else {
            "\nTo keep a link, change or clear its expiry."
        };
        Letter::new("Links are about to expire", text)
    }
}
