//! The cached links: a table of pointers, bounded in bytes.
//!
//! A redirect spends more time waiting for memory than on any other work of ours. A general cache
//! puts four reads between a slug and its destination, one after another. Here there are three, and
//! those of many visits can be made together.

use std::hash::BuildHasher;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use parking_lot::RwLock;

use super::target::Target;
use crate::ids::DomainId;

const MAX_SHARDS: usize = 64;
/// A shard is no smaller than this, so that the longest destination fits many times.
const MIN_SHARD_BYTES: usize = 256 * 1024;
/// A link's share of the table, which is between half and wholly full.
const SLOT_BYTES: usize = 20;

#[derive(Default)]
struct Shard {
    table: HashTable<Target>,
    bytes: usize,
    /// The bucket that eviction looks at next.
    hand: usize,
    /// How often something has been forgotten here.
    era: u64,
    evictions: u64,
}

#[derive(Default)]
#[repr(align(64))]
struct Padded(RwLock<Shard>);

pub(super) struct Targets {
    shards: Box<[Padded]>,
    bytes_a_shard: usize,
    hasher: RandomState,
}

/// The right to cache what is read from now on. It lapses if the slug may have changed since.
pub(super) struct Ticket(u64);

impl Targets {
    pub(super) fn new(bytes: usize) -> Self {
        let shards = 1 << (bytes / MIN_SHARD_BYTES).clamp(1, MAX_SHARDS).ilog2();
        Self {
            shards: (0..shards).map(|_| Padded::default()).collect(),
            bytes_a_shard: bytes / shards,
            hasher: RandomState::default(),
        }
    }

    /// The slug's hash and its shard. The table itself uses the hash's lowest and highest bits.
    #[inline]
    fn place(&self, domain: DomainId, slug: &[u8]) -> (u64, &RwLock<Shard>) {
        let hash = self.hasher.hash_one((domain, slug));
        (hash, &self.shards[(hash >> 40) as usize & (self.shards.len() - 1)].0)
    }

    #[inline]
    pub(super) fn get(&self, domain: DomainId, slug: &str) -> Option<Target> {
        let (hash, shard) = self.place(domain, slug.as_bytes());
        let target =
            shard.read().table.find(hash, |target| target.name() == (domain, slug.as_bytes()))?.clone();
        if !target.facts().is_in_use.load(Relaxed) {
            target.facts().is_in_use.store(true, Relaxed);
        }
        Some(target)
    }

    /// Brings these links into the processor's cache. Each step is a loop of its own, with no lock
    /// taken in it, so that its reads overlap.
    pub(super) fn warm<'a>(&self, names: impl Iterator<Item = (DomainId, &'a str)>) {
        let places = names.map(|(domain, slug)| self.place(domain, slug.as_bytes()));
        // Waiting for one shard while holding another could deadlock.
        let shards: Vec<_> = places.filter_map(|(hash, shard)| Some((hash, shard.try_read()?))).collect();
        let likely: Vec<_> = shards.iter().map(|(hash, shard)| shard.table.find(*hash, |_| true)).collect();
        let texts: Vec<_> = likely.into_iter().flatten().map(Target::text).collect();
        // These reach every cache line of all but a long destination.
        let touch = |text: &[u8]| {
            text[0] ^ text[text.len().min(64) - 1] ^ text[text.len().min(128) - 1] ^ text[text.len() - 1]
        };
        std::hint::black_box(texts.into_iter().map(touch).fold(0, u8::wrapping_add));
    }

    pub(super) fn ticket(&self, domain: DomainId, slug: &str) -> Ticket {
        Ticket(self.place(domain, slug.as_bytes()).1.read().era)
    }

    pub(super) fn insert(&self, target: Target, ticket: Ticket) {
        let place = |target: &Target| self.place(target.name().0, target.name().1);
        let (hash, shard) = place(&target);
        let mut shard = shard.write();
        if shard.era == ticket.0 && shard.table.find(hash, |held| held.name() == target.name()).is_none() {
            shard.bytes += SLOT_BYTES + target.heap_bytes();
            shard.evict_down_to(self.bytes_a_shard);
            shard.table.insert_unique(hash, target, |held| place(held).0);
        }
    }

    pub(super) fn forget(&self, domain: DomainId, slug: &str) {
        let (hash, shard) = self.place(domain, slug.as_bytes());
        let Shard { table, bytes, era, .. } = &mut *shard.write();
        *era += 1;
        if let Ok(entry) = table.find_entry(hash, |target| target.name() == (domain, slug.as_bytes())) {
            *bytes -= SLOT_BYTES + entry.remove().0.heap_bytes();
        }
    }

    pub(super) fn bytes_and_evictions(&self) -> (usize, u64) {
        let shards = self.shards.iter().map(|shard| shard.0.read());
        shards.fold((0, 0), |(bytes, evictions), shard| (bytes + shard.bytes, evictions + shard.evictions))
    }

    pub(super) fn clear(&self) {
        for Padded(shard) in &self.shards {
            let mut shard = shard.write();
            *shard = Shard { era: shard.era + 1, evictions: shard.evictions, ..Shard::default() };
        }
    }
}

impl Shard {
    /// The clock algorithm: a link that was visited again since the hand last passed it is spared.
    fn evict_down_to(&mut self, bytes: usize) {
        while self.bytes > bytes && !self.table.is_empty() {
            // An odd stride reaches every bucket, and does not empty the table a stretch at a time.
            self.hand = self.hand.wrapping_add(0x9E37_79B1) % self.table.num_buckets();
            if let Ok(entry) = self.table.get_bucket_entry(self.hand)
                && !entry.get().facts().is_in_use.swap(false, Relaxed)
            {
                self.evictions += 1;
                self.bytes -= SLOT_BYTES + entry.remove().0.heap_bytes();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(targets: &Targets, slug: &str, ticket: Ticket) {
        targets.insert(Target::example(slug), ticket);
    }

    #[test]
    fn a_fill_that_began_before_a_change_does_not_land() {
        let targets = Targets::new(1 << 20);
        let changes: [&dyn Fn(); 2] = [&|| targets.forget(DomainId::MAIN, "a"), &|| targets.clear()];
        for change in changes {
            let ticket = targets.ticket(DomainId::MAIN, "a");
            change();
            fill(&targets, "a", ticket);
            assert!(targets.get(DomainId::MAIN, "a").is_none());
            fill(&targets, "a", targets.ticket(DomainId::MAIN, "a"));
            assert!(targets.get(DomainId::MAIN, "a").is_some() && targets.get(DomainId(2), "a").is_none());
        }
    }

    #[test]
    fn it_stays_within_its_bytes_and_keeps_what_is_in_use() {
        let targets = Targets::new(100_000);
        fill(&targets, "hot", Ticket(0));
        for number in 0..20_000 {
            fill(&targets, &number.to_string(), Ticket(0));
            assert!(targets.get(DomainId::MAIN, "hot").is_some());
        }
        let held: usize =
            targets.shards[0].0.read().table.iter().map(|target| SLOT_BYTES + target.heap_bytes()).sum();
        assert!((99_000..=100_000).contains(&held), "{held}");
    }
}
