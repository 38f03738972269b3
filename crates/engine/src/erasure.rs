//! Sweeps up after what has been erased: its clicks, the replies that were kept for replay, and the
//! database's own log. The work is noted in the erasing transaction, so a crash only delays it.

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::{Sql, values};
use foldhash::{HashMap, HashSet};

use crate::clicks::Links;
use crate::ids::{LinkId, UserId, WorkspaceId};
use crate::{Engine, Result, Time};

/// By then every node has stopped serving what was erased, and has stored the last of its clicks.
const SETTLED_AFTER: Duration = Duration::from_secs(10);
/// How long a node may have served an erased link from its cache before it made a late batch.
const CUT_OFF_FOR: Duration = Duration::from_secs(60);
const TRACES_A_SWEEP: i64 = 100_000;

#[derive(Clone, Copy)]
pub(crate) enum Trace {
    Link(WorkspaceId, LinkId),
    /// Its links have yet to be erased.
    Workspace(WorkspaceId),
    User(UserId),
}

pub(crate) fn note(sql: &Sql, now: Time, traces: impl IntoIterator<Item = Trace>) -> Result<()> {
    let rows = (crate::ids::next(sql, "erasures", now)?..).zip(traces).map(|(id, trace)| {
        let (workspace, link, user) = match trace {
            Trace::Link(workspace, link) => (Some(workspace), Some(link), None),
            Trace::Workspace(workspace) => (Some(workspace), None, None),
            Trace::User(user) => (None, None, Some(user)),
        };
        values![id, workspace, link, user, now.plus(SETTLED_AFTER), false]
    });
    Ok(sql
        .insert("erasures (id, workspace_id, link_id, user_id, settled_at, swept)", &Vec::from_iter(rows))?)
}

/// Notes a batch of clicks that is being stored too late for the sweeps, in the clicks' database.
pub(crate) fn note_if_late(sql: &Sql, made_at: Time, now: Time) -> Result<()> {
    if made_at.plus(SETTLED_AFTER / 2) < now {
        sql.execute(
            "INSERT INTO late_batches (made_at) VALUES ($1) ON CONFLICT DO NOTHING",
            &values![made_at],
        )?;
    }
    Ok(())
}

impl Engine {
    /// Clicks can wait in a queue or a spool while their link is erased, which then has to be swept again.
    pub(crate) async fn note_late_clicks(self: &Arc<Self>) -> Result<()> {
        let late = |sql: &Sql| {
            sql.all("SELECT made_at FROM late_batches ORDER BY made_at LIMIT 100000", &[], |row| row.get(0))
        };
        let late: Vec<Time> = self.store.click_upkeep.read(late).await?;
        let Some(since) = late.first().map(|oldest| oldest.minus(CUT_OFF_FOR)) else { return Ok(()) };
        let erased = self.read(move |_, sql| {
            let statement = "SELECT workspace_id, link_id FROM changes
                WHERE kind = 'link.erased' AND kind <> 'link.created' AND made_at >= $1";
            Ok(sql.all(statement, &values![since], |row| Ok(Trace::Link(row.get(0)?, row.get(1)?)))?)
        });
        for traces in erased.await?.chunks(1000).map(<[_]>::to_vec) {
            self.write(move |engine, sql| note(sql, engine.clock().now(), traces)).await?;
        }
        let rows = Vec::from_iter(late.into_iter().map(|made_at| values![made_at]));
        let clear = move |sql: &Sql| sql.execute_each("DELETE FROM late_batches WHERE made_at = $1", &rows);
        Ok(self.store.click_writer.write(clear).await?)
    }

    /// Sweeps each trace at once, and again when it has settled.
    pub(crate) async fn sweep_traces(self: &Arc<Self>) -> Result<()> {
        loop {
            let now = self.clock().now();
            let traces = self.read(move |_, sql| due(sql, now)).await?;
            if traces.is_empty() {
                return Ok(());
            }
            if !self.sweep(traces.iter().map(|(_, trace)| *trace).collect()).await? {
                return Ok(());
            }
            self.write(move |_, sql| {
                let rows = Vec::from_iter(traces.iter().map(|(id, _)| values![*id, now]));
                sql.execute_each("DELETE FROM erasures WHERE id = $1 AND settled_at <= $2", &rows)?;
                Ok(sql
                    .execute_each("UPDATE erasures SET swept = 1 WHERE id = $1 AND settled_at > $2", &rows)?)
            })
            .await?;
        }
    }

    /// `false` if a long read, such as a backup's, keeps old pages alive. The traces then stay due.
    async fn sweep(self: &Arc<Self>, traces: Vec<Trace>) -> Result<bool> {
        let (mut links, mut names) = (HashMap::<_, Vec<_>>::default(), HashSet::default());
        for trace in traces {
            names.insert(match trace {
                Trace::Link(workspace, link) => {
                    links.entry(workspace).or_default().push(link);
                    link.to_string()
                }
                Trace::Workspace(workspace) => {
                    self.empty_workspace(workspace).await?;
                    workspace.to_string()
                }
                Trace::User(user) => user.to_string(),
            });
        }
        for (workspace, links) in &links {
            self.strip_deliveries(*workspace, Arc::new(links.iter().map(LinkId::to_string).collect()))
                .await?;
        }
        self.drop_clicks(
            links.into_iter().map(|(workspace, links)| (workspace, Links::only(links))).collect(),
        )
        .await?;
        self.forget_replies_naming(names).await?;
        Ok(self.store.click_writer.scrub(None).await? && self.store.writer.scrub(None).await?)
    }
}

fn due(sql: &Sql, now: Time) -> Result<Vec<(i64, Trace)>> {
    let statement = "SELECT id, workspace_id, link_id, user_id FROM erasures WHERE swept = 0 OR settled_at <= $1 LIMIT $2";
    Ok(sql.all(statement, &values![now, TRACES_A_SWEEP], |row| {
        let trace = match (row.get(1)?, row.get(2)?) {
            (Some(workspace), Some(link)) => Trace::Link(workspace, link),
            (Some(workspace), None) => Trace::Workspace(workspace),
            (None, _) => Trace::User(row.get(3)?),
        };
        Ok((row.get(0)?, trace))
    })?)
}
