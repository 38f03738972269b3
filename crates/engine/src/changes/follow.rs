//! Follows the change log to keep the cache true, and so learns whether the store is in reach.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::time::Duration;

use brevi_sql::{Sql, columns, values};
use tokio::sync::Notify;
use tokio::time::timeout;

use crate::error::damaged;
use crate::ids::DomainId;
use crate::links::LinkNames;
use crate::{Engine, Error, Result};

const POLL_EVERY: Duration = Duration::from_millis(100);
/// A read by key that takes this long means that the store is out of reach.
const LOOKUP_PATIENCE: Duration = Duration::from_secs(3);
const PAGE: i64 = 2000;

/// The last entry that this process has applied.
pub(crate) struct Follower {
    position: AtomicI64,
    /// If the entry at `position` has another token, the database was rewound.
    token: AtomicI64,
    in_touch: AtomicBool,
    wake: Notify,
}

struct Entry {
    position: i64,
    token: i64,
    domain: Option<DomainId>,
    slug: Option<String>,
    names: Option<String>,
}

impl Follower {
    pub(crate) fn at_end(sql: &Sql) -> Result<Self> {
        let (position, token) = last_entry(sql)?;
        Ok(Self {
            position: position.into(),
            token: token.into(),
            in_touch: true.into(),
            wake: Notify::new(),
        })
    }

    /// Whether the entry at `position` has been applied. If not, the log is read now.
    ///
    /// Only such data is cached, since only then would a rewind that undoes it be noticed.
    pub(crate) fn has_seen(&self, position: i64) -> bool {
        let seen = position <= self.position.load(SeqCst);
        if !seen {
            self.wake.notify_one();
        }
        seen
    }

    fn move_to(&self, (position, token): (i64, i64)) {
        self.position.store(position, SeqCst);
        self.token.store(token, SeqCst);
    }
}

fn last_entry(sql: &Sql) -> Result<(i64, i64)> {
    let last =
        sql.optional("SELECT position, token FROM changes ORDER BY position DESC LIMIT 1", &[], |row| {
            Ok((row.get(0)?, row.get(1)?))
        })?;
    Ok(last.ok_or_else(|| damaged("the change log is empty"))?)
}

fn entries_from(sql: &Sql, position: i64) -> Result<Vec<Entry>> {
    Ok(sql.all(
        "SELECT position, token, domain_id, slug, names FROM changes WHERE position >= $1 ORDER BY position LIMIT $2",
        &values![position, PAGE],
        |row| Ok(columns!(row => Entry { position, token, domain, slug, names })),
    )?)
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
    pub(crate) async fn promptly<T>(&self, lookup: impl Future<Output = Result<T>>) -> Result<T> {
        timeout(LOOKUP_PATIENCE, lookup)
            .await
            .unwrap_or_else(|_| Err(Error::unavailable("it is not answering")))
    }

    pub(crate) async fn follow_changes(self: Arc<Self>) {
        loop {
            let result = self.catch_up().await;
            match (self.follower.in_touch.swap(result.is_ok(), SeqCst), result) {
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
            let cursor = (follower.position.load(SeqCst), follower.token.load(SeqCst));
            let entries = self.promptly(reader.read(move |sql| entries_from(sql, cursor.0))).await?;
            if entries.first().map(|entry| (entry.position, entry.token)) != Some(cursor) {
                let end = self.promptly(reader.read(last_entry)).await?;
                tracing::warn!("the database was rewound or replaced, so the cache is emptied");
                self.promptly(self.reload_domains(None)).await?;
                self.cache.clear();
                follower.move_to(end);
                continue;
            }
            for entry in &entries[1..] {
                match (entry.domain, &entry.slug, &entry.names) {
                    (_, _, Some(names)) => self.forget_slugs(LinkNames::decode(names)?.slugs().collect()),
                    (Some(domain), Some(slug), _) => self.cache.forget(domain, slug),
                    (Some(domain), None, _) => self.promptly(self.reload_domains(Some(domain))).await?,
                    (None, ..) => {}
                }
            }
            follower.move_to(entries.last().map_or(cursor, |entry| (entry.position, entry.token)));
            if entries.len() < PAGE as usize {
                return Ok(());
            }
        }
    }
}
