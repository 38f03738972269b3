//! The lists in memory, and what they say of a URL or a link. Hosts and URLs are held as keyed 64-bit hashes.

use std::sync::Arc;

use brevi_sql::{Sql, values};
use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use siphasher::sip::SipHasher13;

use super::brands::Brands;
use super::canonical::Canonical;
use super::entries::{Action, Subject};
use super::{Flag, Level, Source};
use crate::access::Recent;
use crate::ids::{EntryId, UserId};
use crate::{Engine, Result};

/// Makes the hash of a host or a canonical URL. Only the URL has a slash, so the two never meet.
#[derive(Clone, Copy)]
pub(super) struct Keys(SipHasher13);

impl Keys {
    pub(super) fn of(self, text: &str) -> i64 {
        self.0.hash(text.as_bytes()) as i64
    }
}

struct Feed {
    name: String,
    digest: i64,
    keys: HashSet<i64>,
}

pub(crate) struct Lists {
    /// It is new with each change. Being random, it tells a change that was rolled back as well.
    pub(super) token: i64,
    pub(super) keys: Keys,
    entries: HashMap<i64, (Action, EntryId)>,
    users: HashMap<UserId, (Action, EntryId)>,
    pub(super) brands: Brands,
    feeds: Vec<Arc<Feed>>,
    findings: HashMap<i64, Flag>,
}

/// Why the lists say what they do.
#[derive(Clone, Copy)]
pub(super) enum Ground<'a> {
    Entry(Action, EntryId),
    Feed(&'a str),
    Finding(Flag),
}

impl Ground<'_> {
    pub(super) fn flag(self) -> Option<Flag> {
        match self {
            Self::Entry(action, _) => action.level().map(|level| Flag { level, source: Source::List }),
            Self::Feed(_) => Some(Flag { level: Level::Blocked, source: Source::Feed }),
            Self::Finding(flag) => Some(flag),
        }
    }
}

impl Lists {
    pub(super) fn are_empty(&self) -> bool {
        self.entries.is_empty() && self.feeds.is_empty() && self.findings.is_empty()
    }

    /// The narrowest of the admins' entries decides, except that their warning does not soften another's block.
    pub(super) fn ground(&self, url: &Canonical) -> Option<Ground<'_>> {
        let (own, mut entry, mut feed) = (self.keys.of(url.as_str()), None, None);
        for key in [own].into_iter().chain(url.hosts().map(|host| self.keys.of(host))) {
            entry = entry.or_else(|| self.entries.get(&key).map(|&(action, id)| Ground::Entry(action, id)));
            feed = feed.or_else(|| self.feeds.iter().find(|feed| feed.keys.contains(&key)));
        }
        if let Some(Ground::Entry(Action::Allow, _)) = entry {
            return entry;
        }
        let grounds = [
            self.findings.get(&own).copied().map(Ground::Finding),
            feed.map(|feed| Ground::Feed(&feed.name)),
            entry,
        ];
        grounds.into_iter().flatten().max_by_key(|ground| ground.flag().map(|flag| flag.level))
    }

    pub(crate) fn flag_of_url(&self, url: &str) -> Option<Flag> {
        if self.are_empty() { None } else { self.ground(&Canonical::of(url))?.flag() }
    }

    pub(super) fn flag_of_maker(&self, maker: Option<UserId>) -> Option<Flag> {
        self.users.get(&maker?).and_then(|&(action, id)| Ground::Entry(action, id).flag())
    }

    /// The worst that is held against a link's destinations, its maker and itself.
    pub(crate) fn flag_of_link<'a>(
        &self,
        destinations: impl Iterator<Item = &'a str>,
        maker: Option<UserId>,
        ruling: Option<Level>,
    ) -> Option<Flag> {
        let own = [self.flag_of_maker(maker), ruling.map(|level| Flag { level, source: Source::Admin })];
        destinations.map(|url| self.flag_of_url(url)).chain(own).flatten().max_by_key(|flag| flag.level)
    }
}

/// The last lists that were read.
#[derive(Default)]
pub(super) struct Held {
    lists: Mutex<Option<Arc<Lists>>>,
    recent: Recent<(), Arc<Lists>>,
}

/// Notes, in the write that does it, that the lists have changed.
pub(super) fn touch(sql: &Sql) -> Result<()> {
    Ok(sql.execute("UPDATE instance SET lists_token = $1", &values![rand::random::<i64>()]).map(drop)?)
}

impl Engine {
    pub(super) fn list_keys(&self) -> Keys {
        Keys(SipHasher13::new_with_key(
            &blake3::hash(self.derive("lists", b"").as_bytes()).as_bytes().as_chunks().0[0],
        ))
    }

    /// The lists as this transaction sees them.
    pub(crate) fn lists(&self, sql: &Sql) -> Result<Arc<Lists>> {
        let token = sql.value("SELECT lists_token FROM instance", &[])?.unwrap_or(0);
        let held = self.screening.held.lists.lock().clone();
        if let Some(lists) = held.as_ref().filter(|lists| lists.token == token) {
            return Ok(lists.clone());
        }
        let lists = Arc::new(self.load_lists(sql, token, held.as_ref().map_or(&[], |held| &held.feeds))?);
        *self.screening.held.lists.lock() = Some(lists.clone());
        Ok(lists)
    }

    /// The lists as they were a moment ago, for what is decided outside a write.
    pub(crate) async fn recent_lists(self: &Arc<Self>) -> Result<Arc<Lists>> {
        let read = async {
            let engine = self.clone();
            self.promptly(self.store.lookups.read(move |sql| sql.snapshot(|| engine.lists(sql)))).await
        };
        self.screening.held.recent.get_or(self, (), read).await
    }

    /// For a visit, which goes by what was last known while the store is out of reach.
    pub(crate) async fn flag_for_visit(self: &Arc<Self>, url: &str) -> Option<Flag> {
        let recent = if self.is_in_touch() { self.recent_lists().await.ok() } else { None };
        recent.or_else(|| self.screening.held.lists.lock().clone())?.flag_of_url(url)
    }

    fn load_lists(&self, sql: &Sql, token: i64, known: &[Arc<Feed>]) -> Result<Lists> {
        let (mut entries, mut users, mut brands) =
            (HashMap::default(), HashMap::default(), Brands::default());
        let statement =
            "SELECT subject, key, action, id, CASE subject WHEN 'brand' THEN value END FROM list_entries";
        sql.for_each(statement, &[], |row| {
            match row.get(0)? {
                Subject::Host | Subject::Url => _ = entries.insert(row.get(1)?, (row.get(2)?, row.get(3)?)),
                Subject::User => _ = users.insert(row.get(1)?, (row.get(2)?, row.get(3)?)),
                Subject::Brand => brands.add(&self.codec.decode(row.get(4)?)?),
            }
            Ok(())
        })?;
        let statement =
            "SELECT key, level, service FROM findings WHERE level IS NOT NULL ORDER BY level DESC, service";
        let findings = sql
            .all(statement, &[], |row| Ok((row.get(0)?, Flag { level: row.get(1)?, source: row.get(2)? })))?;
        let statement = "SELECT id, name, digest FROM feeds WHERE digest IS NOT NULL ORDER BY id";
        let feed = |(id, name, digest): (i64, String, i64)| {
            if let Some(feed) = known.iter().find(|feed| feed.digest == digest && feed.name == name) {
                return Ok(feed.clone());
            }
            let keys =
                sql.optional("SELECT keys FROM feed_keys WHERE feed_id = $1", &values![id], |row| {
                    Ok(row
                        .get::<&[u8]>(0)?
                        .as_chunks()
                        .0
                        .iter()
                        .map(|key| i64::from_le_bytes(*key))
                        .collect())
                })?;
            Ok(Arc::new(Feed { name, digest, keys: keys.unwrap_or_default() }))
        };
        let feeds = sql.all(statement, &[], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?;
        let feeds = feeds.into_iter().map(feed).collect::<Result<_>>()?;
        Ok(Lists {
            token,
            keys: self.list_keys(),
            entries,
            users,
            brands,
            feeds,
            findings: findings.into_iter().collect(),
        })
    }
}
