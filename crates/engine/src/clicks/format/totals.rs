//! Adds up clicks of one UTC day. Stored totals and a query's own scan both come from here.

use serde::{Deserialize, Serialize};

use super::packing::Rows;
use super::{Columns, Field, LinkClicks};
use crate::clicks::{DAY, DIMENSIONS, Dimension, PERSON, VISITOR_BITS};

/// Seconds in a quarter of an hour. Every time zone's hours and days start on one.
pub(crate) const QUARTER: u32 = 900;
const QUARTERS: usize = (DAY / QUARTER) as usize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Quarter {
    pub clicks: u64,
    pub visitors: u64,
    pub bots: u64,
}

impl std::ops::AddAssign for Quarter {
    fn add_assign(&mut self, more: Self) {
        *self = Self {
            clicks: self.clicks + more.clicks,
            visitors: self.visitors + more.visitors,
            bots: self.bots + more.bots,
        };
    }
}

/// What is not zero in a [`Tally`]. Only `quarters` counts bots.
#[derive(Serialize, Deserialize)]
pub(crate) struct Totals {
    pub quarters: Vec<(u8, Quarter)>,
    /// For each dimension, the clicks of each value.
    pub values: Vec<Vec<(u16, u64)>>,
    pub links: LinkClicks,
}

/// A person's click as one number, which sorts by link, then visitor, then time of day.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Sighting(u128);

const SECOND_BITS: u32 = 17;

/// Tells each visitor's first click, among sightings that come in order.
#[derive(Default)]
pub(crate) struct Visitors {
    last: u128,
}

/// Running totals of clicks that come in link order and share a dictionary.
pub(crate) struct Tally {
    quarters: [Quarter; QUARTERS],
    values: [Vec<u64>; DIMENSIONS],
    links: LinkClicks,
    counts_bots: bool,
}

impl Default for Tally {
    fn default() -> Self {
        Self {
            counts_bots: false,
            quarters: [Quarter::default(); QUARTERS],
            values: Default::default(),
            links: LinkClicks::default(),
        }
    }
}

impl Tally {
    /// With `counts_bots`, their visits are clicks as well as `bots`.
    pub(crate) fn new(counts_bots: bool) -> Self {
        Self { counts_bots, ..Self::default() }
    }

    /// Adds `rows`, but for their visitors, who may be in other runs too. Returns those.
    pub(crate) fn add(&mut self, columns: &Columns<'_>, mut rows: Vec<usize>) -> Vec<Sighting> {
        if rows.is_empty() {
            return Vec::new();
        }
        let [seconds, counts, given, bots] =
            [Field::Second, Field::Count, Field::Visitors, Field::Bot].map(|field| columns.field(field));
        let (link, visitor) = (columns.links(), columns.visitors());
        let (mut sightings, mut people) = (Vec::with_capacity(rows.len()), 0);
        rows.retain(|&row| {
            let (second, count) = (seconds[row] % DAY, u64::from(counts[row]));
            let quarter = &mut self.quarters[(second / QUARTER) as usize];
            if bots[row] != 0 {
                quarter.bots += count;
                if !self.counts_bots {
                    return false;
                }
            }
            people += count;
            *quarter += Quarter { clicks: count, visitors: given[row].into(), bots: 0 };
            self.links.add(link(row), count);
            if visitor(row) >= PERSON {
                let who = (link(row).0 as u128) << VISITOR_BITS | u128::from(visitor(row));
                sightings.push(Sighting(who << SECOND_BITS | u128::from(second)));
            }
            true
        });
        let rows = Rows::new(&rows);
        for (dimension, sums) in Dimension::ALL.into_iter().zip(&mut self.values) {
            match columns.only_value(dimension) {
                Some(value) => *sum_of(sums, value as usize) += people,
                None => columns.pick(dimension, &rows, |row, value| {
                    *sum_of(sums, value as usize) += u64::from(counts[row])
                }),
            }
        }
        sightings
    }

    /// Counts the visitors that `visitors` has not seen, each at their first click.
    pub(crate) fn add_visitors(&mut self, visitors: &mut Visitors, sightings: &[Sighting]) {
        for Sighting(sighting) in sightings {
            let (who, second) = (sighting >> SECOND_BITS, *sighting as u32 % (1 << SECOND_BITS));
            let is_new = std::mem::replace(&mut visitors.last, who) != who;
            self.quarters[(second / QUARTER) as usize].visitors += u64::from(is_new);
        }
    }

    pub(crate) fn add_totals(&mut self, totals: &Totals) {
        totals.quarters.iter().for_each(|&(index, quarter)| self.quarters[usize::from(index)] += quarter);
        for (sums, values) in self.values.iter_mut().zip(&totals.values) {
            values.iter().rev().for_each(|&(value, clicks)| *sum_of(sums, value.into()) += clicks);
        }
        totals.links.iter().for_each(|(link, clicks)| self.links.add(link, clicks));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.quarters.iter().all(|quarter| *quarter == Quarter::default())
    }

    pub(crate) fn into_totals(self) -> Totals {
        let quarters = (0..).zip(self.quarters).filter(|(_, quarter)| *quarter != Quarter::default());
        Totals {
            quarters: quarters.collect(),
            values: self.values.iter().map(|sums| used(sums)).collect(),
            links: self.links,
        }
    }
}

/// The sums that are not zero, with their numbers. There is no branch, since it could not be predicted.
fn used(sums: &[u64]) -> Vec<(u16, u64)> {
    let (mut used, mut count) = (vec![(0, 0); sums.len()], 0);
    for (number, &sum) in sums.iter().enumerate() {
        used[count] = (number as u16, sum);
        count += usize::from(sum > 0);
    }
    used.truncate(count);
    used
}

#[inline]
fn sum_of(sums: &mut Vec<u64>, value: usize) -> &mut u64 {
    if value >= sums.len() {
        sums.resize((value + 1).next_multiple_of(64), 0);
    }
    &mut sums[value]
}
