//! The clicks that are in the journal but not yet in the totals, by link.
//!
//! It is brought up to date when someone reads, so a process that only redirects pays nothing.

use brevi_sql::Sql;

use super::fold::Progress;
use super::journal;
use super::tally::{Sum, Tally};
use crate::Result;
use crate::ids::LinkId;

#[derive(Default)]
pub(super) struct Tail {
    /// `None` while the tallies cannot be trusted.
    progress: Option<Progress>,
    /// The stretch of the journal that is being folded.
    folding: Tally,
    /// The journal after that stretch, up to `read_through`.
    later: Tally,
    read_through: i64,
}

impl Tail {
    /// Matches the tail to the snapshot that `sql` is in.
    pub(super) fn refresh(&mut self, sql: &Sql) -> Result<()> {
        let (progress, last) = (Progress::read(sql)?, journal::last_position(sql)?);
        let is_same_fold =
            self.progress.take().is_some_and(|held| (held.done, held.goal) == (progress.done, progress.goal));
        if !is_same_fold || last < self.read_through {
            *self = Self { read_through: progress.goal, ..Self::default() };
            self.folding.add_journal(sql, progress.done, progress.goal)?;
        }
        self.later.add_journal(sql, self.read_through, last)?;
        (self.progress, self.read_through) = (Some(progress), last);
        Ok(())
    }

    /// What the totals of `link` lack.
    pub(super) fn sums(&self, link: LinkId) -> impl Iterator<Item = &Sum> {
        let is_unfolded = self.progress.is_some_and(|progress| link >= progress.next_link);
        self.folding.0.get(&link).filter(|_| is_unfolded).into_iter().chain(self.later.0.get(&link))
    }

    /// Every link in the tail. One may come twice.
    pub(super) fn links(&self) -> impl Iterator<Item = (&LinkId, &Sum)> {
        self.folding.0.iter().chain(&self.later.0)
    }
}
