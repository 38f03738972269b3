//! What queries have read of the journal and the runs, for the next query, which is often alike.
//!
//! Neither ever changes under its name, so nothing here needs refreshing. It fills only when someone asks.

use std::sync::Arc;

use quick_cache::Weighter;
use quick_cache::sync::Cache;

use super::format::Names;
use super::runs::{Fetch, Fetched};
use crate::Result;

/// Room for twice what a fold waits for.
const BATCH_BYTES: u64 = 16 << 20;
/// Room for a million and a half clicks.
const SEGMENT_BYTES: u64 = 32 << 20;
const NAME_BYTES: u64 = 16 << 20;

#[derive(Clone)]
struct Weighed;

impl<K, V> Weighter<K, (V, usize)> for Weighed {
    fn weight(&self, _: &K, (_, bytes): &(V, usize)) -> u64 {
        (bytes + 2 * size_of::<(K, V)>()) as u64
    }
}

pub(super) struct Shelf<K, V>(Cache<K, (V, usize), Weighed>);

impl<K: Eq + std::hash::Hash + Clone, V: Clone> Shelf<K, V> {
    fn new(bytes: u64) -> Self {
        // With so few items expected, the cache is not cut into shards too small for a large one.
        Self(Cache::with_weighter(64, bytes, Weighed))
    }

    /// `read` gives the value and the bytes that it holds.
    pub(super) fn get(&self, key: K, read: impl FnOnce() -> Result<(V, usize)>) -> Result<V> {
        Ok(self.0.get_or_insert_with(&key, read)?.0)
    }
}

pub(crate) struct ReadCache {
    /// By source and number, which unlike a position are not used again after a rewind.
    pub(super) batches: Shelf<(i64, i64), Arc<Vec<u8>>>,
    pub(super) segments: Shelf<Fetch, Option<Fetched>>,
    pub(super) names: Shelf<i64, Arc<Names>>,
}

impl Default for ReadCache {
    fn default() -> Self {
        Self {
            batches: Shelf::new(BATCH_BYTES),
            segments: Shelf::new(SEGMENT_BYTES),
            names: Shelf::new(NAME_BYTES),
        }
    }
}
