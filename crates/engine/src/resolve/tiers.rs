//! Answers a miss of the process cache: from Valkey, from a replica, or else from the primary.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::cache::Name;
use super::stored::{Copy, Stored};
use crate::ids::DomainId;
use crate::named::named;
use crate::{Code, Engine, Error, Result, Time, codes};

/// Each lifetime is cut by up to a quarter at random, so that what was shared together does not end together.
const LINK_LIFETIME: Duration = Duration::from_secs(3600);
const UNKNOWN_LIFETIME: Duration = Duration::from_secs(5);
const DEFERRED_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

/// How many lookups each tier has answered, and how many it has passed on.
#[derive(Default)]
pub(crate) struct TierCounts([[AtomicU64; 2]; 4]);

named! {
    pub(super) enum Tier {
        Process = "process",
        Valkey = "valkey",
        Replica = "replica",
        Primary = "primary",
    }
}

impl TierCounts {
    #[inline]
    pub(super) fn add_hits(&self, tier: Tier, hits: u64) {
        self.0[tier as usize][0].fetch_add(hits, Relaxed);
    }

    /// Counts a hit or a miss, and passes the answer on.
    pub(super) fn note<T>(&self, tier: Tier, answer: Option<T>) -> Option<T> {
        self.0[tier as usize][usize::from(answer.is_none())].fetch_add(1, Relaxed);
        answer
    }

    pub(crate) fn read(&self) -> [(&'static str, u64, u64); 4] {
        std::array::from_fn(|tier| {
            (Tier::ALL[tier].as_str(), self.0[tier][0].load(Relaxed), self.0[tier][1].load(Relaxed))
        })
    }
}

fn key(kind: &str, domain: DomainId, slug: &str) -> String {
    format!("{kind}:{}:{slug}", domain.0)
}

impl Engine {
    /// What `name` names, no older than what this node has read of the log.
    pub(super) async fn fetch(self: &Arc<Self>, name: &Name) -> Result<Option<Stored>> {
        let Some(recent) = &self.follower.recent else { return self.ask_primary(name).await };
        let is_current = |copy: &Copy| {
            recent.vouches_for(name.domain, &name.slug, copy.as_of)
                && !copy.stored.as_ref().is_some_and(Stored::is_vacant)
        };
        if let Some(valkey) = &self.valkey
            && let Some(copy) = self.tier_counts.note(
                Tier::Valkey,
                valkey
                    .get(&key("link", name.domain, &name.slug))
                    .await
                    .flatten()
                    .filter(|copy| is_current(copy) && self.is_shareable(copy)),
            )
        {
            return Ok(copy.stored);
        }
        let (cursor, engine, wanted) = (self.follower.cursor(), self.clone(), name.clone());
        let load = move |sql: &_| Copy::load(sql, &engine.codes, &wanted, cursor.position);
        let copy = self.replicas.look_up(load).await.filter(is_current);
        let copy =
            match if self.replicas.len() > 0 { self.tier_counts.note(Tier::Replica, copy) } else { None } {
                Some(copy) => copy,
                None => Copy { as_of: cursor, stored: self.ask_primary(name).await? },
            };
        match copy.stored.as_ref().map(|stored| stored.position) {
            // Having seen the new, this node never takes the old from anywhere.
            Some(position) if position > copy.as_of.position => {
                recent.touch(name.domain, &name.slug, position)
            }
            _ => self.share_copy(name, &copy),
        }
        Ok(copy.stored)
    }

    async fn ask_primary(self: &Arc<Self>, name: &Name) -> Result<Option<Stored>> {
        let (engine, name) = (self.clone(), name.clone());
        self.tier_counts.add_hits(Tier::Primary, 1);
        let _span = crate::traces::step("SQL lookup");
        Ok(self.store.lookups.read_with_retries(move |sql| Stored::load(sql, &engine.codes, &name)).await?)
    }

    /// A copy under another key, or under none, neither goes to Valkey nor comes from there.
    fn is_shareable(&self, copy: &Copy) -> bool {
        let texts = copy
            .stored
            .iter()
            .flat_map(|stored| &stored.row)
            .flat_map(|row| row.options.iter().chain([&row.url]));
        texts.into_iter().all(|text| self.codec.keyring.is_current(text))
    }

    fn share_copy(&self, name: &Name, copy: &Copy) {
        let Some(valkey) = self.valkey.as_ref().filter(|_| self.is_shareable(copy)) else { return };
        let lifetime = match &copy.stored {
            None => Some(UNKNOWN_LIFETIME),
            Some(stored) if stored.is_vacant() => None,
            Some(stored) => self.time_left(stored, LINK_LIFETIME.mul_f64(rand::random_range(0.75..1.0))),
        };
        if let Some(lifetime) = lifetime {
            valkey.run_later(valkey.set(&key("link", name.domain, &name.slug), copy, lifetime));
        }
    }

    /// Up to `most`, or `None` for a link that has expired.
    fn time_left(&self, stored: &Stored, most: Duration) -> Option<Duration> {
        let Some(Time(end)) = stored.row.as_ref()?.lifespan.expires_at else { return Some(most) };
        let left = Duration::from_micros((end - self.clock().now().0).try_into().ok()?);
        Some(left.min(most)).filter(|left| left.as_millis() > 0)
    }

    /// No node would use the old copy. This is so that an erased destination does not linger.
    pub(crate) fn unshare(&self, domain: DomainId, slug: &str) {
        self.valkey.iter().for_each(|valkey| valkey.delete_later(&key("link", domain, slug)));
        self.withdraw_deferred(domain, slug);
    }

    /// Makes a link that is not stored yet redirect on every node. Says whether Valkey has it.
    pub(crate) async fn announce_deferred(&self, domain: DomainId, slug: &str, stored: &Stored) -> bool {
        let Some(valkey) = &self.valkey else { return false };
        valkey.run::<()>(&valkey.set(&key("new", domain, slug), stored, DEFERRED_LIFETIME)).await.is_some()
    }

    pub(crate) fn withdraw_deferred(&self, domain: DomainId, slug: &str) {
        self.valkey.iter().for_each(|valkey| valkey.delete_later(&key("new", domain, slug)));
    }

    /// It counts only while SQL does not know the slug, and so can never be out of date.
    pub(super) async fn deferred(self: &Arc<Self>, name: &Name) -> Result<Option<Stored>> {
        let Some((valkey, number)) = self.valkey.as_ref().zip(self.codes.number(&name.slug)) else {
            return Ok(None);
        };
        if let Some(answer) = valkey.get(&key("new", name.domain, &name.slug)).await {
            return Ok(answer);
        }
        let engine = self.clone();
        let set_aside = move |sql: &_| codes::set_aside(sql, &engine.codes, [number].into_iter());
        if self.store.lookups.read(set_aside).await?.is_empty() {
            return Ok(None);
        }
        Err(Error::new(Code::Unavailable, "this link may be waiting to be stored; try again shortly"))
    }
}
