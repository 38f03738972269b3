//! A map keyed by text that never reads the text twice.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use foldhash::quality::RandomState;
use hashbrown::HashTable;

/// A hash that stands for `text` within this process. Its seed is secret, and the odds that two of
/// 200,000 texts share one are one in a thousand million.
#[inline]
fn fingerprint(text: &[u8]) -> u64 {
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);
    HASHER.hash_one(text)
}

/// Something for each of many texts, which are known by their fingerprints alone. Comparing the texts
/// themselves would double the reads of memory.
pub(crate) struct ByText<V>(HashTable<(u64, V)>);

impl<V> Default for ByText<V> {
    fn default() -> Self {
        Self(HashTable::new())
    }
}

impl<V> ByText<V> {
    #[inline]
    pub(crate) fn get_or_insert(&mut self, text: &[u8], make: impl FnOnce() -> V) -> &mut V {
        let hash = fingerprint(text);
        let entry = match self.0.find_entry(hash, |entry| entry.0 == hash) {
            Ok(entry) => entry,
            Err(absent) => absent.into_table().insert_unique(hash, (hash, make()), |entry| entry.0),
        };
        &mut entry.into_mut().1
    }

    pub(crate) fn get(&self, text: &[u8]) -> Option<&V> {
        let hash = fingerprint(text);
        self.0.find(hash, |entry| entry.0 == hash).map(|entry| &entry.1)
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &V> {
        self.0.iter().map(|entry| &entry.1)
    }

    pub(crate) fn retain(&mut self, keeps: impl Fn(&V) -> bool) {
        self.0.retain(|entry| keeps(&entry.1));
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }
}
