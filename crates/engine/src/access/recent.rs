//! What was read from SQL a moment ago, for what is decided before a write or without one.

use std::hash::Hash;
use std::time::{Duration, Instant};

use quick_cache::sync::Cache;

use crate::{Engine, Result};

/// Short enough for any change to hold on every node within a second.
const TRUST_FOR: Duration = Duration::from_millis(500);

/// Each value has the moment and the [era](super::Standings::era) at which its read began.
pub(crate) struct Recent<K, V>(Cache<K, (V, Instant, u64)>);

impl<K: Eq + Hash, V: Clone> Default for Recent<K, V> {
    fn default() -> Self {
        Self(Cache::new(8192))
    }
}

impl<K: Eq + Hash, V: Clone> Recent<K, V> {
    /// Runs `read` unless its last result can still be trusted.
    pub(crate) async fn get_or(
        &self,
        engine: &Engine,
        key: K,
        read: impl Future<Output = Result<V>>,
    ) -> Result<V> {
        let (now, era) = (Instant::now(), engine.standings.era());
        if let Some((value, began, its_era)) = self.0.get(&key)
            && its_era == era
            && now - began < TRUST_FOR
        {
            return Ok(value);
        }
        let value = read.await?;
        self.0.insert(key, (value.clone(), now, era));
        Ok(value)
    }
}
