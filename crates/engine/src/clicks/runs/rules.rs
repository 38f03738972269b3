//! What a rewrite does to the clicks that pass through it.

use brevi_sql::Error;

use super::writer::RunWriter;
use crate::clicks::counts::Changes;
use crate::clicks::{Click, DAILY_TOTAL, DAY, DIMENSIONS, Key, Links, PERSON};
use crate::ids::LinkId;

#[derive(Clone)]
pub(in crate::clicks) enum Rule {
    /// Keeps every stored click, and adds those of an import that are not among them.
    Keep,
    /// Drops the clicks of these links.
    Erase(Links),
    /// Leaves each link a total of people and a total of bots.
    Reduce,
}

impl Rule {
    /// Acts on clicks as they are read, so that what is dropped leaves no value in the new dictionary.
    pub(super) fn thin(&self, clicks: &mut Vec<Click>, changes: &mut Changes) {
        match self {
            Self::Keep => {}
            Self::Erase(links) => clicks
                .extract_if(.., |click| links.contains(click.link))
                .for_each(|click| changes.remove(&click)),
            Self::Reduce => clicks.iter_mut().for_each(|click| click.values = [0; DIMENSIONS]),
        }
    }
}

/// Finds the imported clicks that are new. Of those with one key, as many are new as the file has
/// more than the store, so a file counts once and yet two identical rows are two clicks.
#[derive(Default)]
pub(super) struct Newcomers {
    key: Option<Key>,
    stored: usize,
    imported: Vec<Click>,
    /// The last link with totals for the day, and how many people's and bots' clicks those can still
    /// account for. Which clicks they hold is not known, so only the ones beyond them are surely new.
    reduced: Option<(LinkId, [u32; 2])>,
}

impl Newcomers {
    /// Takes clicks in order, and writes all that are to be kept.
    pub(super) fn push(
        &mut self,
        click: Click,
        is_imported: bool,
        to: &mut RunWriter,
        changes: &mut Changes,
    ) -> Result<(), Error> {
        if self.key.replace(click.key()) != Some(click.key()) {
            self.flush(to, changes)?;
        }
        if is_imported {
            self.imported.push(click);
            return Ok(());
        }
        if click.visitor == DAILY_TOTAL {
            self.reduced.take_if(|(link, _)| *link != click.link);
            let total = &mut self.reduced.get_or_insert((click.link, [0; 2])).1[usize::from(click.is_bot)];
            *total = total.saturating_add(click.count);
        } else {
            self.stored += 1;
        }
        to.push(click)
    }

    pub(super) fn flush(&mut self, to: &mut RunWriter, changes: &mut Changes) -> Result<(), Error> {
        for mut click in self.imported.drain(..).skip(std::mem::take(&mut self.stored)) {
            if let Some((_, totals)) = self.reduced.as_mut().filter(|(link, _)| *link == click.link) {
                let total = &mut totals[usize::from(click.is_bot)];
                let held = click.count.min(*total);
                (*total, click.count, click.visitors) =
                    (*total - held, click.count - held, click.visitors.saturating_sub(held));
            }
            if click.count > 0 {
                changes.add(&click);
                to.push(click)?;
            }
        }
        Ok(())
    }
}

/// Adds up each link's day. The totals are put at noon, UTC, which is that day in most time zones.
#[derive(Default)]
pub(super) struct DailyTotals {
    /// Of people, and of bots.
    totals: [Option<Click>; 2],
    last_person: Option<(LinkId, u64)>,
}

impl DailyTotals {
    pub(super) fn push(&mut self, click: Click, to: &mut RunWriter) -> Result<(), Error> {
        let who = Some((click.link, click.visitor));
        let is_new =
            !click.is_bot && click.visitor >= PERSON && std::mem::replace(&mut self.last_person, who) != who;
        let is_closed =
            |total: &Click| total.link != click.link || total.count.checked_add(click.count).is_none();
        if self.totals.iter().flatten().any(is_closed) {
            self.flush(to)?;
        }
        let empty = Click {
            visitor: DAILY_TOTAL,
            second: click.day() * DAY + DAY / 2,
            origin: 0,
            count: 0,
            visitors: 0,
            ..click
        };
        let total = self.totals[usize::from(click.is_bot)].get_or_insert(empty);
        total.count += click.count;
        total.visitors += click.visitors + u32::from(is_new);
        Ok(())
    }

    pub(super) fn flush(&mut self, to: &mut RunWriter) -> Result<(), Error> {
        self.totals.iter_mut().filter_map(Option::take).try_for_each(|total| to.push(total))
    }
}
