//! Read replicas of PostgreSQL. Whatever one cannot answer in time, the primary is asked.

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::{Error, Location, PostgresUrl, Readers, Sql};
use parking_lot::Mutex;
use rand::seq::IteratorRandom;
use tokio::time::{sleep, timeout};

use crate::changes::Mark;
use crate::clicks::read::journal_end;
use crate::health::{Condition, Latency};
use crate::{Code, Engine, Result};

const LOOKUP_PATIENCE: Duration = Duration::from_millis(500);
/// A replica lags if it does not have, after this long, what the primary had.
const ALLOWED_LAG: Duration = Duration::from_millis(500);

struct Replica {
    lookups: Readers,
    stats: Readers,
    condition: Mutex<Condition>,
    latency: Latency,
}

pub(crate) struct Replicas(Vec<Replica>);

impl Replicas {
    /// They count as down until they are watched.
    pub(crate) fn start(urls: &[PostgresUrl]) -> Result<Self> {
        let start = |url: &PostgresUrl| {
            let location = Location::Postgres { url: url.clone(), lock: 0 };
            Ok(Replica {
                lookups: Readers::start_for_lookups("replica-lookup", &location, 4)?,
                stats: Readers::start("replica-stats", &location, 2)?,
                condition: Condition::Down.into(),
                latency: Latency::default(),
            })
        };
        urls.iter().map(start).collect::<Result<_>>().map(Self)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn conditions(&self) -> impl Iterator<Item = (Condition, &Latency)> {
        self.0.iter().map(|replica| (*replica.condition.lock(), &replica.latency))
    }

    fn any(&self, condition: Condition) -> Option<&Replica> {
        self.0.iter().filter(|replica| *replica.condition.lock() == condition).choose(&mut rand::rng())
    }

    /// A replica that lags is asked too, so the caller has to judge the answer's age.
    pub(crate) async fn look_up<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Sql) -> Result<T, Error> + Send + 'static,
    ) -> Option<T> {
        let replica = self.any(Condition::Up).or_else(|| self.any(Condition::Lagging))?;
        let answer = timeout(LOOKUP_PATIENCE, replica.lookups.read(job)).await.ok().and_then(Result::ok);
        if answer.is_none() {
            *replica.condition.lock() = Condition::Down;
        }
        answer
    }
}

impl Engine {
    /// As [`read_clicks`](Self::read_clicks), for an answer that may be a second old.
    pub(crate) async fn read_stats<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&Self, &Sql) -> Result<T> + Clone + Send + 'static,
    ) -> Result<T> {
        if let Some(replica) = self.replicas.any(Condition::Up) {
            let (engine, job) = (self.clone(), job.clone());
            let is_lost = async {
                while *replica.condition.lock() != Condition::Down {
                    sleep(LOOKUP_PATIENCE).await;
                }
            };
            // A replica also ends a long query that stands in the way of its replay.
            tokio::select! {
                () = is_lost => {}
                answer = replica.stats.read(move |sql| sql.snapshot(|| job(&engine, sql))) => {
                    if !answer.as_ref().is_err_and(|error| error.code == Code::Unavailable) {
                        return answer;
                    }
                }
            }
        }
        self.read_clicks(job).await
    }

    /// One look at a replica. It goes by Brevi's own tables, which also shows a replica of another history.
    pub(crate) async fn watch_replica(self: Arc<Self>, number: usize) -> Result<()> {
        let (replica, changes) = (&self.replicas.0[number], self.follower.cursor().position);
        let clicks = self.promptly(self.store.lookups.read(journal_end)).await.unwrap_or(0);
        sleep(ALLOWED_LAG).await;
        let probe = move |sql: &Sql| Result::<_>::Ok((Mark::at_most(sql, changes)?, journal_end(sql)?));
        let found = replica.latency.time(self.promptly(replica.lookups.read(probe))).await;
        let is_ours = |mark| self.follower.recent.as_ref().is_some_and(|recent| recent.has(mark));
        *replica.condition.lock() = match found {
            Ok((mark, end)) if mark.position == changes && is_ours(mark) && end >= clicks => Condition::Up,
            Ok(_) => Condition::Lagging,
            Err(_) => Condition::Down,
        };
        found.map(drop)
    }
}
