//! Erases links for good. Only their slugs stay, which answer 410 and never pass to another workspace.

use std::sync::Arc;

use brevi_sql::{Sql, values};

use super::record::Record;
use super::{Slugs, search};
use crate::access::Actor;
use crate::changes::{self, Kind};
use crate::clock::DAY;
use crate::erasure::{self, Trace};
use crate::ids::{LinkId, WorkspaceId};
use crate::plans::Quotas;
use crate::{Caller, Engine, Permission, Result};

const LINKS_A_WRITE: i64 = 200;

impl Engine {
    pub async fn erase_link(self: &Arc<Self>, caller: &Caller, id: &str) -> Result<()> {
        let (caller, id) = self.reach_link(caller, id, Permission::ManageWorkspace).await?;
        self.pin_allowance(caller.workspace).await?;
        let slugs = self
            .change(&caller, ("erase", id), |engine, sql, caller, (_, id)| {
                engine.erase_records(
                    sql,
                    caller.actor(),
                    &[Record::load(sql, &engine.codec, caller.workspace, id)?],
                )
            })
            .await?;
        self.forget_slugs(slugs).await;
        self.sweep_traces().await
    }

    /// Erases the links of a workspace that has been closed, and what the log says of it.
    pub(crate) async fn empty_workspace(self: &Arc<Self>, workspace: WorkspaceId) -> Result<()> {
        let slice = move |engine: &Self, sql: &Sql| {
            let ids = sql.all(
                "SELECT id FROM links WHERE workspace_id = $1 ORDER BY id LIMIT $2",
                &values![workspace, LINKS_A_WRITE],
                |row| row.get(0),
            )?;
            engine.erase_records(sql, Actor::default(), &engine.records(sql, &ids)?)
        };
        while let slugs = self.write(slice).await?
            && !slugs.is_empty()
        {
            self.forget_slugs(slugs).await;
        }
        let blank = "UPDATE changes SET old_values = NULL, new_values = NULL WHERE workspace_id = $1 AND coalesce(old_values, new_values) IS NOT NULL";
        self.write(move |_, sql| Ok(sql.execute(blank, &values![workspace]).map(drop)?)).await
    }

    /// Erases the links that were deleted, or expired, longer ago than the grace period.
    pub(crate) async fn erase_ended_links(self: Arc<Self>) -> Result<()> {
        let Some(days) = self.config.erase_after_days else { return Ok(()) };
        let cutoff = self.clock().now().minus(DAY * days);
        let ended = "SELECT id FROM links WHERE deleted_at IS NOT NULL AND deleted_at <= $1
            UNION SELECT id FROM links WHERE expires_at IS NOT NULL AND expires_at <= $1 LIMIT 100000";
        let ids: Vec<LinkId> =
            self.read(move |_, sql| Ok(sql.all(ended, &values![cutoff], |row| row.get(0))?)).await?;
        for ids in ids.chunks(LINKS_A_WRITE as usize).map(<[_]>::to_vec) {
            let erase = move |engine: &Self, sql: &Sql| {
                let mut records = engine.records(sql, &ids)?;
                // One may have been restored or extended since it was picked.
                records.retain(|Record { fields, .. }| {
                    [fields.lifespan.deleted_at, fields.lifespan.expires_at]
                        .iter()
                        .flatten()
                        .any(|end| *end <= cutoff)
                });
                engine.erase_records(sql, Actor::default(), &records)
            };
            self.forget_slugs(self.write(erase).await?).await;
        }
        Ok(())
    }

    /// Returns the slugs that caches have to forget.
    fn erase_records(&self, sql: &Sql, actor: Actor<'_>, records: &[Record]) -> Result<Slugs> {
        let (now, ids) =
            (self.clock().now(), Vec::from_iter(records.iter().map(|record| values![record.id])));
        let mut quotas = Quotas::load(sql, records.iter().map(|record| record.workspace))?;
        for record in records {
            record.delete_tags(sql, &record.fields)?;
            quotas.add(record.workspace, -i64::from(record.fields.lifespan.deleted_at.is_none()));
        }
        quotas.save(sql)?;
        sql.execute_each("DELETE FROM links WHERE id = $1", &ids)?;
        for table in [
            "expiry_reminders",
            "imported_logs",
            "imported_totals",
            "lapses",
            "link_fetches",
            "untold_breakages",
            "deliveries",
            "link_shares",
            "reports",
        ] {
            sql.execute_each(&format!("DELETE FROM {table} WHERE link_id = $1"), &ids)?;
        }
        sql.execute_each("UPDATE changes SET old_values = NULL, new_values = NULL WHERE link_id = $1 AND old_values IS NOT NULL", &ids)?;
        search::rebuild(sql, &self.codec, records)?;
        changes::append(
            sql,
            &self.codec,
            now,
            &Vec::from_iter(records.iter().map(|record| record.change(Kind::LinkErased, actor))),
        )?;
        erasure::note(sql, now, records.iter().map(|record| Trace::Link(record.workspace, record.id)))?;
        Ok(records.iter().flat_map(|record| record.names.slugs()).collect())
    }
}

impl crate::idempotency::Replayable for Slugs {}
