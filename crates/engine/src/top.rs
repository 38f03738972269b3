//! The highest few of many, in memory that does not grow with the many.

pub(crate) struct Top<K, V> {
    limit: usize,
    items: Vec<(K, V)>,
    /// What a key has to beat, once there are enough.
    floor: Option<K>,
}

impl<K: Ord + Copy, V> Top<K, V> {
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, items: Vec::new(), floor: None }
    }

    /// `value` is called only if the key may be among the highest. Of equal keys, the first win.
    #[inline]
    pub(crate) fn offer(&mut self, key: K, value: impl FnOnce() -> V) {
        if self.floor.is_none_or(|floor| key > floor) {
            self.items.push((key, value()));
            if self.items.len() > 2 * self.limit + 64 {
                self.cut();
            }
        }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.items.len() >= self.limit
    }

    /// Highest first.
    pub(crate) fn finish(mut self) -> Vec<(K, V)> {
        self.cut();
        self.items
    }

    fn cut(&mut self) {
        self.items.sort_by_key(|(key, _)| std::cmp::Reverse(*key));
        self.items.truncate(self.limit);
        self.floor = self.items.last().map(|(key, _)| *key);
    }
}
