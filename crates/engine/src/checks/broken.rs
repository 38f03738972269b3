//! Scheduled checks of destinations, for the workspaces that ask, and the links that they find broken.

use std::fmt::Write;
use std::sync::Arc;

use brevi_sql::{Sql, values};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::queue::{Errand, Purpose, enqueue};
use crate::clock::Moment;
use crate::fetch::Failure;
use crate::ids::{LinkId, WorkspaceId};
use crate::mail::{Letter, Topic};
use crate::workspaces::Workspace;
use crate::{Engine, Result, Status};

const FAILURES_TO_BREAK: i64 = 3;
/// A failed check is repeated, and owners are written to, at most this many times between two rounds.
const TIMES_A_ROUND: u32 = 6;
const LINKS_A_WRITE: i64 = 1000;
const LINKS_A_LETTER: usize = 50;

/// That a link's destination has failed several checks running. The link redirects as before.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Breakage {
    pub(crate) since: Moment,
    #[schema(example = "answered with the status 404")]
    pub(crate) reason: String,
}

impl Engine {
    /// Puts the links of each workspace whose round is due in the queue.
    pub(crate) async fn plan_checks(self: Arc<Self>) -> Result<()> {
        let due = |engine: &Self, sql: &Sql| {
            let statement = "SELECT id FROM workspaces WHERE checks_due_at <= $1 LIMIT 1";
            Ok(sql.value::<WorkspaceId>(statement, &values![engine.clock().now()])?)
        };
        while let Some(workspace) = self.read(due).await? {
            let mut after = Some(LinkId(0));
            while let Some(from) = after {
                after = self.write(move |engine, sql| engine.plan_some(sql, workspace, from)).await?;
            }
        }
        Ok(())
    }

    fn plan_some(&self, sql: &Sql, workspace: WorkspaceId, after: LinkId) -> Result<Option<LinkId>> {
        let statement = "SELECT id FROM links WHERE workspace_id = $1 AND id > $2 AND deleted_at IS NULL ORDER BY id LIMIT $3";
        let (links, now) = (
            sql.all(statement, &values![workspace, after, LINKS_A_WRITE], |row| row.get(0))?,
            self.clock().now(),
        );
        enqueue(sql, links.iter().map(|&link| (link, Purpose::Check)), now)?;
        if links.is_empty() {
            let next = "UPDATE workspaces SET checks_due_at = $2 WHERE id = $1 AND checks_due_at IS NOT NULL";
            sql.execute(next, &values![workspace, now.plus(self.config.check_every)])?;
        }
        Ok(links.last().copied())
    }

    /// A link with a limit is left alone, since its destination may be good for one visit too.
    pub(super) fn url_to_check(&self, sql: &Sql, link: LinkId) -> Result<Option<String>> {
        let statement = format!(
            "SELECT l.url FROM links l JOIN workspaces w ON w.id = l.workspace_id
             WHERE l.id = $1 AND w.checks_due_at IS NOT NULL AND max_clicks IS NULL AND {}",
            Status::Active.condition().replace("$now", "$2")
        );
        let url = sql.value::<String>(&statement, &values![link, self.clock().now()])?;
        url.map(|url| Ok(self.codec.decode(&url)?.into_owned())).transpose()
    }

    pub(super) fn note_check(&self, sql: &Sql, errand: Errand, outcome: Result<(), Failure>) -> Result<()> {
        let (link, now) = (errand.link, self.clock().now());
        match outcome {
            Ok(()) => {
                let mend = "UPDATE links SET broken_at = NULL, broken_reason = NULL WHERE id = $1 AND broken_at IS NOT NULL";
                sql.execute(mend, &values![link])?;
            }
            // Where links may lead into a private network, not reaching it says nothing of them.
            Err(Failure::NotPublic) if self.config.allow_private_targets => {}
            Err(_) if errand.failures + 1 < FAILURES_TO_BREAK => {
                return errand.postpone(sql, now.plus(self.config.check_every / TIMES_A_ROUND), 1);
            }
            Err(failure) => {
                let mark =
                    "UPDATE links SET broken_at = $2, broken_reason = $3 WHERE id = $1 AND broken_at IS NULL";
                if sql.execute(mark, &values![link, now, failure.to_string().as_str()])? == 1 {
                    let untold = "INSERT INTO untold_breakages SELECT id, workspace_id FROM links WHERE id = $1 ON CONFLICT DO NOTHING";
                    sql.execute(untold, &values![link])?;
                }
            }
        }
        errand.end(sql)
    }

    /// Tells owners of the links that have broken since their last letter.
    pub(crate) async fn tell_of_broken_links(self: Arc<Self>) -> Result<()> {
        let next = |engine: &Self, sql: &Sql| {
            let statement =
                "SELECT id FROM workspaces WHERE id IN (SELECT workspace_id FROM untold_breakages)
                AND coalesce(breakages_told_at, 0) <= $1 LIMIT 1";
            let quiet_since = engine.clock().now().minus(engine.config.check_every / TIMES_A_ROUND);
            Ok(sql.value(statement, &values![quiet_since])?)
        };
        while let Some(workspace) = self.read(next).await? {
            self.write(move |engine, sql| engine.tell_owners(sql, workspace)).await?;
        }
        Ok(())
    }

    /// The letter names no destination, so that erasing a link leaves none behind.
    fn tell_owners(&self, sql: &Sql, workspace: WorkspaceId) -> Result<()> {
        let broken: Vec<(LinkId, String)> = sql.all(
            "SELECT id, broken_reason FROM untold_breakages u JOIN links ON id = link_id
             WHERE u.workspace_id = $1 AND broken_at IS NOT NULL AND deleted_at IS NULL ORDER BY link_id LIMIT $2",
            &values![workspace, LINKS_A_LETTER as i64 + 1],
            |row| Ok((row.get(0)?, row.get(1)?)),
        )?;
        sql.execute("DELETE FROM untold_breakages WHERE workspace_id = $1", &values![workspace])?;
        if broken.is_empty() {
            return Ok(());
        }
        let links = self.outlines(sql, broken.iter().map(|(link, _)| *link).collect())?;
        let name = Workspace::load(sql, workspace, None)?.name;
        let mut text =
            format!("The destinations of these links of the workspace \"{name}\" no longer work:\n\n");
        for (link, reason) in broken.iter().take(LINKS_A_LETTER) {
            let _ = writeln!(text, "{}: its destination {reason}", links[link].short_url);
        }
        text += if broken.len() > LINKS_A_LETTER { "and more.\n" } else { "" };
        let letter = Letter::new(
            "Links are broken",
            text + "\nThey still redirect. Change a link's destination to mend it.",
        );
        self.notify_owners(sql, workspace, Topic::BrokenLinks, &letter)?;
        let told = "UPDATE workspaces SET breakages_told_at = $2 WHERE id = $1";
        Ok(sql.execute(told, &values![workspace, self.clock().now()]).map(drop)?)
    }
}
