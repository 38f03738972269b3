//! Merges sorted sources that each come a piece at a time.

use std::collections::VecDeque;

use crate::Result;

pub(crate) struct Merge<T> {
    /// What has been read of each source and not yet given out. `None` once the source has ended.
    queues: Vec<Option<VecDeque<T>>>,
}

impl<T: Copy> Merge<T> {
    pub(crate) fn new(sources: usize) -> Self {
        Self { queues: vec![Some(VecDeque::new()); sources] }
    }

    /// The next items in order, or `None` at the end. `read` gives a source's next piece.
    pub(crate) fn next<K: Ord>(
        &mut self,
        key: impl Fn(&T) -> K,
        mut read: impl FnMut(usize) -> Result<Option<Vec<T>>>,
    ) -> Result<Option<Vec<T>>> {
        for (source, queue) in self.queues.iter_mut().enumerate() {
            while queue.as_ref().is_some_and(VecDeque::is_empty) {
                *queue = read(source)?.map(VecDeque::from);
            }
        }
        // No source can still bring anything that is before this.
        let Some(bound) = self.queues.iter().flatten().filter_map(VecDeque::back).map(&key).min() else {
            return Ok(None);
        };
        if let [Some(only)] = &mut self.queues[..] {
            return Ok(Some(std::mem::take(only).into()));
        }
        let mut items = Vec::new();
        for queue in self.queues.iter_mut().flatten() {
            items.extend(queue.drain(..queue.partition_point(|item| key(item) <= bound)));
        }
        // The stable sort finds the sorted stretches and only merges them.
        items.sort_by_key(key);
        Ok(Some(items))
    }
}
