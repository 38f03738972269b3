//! What the log's last stretch has touched, by which a node judges a copy from a replica or from Valkey.
//!
//! A copy says how far the log had come when it was read. It is current if that place is in this
//! node's history and nothing since has touched its slug. So nothing rests on a copy being removed.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::sync::Arc;

use brevi_sql::{Sql, values};
use foldhash::fast::RandomState;
use parking_lot::Mutex;

use super::entry::{self, Entry, Mark, PAGE};
use crate::ids::DomainId;
use crate::{Engine, Result};

/// A copy from before this many entries cannot be judged, and is read again.
const WINDOW: usize = 1 << 18;
/// Slugs that share a slot only cost each other a needless read.
const SLOTS: usize = 1 << 19;

struct Window {
    /// The position of the first token. The rest follow without gaps.
    first: i64,
    tokens: VecDeque<i64>,
    /// The last position that touched any slug of each slot.
    touched: Vec<i64>,
}

impl Window {
    fn at(mark: Mark) -> Self {
        Self { first: mark.position, tokens: [mark.token].into(), touched: vec![0; SLOTS] }
    }

    fn has(&self, mark: Mark) -> bool {
        let index = mark.position.checked_sub(self.first).and_then(|index| usize::try_from(index).ok());
        index.and_then(|index| self.tokens.get(index)) == Some(&mark.token)
    }
}

pub(crate) struct Recent {
    window: Mutex<Window>,
    hasher: RandomState,
}

impl Recent {
    pub(super) fn at(mark: Mark) -> Self {
        Self { window: Window::at(mark).into(), hasher: RandomState::default() }
    }

    pub(super) fn reset(&self, mark: Mark) {
        *self.window.lock() = Window::at(mark);
    }

    fn slot(&self, domain: DomainId, slug: &str) -> usize {
        self.hasher.hash_one((domain, slug)) as usize % SLOTS
    }

    /// Notes a change to a slug, which may be one that the log has not shown yet.
    pub(crate) fn touch(&self, domain: DomainId, slug: &str, position: i64) {
        let touched = &mut self.window.lock().touched[self.slot(domain, slug)];
        *touched = position.max(*touched);
    }

    fn note(&self, entry: &Entry) {
        entry.slugs.iter().for_each(|(domain, slug)| self.touch(*domain, slug, entry.mark.position));
    }

    /// Takes the next entry, or one again whose page was not finished.
    pub(super) fn push(&self, entry: &Entry) {
        self.note(entry);
        let Window { first, tokens, .. } = &mut *self.window.lock();
        tokens.truncate((entry.mark.position - *first) as usize);
        if tokens.len() == WINDOW {
            tokens.pop_front();
            *first += 1;
        }
        tokens.push_back(entry.mark.token);
    }

    /// Takes the entries up to the window's first, newest first. Says whether there is room for more.
    fn push_earlier(&self, entries: &[Entry]) -> bool {
        entries.iter().for_each(|entry| self.note(entry));
        let mut window = self.window.lock();
        let fits = entries.len() > 1
            && window.tokens.len() + entries.len() <= WINDOW
            && entries[0].mark.position == window.first
            && window.has(entries[0].mark);
        for entry in entries.iter().skip(1).filter(|_| fits) {
            window.tokens.push_front(entry.mark.token);
            window.first = entry.mark.position;
        }
        fits
    }

    pub(crate) fn has(&self, mark: Mark) -> bool {
        self.window.lock().has(mark)
    }

    /// Whether what a slug named at `mark` is what it names as far as this node has read.
    pub(crate) fn vouches_for(&self, domain: DomainId, slug: &str, mark: Mark) -> bool {
        let window = self.window.lock();
        window.has(mark) && window.touched[self.slot(domain, slug)] <= mark.position
    }
}

impl Engine {
    /// Reads the log back from where this process began, so that it can use what others have shared.
    pub(crate) async fn recall_changes(self: Arc<Self>) -> Result<()> {
        let Some(recent) = &self.follower.recent else { return Ok(()) };
        loop {
            let first = recent.window.lock().first;
            let page = move |sql: &Sql| {
                entry::read(sql, "position <= $1 ORDER BY position DESC LIMIT $2", &values![first, PAGE])
            };
            if !recent.push_earlier(&self.store.readers.read(page).await?) {
                return Ok(());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mark(position: i64) -> Mark {
        Mark { position, token: position * 7 }
    }

    fn edit(position: i64, slug: &str) -> Entry {
        Entry {
            mark: mark(position),
            is_creation: false,
            slugs: vec![(DomainId::MAIN, slug.into())],
            domain: None,
        }
    }

    #[test]
    fn it_vouches_only_for_an_untouched_slug_at_a_place_in_its_own_history() {
        let recent = Recent::at(mark(10));
        let vouches = |at| recent.vouches_for(DomainId::MAIN, "a", at);
        [edit(11, "a"), edit(12, "b"), edit(11, "a"), edit(12, "b")]
            .iter()
            .for_each(|entry| recent.push(entry));
        assert_eq!([9, 10, 11, 12, 13].map(mark).map(vouches), [false, false, true, true, false]);
        assert!(!vouches(Mark { token: 0, ..mark(12) }));
        recent.touch(DomainId::MAIN, "a", 13);
        assert!(!vouches(mark(12)));

        recent.reset(mark(10));
        assert!(recent.push_earlier(&[edit(10, "b"), edit(9, "a"), edit(8, "b")]));
        assert_eq!([8, 9, 10, 11].map(mark).map(vouches), [false, true, true, false]);
        (11..11 + WINDOW as i64).for_each(|position| recent.push(&edit(position, "b")));
        assert_eq!([10, 11].map(mark).map(vouches), [false, true]);
    }
}
