//! Sorts clicks that come in any order into runs, one pile for each workspace and day.

use std::collections::BTreeMap;

use brevi_sql::Error;

use super::NewRun;
use super::writer::RunWriter;
use crate::clicks::counts::Changes;
use crate::clicks::format::{Dictionary, Names, Renumbering};
use crate::clicks::{Click, VISITOR_BITS};
use crate::ids::WorkspaceId;

/// The clicks that may be held unsorted, at 64 bytes each.
const MAX_HELD: usize = 600_000;
const INDEX_BITS: u32 = 20;

#[derive(Default)]
struct Pile {
    dictionary: Dictionary,
    clicks: Vec<Click>,
}

#[derive(Default)]
pub(in crate::clicks) struct Piles {
    /// The finished runs, which may be taken at any time.
    pub runs: Vec<NewRun>,
    /// What those add to the links' counts.
    pub changes: Changes,
    open: BTreeMap<(u32, u32), Pile>,
    held: usize,
}

impl Piles {
    /// Takes at most a batch of clicks.
    pub(in crate::clicks) fn add(&mut self, names: &Names, mut clicks: Vec<Click>) -> Result<(), Error> {
        let place = |click: &Click| (click.workspace, click.day());
        if !clicks.is_sorted_by_key(place) {
            clicks.sort_by_key(place);
        }
        let mut renumbering = Renumbering::new(names);
        let mut groups = clicks.chunk_by(|a, b| place(a) == place(b)).peekable();
        while let Some(group) = groups.next() {
            let place = place(&group[0]);
            // Another run is started sooner than any value is given up.
            if self.open.get(&place).is_some_and(|pile| !pile.dictionary.has_room(names, group.len())) {
                self.seal(place)?;
            }
            let pile = self.open.entry(place).or_default();
            let start = pile.clicks.len();
            pile.clicks.extend_from_slice(group);
            renumbering.apply(&mut pile.clicks[start..], names, &mut pile.dictionary);
            if groups.peek().is_some() {
                renumbering.forget(group);
            }
        }
        self.held += clicks.len();
        if self.held > MAX_HELD { self.seal_all() } else { Ok(()) }
    }

    pub(in crate::clicks) fn held(&self) -> usize {
        self.held
    }

    pub(in crate::clicks) fn seal_all(&mut self) -> Result<(), Error> {
        while let Some((&place, _)) = self.open.first_key_value() {
            self.seal(place)?;
        }
        Ok(())
    }

    fn seal(&mut self, place: (u32, u32)) -> Result<(), Error> {
        let Pile { dictionary, clicks } = self.open.remove(&place).unwrap_or_default();
        self.held = self.held.saturating_sub(clicks.len());
        // Sorting one number for each click is several times faster than moving the clicks about.
        let who = |click: &Click| (click.link.0 as u128) << VISITOR_BITS | u128::from(click.visitor);
        let mut order: Vec<u128> =
            (0..).zip(&clicks).map(|(index, click)| who(click) << INDEX_BITS | index).collect();
        order.sort_unstable();
        let click = |entry: &u128| &clicks[*entry as usize % (1 << INDEX_BITS)];
        for visits in
            order.chunk_by_mut(|a, b| a >> INDEX_BITS == b >> INDEX_BITS).filter(|visits| visits.len() > 1)
        {
            visits.sort_by_key(|entry| click(entry).key());
        }
        let (mut writer, mut gathered) = (RunWriter::default(), Vec::new());
        for entries in order.chunks(256) {
            // In a loop of their own, these reads from all over memory overlap.
            gathered.extend(entries.iter().map(|entry| *click(entry)));
            for click in gathered.drain(..) {
                self.changes.add(&click);
                writer.push(click)?;
            }
        }
        self.runs.push(writer.finish(WorkspaceId(place.0.into()), place.1, &dictionary)?);
        Ok(())
    }
}
