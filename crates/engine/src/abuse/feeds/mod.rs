//! Threat feeds. Each one's last good list is kept in SQL, where every node and every command finds it.

mod parse;
mod source;

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::{Sql, columns, values};
use serde::Serialize;
use utoipa::ToSchema;

use self::parse::Parsed;
pub use self::source::FeedSource;
use super::{Overview, lists};
use crate::clock::Moment;
use crate::mail::{Letter, Topic};
use crate::{Caller, Engine, Permission, Result, Storage, Time};

/// URLhaus allows a download no more often than this.
const LEAST_PAUSE: Duration = Duration::from_secs(300);

#[derive(Serialize, ToSchema)]
#[schema(as = Feed)]
pub(super) struct FeedState {
    /// A file's path, or a URL's host and file name.
    name: String,
    /// Those of the list that is in force.
    entries: i64,
    /// Its lines that were neither a host nor an http or https URL.
    skipped: i64,
    #[schema(required)]
    loaded_at: Option<Moment>,
    checked_at: Moment,
    /// Why the last try failed, if it did.
    #[schema(required)]
    error: Option<String>,
}

pub(super) fn states(sql: &Sql) -> Result<Vec<FeedState>> {
    Ok(sql.all(
        "SELECT name, entries, skipped, loaded_at, checked_at, error FROM feeds ORDER BY name",
        &[],
        |row| Ok(columns!(row => FeedState { name, entries, skipped, loaded_at, checked_at, error })),
    )?)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion {
    /// Only what has no list in force, or is a file that has changed, is worth waiting for.
    Start,
    Schedule,
    Request,
}

struct Known {
    checked_at: Time,
    loaded_at: Option<Time>,
    error: Option<String>,
    stamp: Option<String>,
}

impl Engine {
    /// Loads the feeds of the settings, and keeps them fresh.
    pub fn start_feeds(self: &Arc<Self>) {
        let engine = self.clone();
        self.spawn_until_stop(async move {
            let _ = engine.load_feeds_first().await;
            // Other servers may name other feeds, but SQLite has no other servers.
            if let Storage::Folder(_) = engine.config.storage {
                let _ = engine.drop_feeds(Duration::ZERO).await;
            }
        });
        if !self.config.abuse.feeds.is_empty() {
            let look_every = self.config.abuse.feeds_every.min(Duration::from_secs(10)) / 2;
            self.repeat("refreshing feeds", look_every, |engine| async move {
                engine.refresh(Occasion::Schedule).await
            });
        }
    }

    pub(crate) async fn load_feeds_first(self: &Arc<Self>) -> Result<()> {
        let load = || Box::pin(self.refresh(Occasion::Start));
        self.screening.first_load.get_or_try_init(load).await.map(drop)
    }

    /// Every link has been screened anew before the reply.
    pub async fn refresh_feeds(self: &Arc<Self>, caller: &Caller) -> Result<Overview> {
        caller.require(Permission::Administer)?;
        self.refresh(Occasion::Request).await?;
        self.rescan_now().await?;
        self.screening(caller).await
    }

    /// Drops the feeds that no server has asked for in three turns.
    pub(crate) async fn drop_unwanted_feeds(self: Arc<Self>) -> Result<()> {
        self.drop_feeds(3 * self.config.abuse.feeds_every.max(LEAST_PAUSE)).await
    }

    async fn drop_feeds(self: &Arc<Self>, idle_for: Duration) -> Result<()> {
        let (keys, since) = (self.list_keys(), self.clock().now().minus(idle_for));
        // One that has yet to load may be an old one under a new key.
        let loaded = "SELECT id FROM feeds WHERE digest IS NOT NULL";
        let loaded: Vec<i64> = self.read(move |_, sql| Ok(sql.all(loaded, &[], |row| row.get(0))?)).await?;
        if self.config.abuse.feeds.iter().any(|source| !loaded.contains(&source.id(keys))) {
            return Ok(());
        }
        let idle = "SELECT id FROM feeds WHERE checked_at <= $1";
        for id in
            self.read(move |_, sql| Ok(sql.all(idle, &values![since], |row| row.get::<i64>(0))?)).await?
        {
            if !self.config.abuse.feeds.iter().any(|source| source.id(keys) == id) {
                let delete = move |_: &Self, sql: &Sql| {
                    sql.execute("DELETE FROM feeds WHERE id = $1", &values![id])?;
                    lists::touch(sql)
                };
                self.write_access(delete).await?;
            }
        }
        Ok(())
    }

    async fn refresh(self: &Arc<Self>, occasion: Occasion) -> Result<()> {
        let _alone = self.screening.refreshing.lock().await;
        for source in &self.config.abuse.feeds {
            let (id, stamp) = (source.id(self.list_keys()), source.stamp());
            if self.takes_turn(id, stamp.clone(), occasion).await? {
                let (name, outcome) = (source.name(), source.load(self).await);
                self.write_access(move |engine, sql| {
                    let held = sql.value("SELECT entries FROM feeds WHERE id = $1", &values![id])?.unwrap_or(0);
                    let outcome = outcome.and_then(|parsed| match parsed.keys.len() as i64 {
                        count if occasion != Occasion::Request && count < held / 10 => Err(format!(
                            "it has shrunk from {held} entries to {count}; if that is right, have it loaded again from the dashboard"
                        )),
                        _ => Ok(parsed),
                    });
                    engine.store_feed(sql, id, &name, stamp, outcome)
                })
                    .await?;
            }
        }
        Ok(())
    }

    /// Whether this process loads the feed now. `stamp` is a file's.
    async fn takes_turn(
        self: &Arc<Self>,
        id: i64,
        stamp: Option<String>,
        occasion: Occasion,
    ) -> Result<bool> {
        let statement = "SELECT checked_at, loaded_at, error, stamp FROM feeds WHERE id = $1";
        let read = move |_: &Self, sql: &Sql| {
            Ok(sql.optional(statement, &values![id], |row| {
                Ok(columns!(row => Known { checked_at, loaded_at, error, stamp }))
            })?)
        };
        let Some(known) = self.read(read).await? else { return Ok(true) };
        let (now, every) = (self.clock().now(), self.config.abuse.feeds_every);
        let is_older_than = |age| known.checked_at.plus(age) <= now;
        let is_due = match (occasion, &stamp) {
            (Occasion::Start, Some(_)) => return Ok(stamp != known.stamp || known.loaded_at.is_none()),
            (Occasion::Request, None) if known.error.is_some() => return Ok(true),
            (Occasion::Request, Some(_)) => return Ok(true),
            (Occasion::Start, None) => {
                return Ok(known.loaded_at.is_none() && is_older_than(every.min(LEAST_PAUSE)));
            }
            (Occasion::Schedule, _) if known.error.is_none() => is_older_than(every),
            _ => is_older_than(every.min(LEAST_PAUSE)),
        };
        let claim = "UPDATE feeds SET checked_at = $3 WHERE id = $1 AND checked_at = $2";
        Ok(is_due
            && self
                .write(move |_, sql| Ok(sql.execute(claim, &values![id, known.checked_at, now])? == 1))
                .await?)
    }

    fn store_feed(
        &self,
        sql: &Sql,
        id: i64,
        name: &str,
        stamp: Option<String>,
        outcome: Result<Parsed, String>,
    ) -> Result<()> {
        let (now, error) = (self.clock().now(), outcome.as_ref().err().map(String::as_str));
        let upsert = "INSERT INTO feeds (id, name, checked_at, error, stamp) VALUES ($1, $2, $3, $4, $5)
            ON CONFLICT (id) DO UPDATE SET checked_at = $3, error = $4, stamp = $5 RETURNING digest";
        let old_digest = sql.value::<i64>(upsert, &values![id, name, now, error, stamp.as_deref()])?;
        let Parsed { keys, skipped } = match outcome {
            Ok(parsed) => parsed,
            Err(why) => {
                let then = if old_digest.is_some() {
                    "Its last good list stays in force"
                } else {
                    "It blocks nothing yet"
                };
                let text = format!("The threat feed {name} could not be loaded: {why}. {then}.");
                tracing::warn!("{text}");
                return self
                    .notify_admins(sql, Topic::Feeds, &Letter::new("A threat feed has failed", text))
                    .map(drop);
            }
        };
        let digest = i64::from_le_bytes(blake3::hash(keys.as_flattened()).as_bytes().as_chunks().0[0]);
        let loaded = "UPDATE feeds SET loaded_at = $2, entries = $3, skipped = $4, digest = $5 WHERE id = $1";
        sql.execute(loaded, &values![id, now, keys.len() as i64, skipped as i64, digest])?;
        if old_digest != Some(digest) {
            tracing::info!("the threat feed {name} has {} entries", keys.len());
            let upsert = "INSERT INTO feed_keys (feed_id, keys) VALUES ($1, $2) ON CONFLICT (feed_id) DO UPDATE SET keys = excluded.keys";
            sql.execute(upsert, &values![id, keys.as_flattened()])?;
            lists::touch(sql)?;
        }
        Ok(())
    }
}
