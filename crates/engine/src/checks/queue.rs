//! The fetches that are waiting. Workspaces take turns, so a long line in one holds up no other.

use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use brevi_sql::{Sql, columns, values};

use super::{answers, title};
use crate::fetch::{Failure, Lane, Shares};
use crate::ids::{LinkId, UserId, WorkspaceId};
use crate::named::named;
use crate::{Engine, Result, Time};

const WORKSPACES_A_ROUND: usize = 50;
const ROWS_A_WORKSPACE: i64 = 100;
/// A fetch whose outcome could not be stored is made again after this, and so is one for a title that failed.
const RETRY_AFTER: Duration = Duration::from_secs(120);
const TITLE_TRIES: i64 = 3;

named! {
    pub enum Purpose {
        AskedTitle = "asked_title",
        /// By the workspace's setting.
        Title = "title",
        Check = "check",
    }
}

#[derive(Clone, Copy)]
pub(super) struct Errand {
    pub link: LinkId,
    pub purpose: Purpose,
    /// In a row, before this try.
    pub failures: i64,
    sponsor: Option<UserId>,
}

#[derive(Default)]
pub(crate) struct Errands {
    running: Shares<LinkId>,
    /// The one whose turn came last.
    workspace: AtomicI64,
}

pub(crate) fn enqueue(
    sql: &Sql,
    links: impl IntoIterator<Item = (LinkId, Purpose)>,
    now: Time,
) -> Result<()> {
    let statement = "INSERT INTO link_fetches (link_id, purpose, workspace_id, failures, due_at)
        SELECT id, $2, workspace_id, 0, $3 FROM links WHERE id = $1 ON CONFLICT DO NOTHING";
    Ok(sql.execute_each(
        statement,
        &Vec::from_iter(links.into_iter().map(|(link, purpose)| values![link, purpose, now])),
    )?)
}

impl Errand {
    pub(super) fn postpone(self, sql: &Sql, due_at: Time, failed: i64) -> Result<()> {
        let statement = "UPDATE link_fetches SET due_at = $3, failures = failures + $4 WHERE link_id = $1 AND purpose = $2";
        Ok(sql.execute(statement, &values![self.link, self.purpose, due_at, failed]).map(drop)?)
    }

    pub(super) fn end(self, sql: &Sql) -> Result<()> {
        let statement = "DELETE FROM link_fetches WHERE link_id = $1 AND purpose = $2";
        Ok(sql.execute(statement, &values![self.link, self.purpose]).map(drop)?)
    }
}

impl Engine {
    /// Starts those that are due, as far as there are places and their hosts are rested.
    pub(crate) async fn start_errands(self: Arc<Self>) -> Result<()> {
        let (due, pace) = (self.read(Self::due_errands).await?, &self.fetcher.pace);
        let (now, mut starts, mut plans) = (self.clock().now(), Vec::new(), Vec::new());
        pace.forget_rested(now);
        for (errand, url) in due {
            let Some(url) = url else {
                plans.push((errand, None));
                continue;
            };
            if let Some(place) = self.errands.running.enter(errand.link, errand.sponsor) {
                let turn = pace.ask(&url, now).map(|()| starts.push((errand, url, place)));
                plans.push((errand, Some(turn.err().unwrap_or(now.plus(RETRY_AFTER)))));
            }
        }
        if plans.is_empty() {
            return Ok(());
        }
        let plan = |sql: &Sql, (errand, later): (Errand, Option<Time>)| {
            later.map_or_else(|| errand.end(sql), |later| errand.postpone(sql, later, 0))
        };
        self.write(move |_, sql| plans.into_iter().try_for_each(|one| plan(sql, one))).await?;
        for (errand, url, place) in starts {
            let engine = self.clone();
            self.spawn_until_stop(async move { drop((engine.run_errand(errand, url).await, place)) });
        }
        Ok(())
    }

    /// Those of the next few workspaces, each with its destination, or without if there is no more call for it.
    fn due_errands(&self, sql: &Sql) -> Result<Vec<(Errand, Option<String>)>> {
        let (mut seen, mut due) = (Vec::new(), Vec::new());
        let after = |workspace: i64| {
            sql.value::<WorkspaceId>(
                "SELECT min(workspace_id) FROM link_fetches WHERE workspace_id > $1",
                &values![workspace],
            )
        };
        while seen.len() < WORKSPACES_A_ROUND
            && let Some(workspace) = after(self.errands.workspace.load(Relaxed))?
                .map_or_else(|| after(0), |next| Ok(Some(next)))?
        {
            // Stopping one further on gives another workspace the first choice next time.
            self.errands.workspace.store(workspace.0, Relaxed);
            if seen.contains(&workspace) {
                break;
            }
            seen.push(workspace);
            due.extend(sql.all(
                "SELECT link_id, purpose, failures, (SELECT sponsor_id FROM workspaces WHERE id = $1) FROM link_fetches
                 WHERE workspace_id = $1 AND due_at <= $2 ORDER BY due_at LIMIT $3",
                &values![workspace, self.clock().now(), ROWS_A_WORKSPACE],
                |row| Ok(columns!(row => Errand { link, purpose, failures, sponsor })),
            )?);
        }
        due.into_iter().map(|errand| Ok((errand, self.url_for(sql, errand)?))).collect()
    }

    fn url_for(&self, sql: &Sql, errand: Errand) -> Result<Option<String>> {
        match errand.purpose {
            Purpose::Check => self.url_to_check(sql, errand.link),
            purpose => self.url_for_title(sql, errand.link, purpose == Purpose::AskedTitle),
        }
    }

    async fn run_errand(self: &Arc<Self>, errand: Errand, url: String) -> Result<()> {
        let outcome = match errand.purpose {
            Purpose::Check => self.get(Lane::Background, &url, answers).await.map(|()| None),
            _ => self.get(Lane::Background, &url, title::read).await,
        };
        self.write(move |engine, sql| match outcome {
            // The link has changed, and its row in the queue is no longer about this fetch.
            _ if engine.url_for(sql, errand)? != Some(url) => Ok(()),
            Err(Failure::TooSoon(later)) => errand.postpone(sql, later, 0),
            Err(Failure::Busy) => Ok(()),
            _ if errand.purpose == Purpose::Check => engine.note_check(sql, errand, outcome.map(drop)),
            Ok(Some(title)) => errand.end(sql).and_then(|()| engine.save_title(sql, errand.link, title)),
            Ok(None) | Err(Failure::NotPublic | Failure::Status(404 | 410)) => errand.end(sql),
            Err(_) if errand.failures + 1 >= TITLE_TRIES => errand.end(sql),
            Err(_) => errand.postpone(sql, engine.clock().now().plus(RETRY_AFTER), 1),
        })
        .await
    }
}
