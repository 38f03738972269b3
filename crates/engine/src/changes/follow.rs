//! Follows the change log to keep the cache true, and so learns whether the store is in reach.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use brevi_sql::{Sql, values};
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::time::timeout;

use super::entry::{self, Mark, PAGE};
use super::recent::Recent;
use crate::health::Latency;
use crate::ids::DomainId;
use crate::{Engine, Error, Result};

const POLL_EVERY: Duration = Duration::from_millis(100);
/// A read by key that takes this long means that the store is out of reach.
const LOOKUP_PATIENCE: Duration = Duration::from_secs(3);

pub(crate) struct Follower {
    /// Kept where links may come from a replica or from Valkey.
    pub recent: Option<Recent>,
    pub wake: Notify,
    pub latency: Latency,
    /// When the last read began that reached the log's end.
    current_at: Mutex<Instant>,
    /// The last entry that this process has applied.
    cursor: Mutex<Mark>,
    in_touch: AtomicBool,
    rewinds: AtomicU64,
    /// How many reads of the log have begun, and how many have ended.
    begun: AtomicU64,
    ended: watch::Sender<u64>,
}

impl Follower {
    pub(crate) fn at_end(sql: &Sql, has_copies: bool) -> Result<Self> {
        let end = Mark::at_most(sql, i64::MAX)?;
        Ok(Self {
            recent: has_copies.then(|| Recent::at(end)),
            wake: Notify::new(),
            latency: Latency::default(),
            current_at: Instant::now().into(),
            cursor: end.into(),
            in_touch: true.into(),
            rewinds: 0.into(),
            begun: 0.into(),
            ended: watch::Sender::new(0),
        })
    }

    pub(crate) fn cursor(&self) -> Mark {
        *self.cursor.lock()
    }

    pub(crate) fn lag(&self) -> Duration {
        self.current_at.lock().elapsed()
    }

    /// How often the database has been found rewound.
    pub(crate) fn rewinds(&self) -> u64 {
        self.rewinds.load(SeqCst)
    }

    /// Whether the entry at `position` has been applied. If not, the log is read now.
    ///
    /// Only such data is cached, since only then would a rewind that undoes it be noticed.
    pub(crate) fn has_seen(&self, position: i64) -> bool {
        let seen = position <= self.cursor().position;
        if !seen {
            self.wake.notify_one();
        }
        seen
    }
}

impl Engine {
    /// Whether the store answered just now, and this process has caught up with it.
    pub fn is_in_touch(&self) -> bool {
        self.follower.in_touch.load(SeqCst)
    }

    pub(crate) fn require_store(&self) -> Result<()> {
        if self.is_in_touch() { Ok(()) } else { Err(Error::unavailable("its change log cannot be read")) }
    }

    /// Gives up on a lookup that takes too long.
    pub(crate) async fn promptly<T, E: Into<Error>>(
        &self,
        lookup: impl Future<Output = Result<T, E>>,
    ) -> Result<T> {
        timeout(LOOKUP_PATIENCE, lookup).await.map_or_else(
            |_| Err(Error::unavailable("it is not answering")),
            |found| found.map_err(Into::into),
        )
    }

    /// Waits until all that was committed before this call has been applied. Callers share the read.
    pub(crate) async fn catch_up_now(&self) -> Result<()> {
        let (wanted, mut ended) = (self.follower.begun.load(SeqCst) + 1, self.follower.ended.subscribe());
        self.follower.wake.notify_one();
        let _ = self.stopping.run_until_cancelled(ended.wait_for(|ended| *ended >= wanted)).await;
        self.require_store()
    }

    /// Makes a change to these slugs, which has just been committed, hold on this node.
    pub(crate) async fn forget_slugs(&self, slugs: Vec<(DomainId, String)>) {
        // Only the log can tell that another's copy is old. If it cannot be read, no copy is used.
        if self.follower.recent.is_some() && !slugs.is_empty() {
            let _ = self.catch_up_now().await;
        }
        slugs.iter().for_each(|(domain, slug)| self.cache.forget(*domain, slug));
    }

    pub(crate) async fn follow_changes(self: Arc<Self>) {
        loop {
            let number = self.follower.begun.fetch_add(1, SeqCst) + 1;
            let result = self.catch_up().await;
            let was_in_touch = self.follower.in_touch.swap(result.is_ok(), SeqCst);
            self.follower.ended.send_replace(number);
            match (was_in_touch, result) {
                (true, Err(error)) => tracing::error!("serving cached links only: {}", error.for_operator()),
                (false, Ok(())) => tracing::info!("the database is back"),
                _ => {}
            }
            let _ = timeout(POLL_EVERY, self.follower.wake.notified()).await;
        }
    }

    async fn catch_up(self: &Arc<Self>) -> Result<()> {
        let (follower, reader) = (&self.follower, &self.store.log_reader);
        loop {
            let (cursor, began) = (follower.cursor(), Instant::now());
            let page = move |sql: &Sql| {
                entry::read(sql, "position >= $1 ORDER BY position LIMIT $2", &values![cursor.position, PAGE])
            };
            let entries = follower.latency.time(self.promptly(reader.read_with_retries(page))).await?;
            if entries.first().map(|entry| entry.mark) != Some(cursor) {
                self.start_afresh().await?;
                continue;
            }
            for entry in &entries[1..] {
                // A fill takes its ticket before it asks `recent`, so one of the two stops it.
                follower.recent.iter().for_each(|recent| recent.push(entry));
                entry.slugs.iter().for_each(|(domain, slug)| self.cache.forget(*domain, slug));
                if let Some(domain) = entry.domain {
                    self.promptly(self.reload_domains(Some(domain))).await?;
                }
            }
            if self.leads() {
                let edits = entries[1..].iter().filter(|entry| !entry.is_creation);
                edits.flat_map(|entry| &entry.slugs).for_each(|(domain, slug)| self.unshare(*domain, slug));
            }
            *follower.cursor.lock() = entries.last().map_or(cursor, |entry| entry.mark);
            if entries.len() < PAGE as usize {
                *follower.current_at.lock() = began;
                return Ok(());
            }
        }
    }

    async fn start_afresh(self: &Arc<Self>) -> Result<()> {
        let end = self.promptly(self.store.log_reader.read(|sql| Mark::at_most(sql, i64::MAX))).await?;
        tracing::warn!("the database was rewound or replaced, so the cache is emptied");
        self.promptly(self.reload_domains(None)).await?;
        self.follower.recent.iter().for_each(|recent| recent.reset(end));
        *self.follower.cursor.lock() = end;
        self.cache.clear();
        self.follower.rewinds.fetch_add(1, SeqCst);
        Ok(())
    }
}
