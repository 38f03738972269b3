//! Reads the clicks of a [`Selection`], from the runs and the unfolded journal alike, a day at a time.

use std::collections::BTreeMap;
use std::sync::Arc;

use brevi_sql::Sql;

use super::format::{self, Batch, Columns, Names, Tally, Totals, Visitors};
use super::runs::{Piece, Piles, Run, table};
use super::{DAY, Dimension, Links, Merge, Selection, journal};
use crate::{Engine, Error, Result};

/// The unfolded clicks that a query may sort for itself. Only without a worker are there this many.
const MAX_UNFOLDED: usize = 5_000_000;

/// One run, as far as it is selected.
pub(crate) struct Scan<'a> {
    pub run: Run,
    selection: &'a Selection,
    day: u32,
    masks: Option<Vec<(Dimension, Vec<bool>)>>,
}

/// The runs of each day.
pub(crate) type Days<'a> = BTreeMap<u32, Vec<Scan<'a>>>;

/// `sql` must be in a snapshot for as long as the result is used.
pub(crate) fn days<'a>(engine: &Engine, sql: &Sql, selection: &'a Selection) -> Result<Days<'a>> {
    let (mut days, _) = journal_after(engine, sql, selection, (journal::folded(sql)?, i64::MAX))?;
    let seconds = &selection.seconds;
    for run in
        table::list(sql, selection.workspace, seconds.start / DAY..=seconds.end.saturating_sub(1) / DAY)?
    {
        days.entry(run.day).or_default().push(Scan {
            run: Run::stored(run.id, Some(engine.clicks_read.clone())),
            selection,
            day: run.day,
            masks: None,
        });
    }
    Ok(days)
}

/// Where the journal ends now.
pub(crate) fn journal_end(sql: &Sql) -> Result<i64> {
    journal::last_position(sql)
}

/// What came into the journal after the first position and through the second, and the position of the last of it.
pub(crate) fn journal_after<'a>(
    engine: &Engine,
    sql: &Sql,
    selection: &'a Selection,
    stretch: (i64, i64),
) -> Result<(Days<'a>, i64)> {
    let (mut piles, mut clicks) = (Piles::default(), 0);
    let end = engine.clicks_read.for_each_batch(sql, stretch, |batch| {
        let (names, columns) = Batch::parse(batch)?;
        let rows = selection.batch_rows(&columns);
        clicks += rows.len();
        if clicks > MAX_UNFOLDED {
            return Err(Error::unavailable(
                "too many clicks are unfolded; run a server with the role all or worker",
            ));
        }
        if rows.is_empty() { Ok(()) } else { Ok(piles.add(&Names::parse(names)?, columns.to_vec(&rows))?) }
    })?;
    piles.seal_all()?;
    let mut days = Days::new();
    for run in piles.runs {
        days.entry(run.day).or_default().push(Scan {
            day: run.day,
            run: Run::fresh(run),
            selection,
            masks: None,
        });
    }
    Ok((days, end))
}

impl Scan<'_> {
    /// Hands the next segment, and the rows that are selected in it, to `read`.
    pub(crate) fn next<T>(
        &mut self,
        sql: &Sql,
        read: impl FnOnce(&Columns<'_>, Vec<usize>) -> T,
    ) -> Result<Option<T>> {
        let Some(packed) = self.run.next_clicks(sql, &self.selection.links)? else { return Ok(None) };
        let columns = Columns::parse(&packed)?;
        Ok(Some(read(&columns, self.rows(sql, &columns)?)))
    }

    fn rows(&mut self, sql: &Sql, columns: &Columns<'_>) -> Result<Vec<usize>> {
        let (selection, mut rows) = (self.selection, self.selection.links.rows(columns));
        if !selection.covers(self.day) {
            selection.keep_in_time(columns, &mut rows);
        }
        if let Some(exclusions) = selection.exclusions.as_ref().filter(|_| !rows.is_empty()) {
            exclusions.apply(&*self.run.names(sql)?, columns, &mut rows);
        }
        if self.masks.is_none() && !rows.is_empty() && !selection.filters.is_empty() {
            self.masks = Some(selection.masks(&*self.run.names(sql)?));
        }
        Ok(self
            .masks
            .iter()
            .flatten()
            .fold(rows, |rows, (dimension, passes)| columns.passing(*dimension, passes, rows)))
    }
}

/// Adds up one day. `each` gets totals with the dictionary of their values, maybe several times.
///
/// Stored totals serve where a whole day is wanted and it has one run. Otherwise its clicks are read,
/// since a visitor may be in two runs, or have only a later click that passes a filter.
pub(crate) fn add_up(
    sql: &Sql,
    mut scans: Vec<Scan<'_>>,
    mut each: impl FnMut(&Totals, Arc<Names>),
) -> Result<()> {
    let is_whole = matches!(&scans[..], [only] if !only.selection.counts_bots && only.selection.filters.is_empty() && only.selection.exclusions.is_none() && only.selection.covers(only.day));
    if is_whole && matches!(scans[0].selection.links, Links::All) {
        each(&scans[0].run.totals(sql)?, scans[0].run.names(sql)?);
        return Ok(());
    }
    let mut tallies: Vec<_> = scans.iter().map(|scan| Tally::new(scan.selection.counts_bots)).collect();
    let (mut merge, mut visitors) = (Merge::new(scans.len()), Visitors::default());
    while let Some(sightings) = merge.next(
        |sighting: &format::Sighting| *sighting,
        |index| {
            let (scan, tally) = (&mut scans[index], &mut tallies[index]);
            Ok(match scan.run.next(sql, &scan.selection.links, is_whole)? {
                Some(Piece::Totals(totals)) => {
                    tally.add_totals(&format::decode(&totals)?);
                    Some(Vec::new())
                }
                Some(Piece::Clicks(packed)) => {
                    format::warm(&packed);
                    let columns = Columns::parse(&packed)?;
                    Some(tally.add(&columns, scan.rows(sql, &columns)?))
                }
                None => None,
            })
        },
    )? {
        tallies[0].add_visitors(&mut visitors, &sightings);
    }
    for (scan, tally) in scans.iter_mut().zip(tallies).filter(|(_, tally)| !tally.is_empty()) {
        each(&tally.into_totals(), scan.run.names(sql)?);
    }
    Ok(())
}
