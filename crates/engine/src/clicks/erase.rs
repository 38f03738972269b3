//! Erases a link's clicks.

use std::sync::Arc;

use brevi_sql::Sql;

use super::format::Columns;
use super::runs::{Plan, Rule, Run, table};
use super::{DAY, Links};
use crate::accounts::Permission;
use crate::changes::{self, Change, Kind};
use crate::idempotency::{Attempt, Replayable};
use crate::ids::{LinkId, WorkspaceId};
use crate::{Caller, Engine, IdempotencyKey, Result};

impl Replayable for () {}

impl Engine {
    /// Takes a link's clicks so far out of every statistic. It rewrites each of the workspace's days
    /// on which the link was clicked, and can be asked again if it fails part of the way.
    pub async fn erase_clicks(
        self: &Arc<Self>,
        caller: Caller,
        id: &str,
        key: Option<&IdempotencyKey>,
    ) -> Result<()> {
        caller.require(Permission::ChangeLinks)?;
        let (workspace, link) = (caller.workspace, self.find_link(caller, id).await?);
        let attempt = Attempt::new(&caller, key, &("erase clicks", link))?;
        if let Some(attempt) = attempt
            && self.read(move |engine, sql| engine.earlier_reply::<()>(sql, &attempt)).await?.is_some()
        {
            return Ok(());
        }
        self.promptly(self.wait_for_buffered_clicks()).await?;
        self.fold_journal().await?;
        for day in
            self.store.stats.read(move |sql| sql.snapshot(|| clicked_days(sql, workspace, link))).await?
        {
            let rule = Rule::Erase(link);
            self.rewrite_in_turn(&Plan { workspace, day, rule, choose: |_| {}, imported: Vec::new() })
                .await?;
            self.delete_unwanted_runs().await?;
        }
        // The reply is stored last, so that an attempt that failed is made again and not replayed.
        let log = move |engine: &Self, sql: &Sql| {
            let change =
                Change { link: Some(link), ..Change::new(Kind::ClicksErased, workspace, caller.user) };
            changes::append(sql, engine.clock().now(), &[change]).map(drop)
        };
        self.write(move |engine, sql| engine.once(sql, attempt, || log(engine, sql))).await
    }
}

fn clicked_days(sql: &Sql, workspace: WorkspaceId, link: LinkId) -> Result<Vec<u32>> {
    let (links, mut days) = (Links::only([link]), Vec::new());
    for run in table::list(sql, workspace, 0..=u32::MAX / DAY)? {
        if days.last() != Some(&run.day)
            && let Some(packed) = Run::stored(run.id, None).next_clicks(sql, &links)?
            && !links.rows(&Columns::parse(&packed)?).is_empty()
        {
            days.push(run.day);
        }
    }
    Ok(days)
}
