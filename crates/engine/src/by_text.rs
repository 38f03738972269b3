//! A map keyed by text that never reads a text twice.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use foldhash::quality::RandomState;
use hashbrown::HashTable;

/// A hash that stands for a text within this process. Its seed is secret, and the odds that two of
/// 200,000 texts share one are one in a thousand million.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Fingerprint(u64);

impl Fingerprint {
    #[inline]
    fn of(text: &[u8]) -> Self {
        static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);
        Self(HASHER.hash_one(text))
    }
}

/// Something for each of many texts, which are known by their fingerprints alone. Comparing the texts
/// themselves would double the reads of memory.
pub(crate) struct ByText<V>(HashTable<(Fingerprint, V)>);

impl<V> Default for ByText<V> {
    fn default() -> Self {
        Self(HashTable::new())
    }
}

impl<V: Copy> ByText<V> {
    #[inline]
    pub(crate) fn get(&self, text: &[u8]) -> Option<V> {
        self.find(Fingerprint::of(text))
    }

    #[inline]
    pub(crate) fn get_or_insert(&mut self, text: &[u8], make: impl FnOnce() -> V) -> V {
        let key = Fingerprint::of(text);
        self.find(key).unwrap_or_else(|| self.insert(key, make()))
    }

    /// The value of each text, in order. `make` gets the index of one that is new. Hashing them all
    /// first lets the lookups wait for memory together.
    #[inline]
    pub(crate) fn get_all<'a>(
        &mut self,
        texts: impl Iterator<Item = &'a [u8]>,
        mut make: impl FnMut(usize) -> V,
    ) -> Vec<V> {
        let keys: Vec<_> = texts.map(Fingerprint::of).collect();
        let found: Vec<_> = keys.iter().map(|&key| self.find(key)).collect();
        let settle = |(index, (key, found)): (usize, (_, Option<V>))| {
            found.or_else(|| self.find(key)).unwrap_or_else(|| self.insert(key, make(index)))
        };
        keys.into_iter().zip(found).enumerate().map(settle).collect()
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    fn find(&self, key: Fingerprint) -> Option<V> {
        self.0.find(key.0, |entry| entry.0 == key).map(|entry| entry.1)
    }

    fn insert(&mut self, key: Fingerprint, value: V) -> V {
        self.0.insert_unique(key.0, (key, value), |entry| entry.0.0);
        value
    }
}
