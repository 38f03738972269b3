//! The process cache, bounded in bytes.
//!
//! A fill takes a ticket for the links, and a placeholder among the unknown slugs, before it reads SQL.
//! Forgetting a slug voids both, so a fill that began before a change cannot land after it. Other
//! misses of the slug wait on the placeholder.

use std::time::{Duration, Instant};

use ecow::EcoString;
use foldhash::fast::RandomState;
use quick_cache::Weighter;
use quick_cache::sync::{Cache, DefaultLifecycle};

use super::targets::Targets;
use crate::ids::DomainId;
use crate::slugs;

/// What the cache itself spends on an entry: its slot and its share of the hash table.
const SLOT_BYTES: usize = 64;
/// Each of the two side caches gets this fraction of the budget.
const SIDE_SHARE: u64 = 128;
const SIDE_LIFETIME: Duration = Duration::from_secs(10);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Name {
    pub domain: DomainId,
    pub slug: EcoString,
}

impl Name {
    pub(super) fn new(domain: DomainId, slug: &str) -> Self {
        Self { domain, slug: slug.into() }
    }

    fn heap_bytes(&self) -> usize {
        if self.slug.len() > EcoString::INLINE_LIMIT { 16 + self.slug.len() } else { 0 }
    }
}

/// A recent finding about a spelling that is not itself a slug.
#[derive(Clone)]
pub(super) struct Finding {
    /// The one slug that it stands for, if any.
    pub slug: Option<EcoString>,
    made: Instant,
}

impl Finding {
    pub(super) fn new(slug: Option<EcoString>) -> Self {
        Self { slug, made: Instant::now() }
    }

    pub(super) fn is_old(&self) -> bool {
        self.made.elapsed() > SIDE_LIFETIME
    }
}

#[derive(Clone)]
pub(super) struct Bytes;

impl Weighter<Name, Finding> for Bytes {
    fn weight(&self, name: &Name, _: &Finding) -> u64 {
        (SLOT_BYTES + size_of::<Finding>() + 2 * name.heap_bytes()) as u64
    }
}

pub(super) type Shelf = Cache<Name, Finding, Bytes, RandomState>;

/// Unknown slugs are kept apart from links, so that a scanner cannot push real links out.
pub(crate) struct LinkCache {
    pub(super) targets: Targets,
    pub(super) unknown: Shelf,
    /// By folded spelling.
    pub(super) any_case: Shelf,
}

impl LinkCache {
    pub(crate) fn new(bytes: u64) -> Self {
        let side = bytes / SIDE_SHARE;
        Self {
            targets: Targets::new((bytes - 2 * side) as usize),
            unknown: shelf(side),
            any_case: shelf(side),
        }
    }

    /// Drops all that depends on `slug`.
    pub(crate) fn forget(&self, domain: DomainId, slug: &str) {
        let name = Name::new(domain, slug);
        self.targets.forget(domain, slug);
        self.unknown.remove(&name);
        self.any_case.remove(&Name::new(domain, &slugs::fold(slug)));
    }

    pub(crate) fn bytes_and_evictions(&self) -> (usize, u64) {
        self.targets.bytes_and_evictions()
    }

    pub(crate) fn clear(&self) {
        self.targets.clear();
        self.unknown.clear();
        self.any_case.clear();
    }
}

fn shelf(bytes: u64) -> Shelf {
    Cache::with((bytes / 128) as usize, bytes, Bytes, RandomState::default(), DefaultLifecycle::default())
}
