//! Adds up clicks of one UTC day. Stored totals and a query's own scan both come from here.

use serde::{Deserialize, Serialize};

use super::{Columns, Field};
use crate::clicks::{DAY, DIMENSIONS, Dimension, NOBODY};
use crate::ids::LinkId;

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
    /// Each link, as its distance from the one before, with its clicks.
    links: Vec<(u64, u64)>,
}

impl Totals {
    /// In order.
    pub(crate) fn links(&self) -> impl Iterator<Item = (LinkId, u64)> {
        self.links.iter().scan(0, |link, &(distance, clicks)| {
            *link += distance as i64;
            Some((LinkId(*link), clicks))
        })
    }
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
    links: Vec<(LinkId, u64)>,
}

impl Default for Tally {
    fn default() -> Self {
        Self { quarters: [Quarter::default(); QUARTERS], values: Default::default(), links: Vec::new() }
    }
}

impl Tally {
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
                return false;
            }
            people += count;
            *quarter += Quarter { clicks: count, visitors: given[row].into(), bots: 0 };
            add_link(&mut self.links, link(row), count);
            if visitor(row) > NOBODY {
                let who = (link(row).0 as u128) << 48 | u128::from(visitor(row));
                sightings.push(Sighting(who << SECOND_BITS | u128::from(second)));
            }
            true
        });
        for (dimension, sums) in Dimension::ALL.into_iter().zip(&mut self.values) {
            match columns.only_value(dimension) {
                Some(value) => *sum_of(sums, value as usize) += people,
                None => {
                    let values = columns.values(dimension);
                    rows.iter()
                        .for_each(|&row| *sum_of(sums, values[row] as usize) += u64::from(counts[row]));
                }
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
            values.iter().for_each(|&(value, clicks)| *sum_of(sums, value.into()) += clicks);
        }
        totals.links().for_each(|(link, clicks)| add_link(&mut self.links, link, clicks));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.quarters.iter().all(|quarter| *quarter == Quarter::default())
    }

    pub(crate) fn totals(&self) -> Totals {
        let quarters = (0..).zip(self.quarters).filter(|(_, quarter)| *quarter != Quarter::default());
        let used = |sums: &Vec<u64>| {
            (0..=u16::MAX).zip(sums.iter().copied()).filter(|(_, clicks)| *clicks > 0).collect()
        };
        let links = self.links.iter().scan(0, |last, &(link, clicks)| {
            Some(((link.0 - std::mem::replace(last, link.0)) as u64, clicks))
        });
        Totals {
            quarters: quarters.collect(),
            values: self.values.iter().map(used).collect(),
            links: links.collect(),
        }
    }
}

#[inline]
fn sum_of(sums: &mut Vec<u64>, value: usize) -> &mut u64 {
    if value >= sums.len() {
        sums.resize((value + 1).next_power_of_two(), 0);
    }
    &mut sums[value]
}

#[inline]
fn add_link(links: &mut Vec<(LinkId, u64)>, link: LinkId, clicks: u64) {
    match links.last_mut() {
        Some((last, sum)) if *last == link => *sum += clicks,
        _ => links.push((link, clicks)),
    }
}
