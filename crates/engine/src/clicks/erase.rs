//! Erases a link's clicks.

use std::sync::Arc;

use brevi_sql::Sql;

use super::format::Columns;
use super::runs::{Plan, Rule, Run, table};
use super::{DAY, Links};
use crate::changes::{Change, Kind};
use crate::idempotency::Attempt;
use crate::ids::WorkspaceId;
use crate::{Caller, Engine, Permission, Result};

impl Engine {
    /// Takes a link's clicks so far out of every statistic. It can be asked again if it fails part of the way.
    pub async fn erase_clicks(self: &Arc<Self>, caller: &Caller, id: &str) -> Result<()> {
        let (caller, link) = self.find_link(caller, id, Permission::ChangeLinks).await?;
        let request = ("erase clicks", link);
        if self.replay::<()>(Attempt::new(&caller, &request)?).await?.is_some() {
            return Ok(());
        }
        self.pin_allowance(caller.workspace).await?;
        self.drop_clicks(vec![(caller.workspace, Links::only([link]))]).await?;
        // The reply is stored last, so that an attempt that failed is made again and not replayed.
        self.change(&caller, request, move |engine, sql, caller, _| {
            engine.log(
                sql,
                Change {
                    link: Some(link),
                    ..Change::new(Kind::ClicksErased, caller.actor()).within(caller.workspace)
                },
            )
        })
        .await
    }

    /// Rewrites each of a workspace's days on which one of its listed links was clicked.
    pub(crate) async fn drop_clicks(self: &Arc<Self>, doomed: Vec<(WorkspaceId, Links)>) -> Result<()> {
        self.promptly(self.wait_for_buffered_clicks()).await?;
        self.fold_journal().await?;
        for (workspace, links) in doomed {
            let wanted = links.clone();
            for day in self.read_clicks(move |_, sql| clicked_days(sql, workspace, &wanted)).await? {
                let rule = Rule::Erase(links.clone());
                self.rewrite_in_turn(&Plan { workspace, day, rule, choose: |_| {}, imported: Vec::new() })
                    .await?;
                self.delete_unwanted_runs().await?;
            }
        }
        Ok(())
    }
}

fn clicked_days(sql: &Sql, workspace: WorkspaceId, links: &Links) -> Result<Vec<u32>> {
    let mut days = Vec::new();
    for listed in table::list(sql, workspace, 0..=u32::MAX / DAY)? {
        let mut run = Run::stored(listed.id, None);
        while days.last() != Some(&listed.day)
            && let Some(packed) = run.next_clicks(sql, links)?
        {
            if !links.rows(&Columns::parse(&packed)?).is_empty() {
                days.push(listed.day);
            }
        }
    }
    Ok(days)
}
