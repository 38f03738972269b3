//! Adds the days of a query together, in bounded memory.

use brevi_sql::Sql;
use ecow::EcoString;
use foldhash::HashMap;
use jiff::Timestamp;

use crate::by_text::ByText;
use crate::clicks::format::{Names, QUARTER, Quarter, Totals};
use crate::clicks::{DAY, DIMENSIONS, Dimension, Selection, read};
use crate::ids::LinkId;
use crate::{Engine, Result, Time};

/// With more values than this in one dimension, the rarer half is given up, and so counts as `other`.
const MAX_VALUES: usize = 200_000;

#[derive(Default)]
pub(super) struct Sums {
    pub total: Quarter,
    pub quarters: Vec<(Timestamp, Quarter)>,
    pub values: [ValueSums; DIMENSIONS],
    pub links: HashMap<LinkId, u64>,
}

/// The clicks of each value of one dimension.
#[derive(Default)]
pub(super) struct ValueSums {
    indexes: ByText<u32>,
    values: Vec<EcoString>,
    clicks: Vec<u64>,
}

impl ValueSums {
    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, u64)> {
        self.values.iter().map(EcoString::as_str).zip(self.clicks.iter().copied())
    }

    fn add<'a, N: Copy>(&mut self, counted: &[(N, u64)], name: impl Fn(N) -> &'a str) {
        let indexes =
            self.indexes.get_all(counted.iter().map(|(number, _)| name(*number).as_bytes()), |new| {
                self.values.push(name(counted[new].0).into());
                self.clicks.push(0);
                self.values.len() as u32 - 1
            });
        indexes
            .into_iter()
            .zip(counted)
            .for_each(|(index, (_, clicks))| self.clicks[index as usize] += clicks);
        if self.values.len() > MAX_VALUES {
            self.give_up_rarest();
        }
    }

    fn give_up_rarest(&mut self) {
        let all = std::mem::take(self);
        let median = *all.clicks.clone().select_nth_unstable(all.clicks.len() / 2).1;
        self.add(&Vec::from_iter(all.iter().filter(|(_, clicks)| *clicks > median)), std::convert::identity);
    }
}

impl Sums {
    pub(super) fn of(engine: &Engine, sql: &Sql, selection: &Selection) -> Result<Self> {
        let mut sums = Self::default();
        for (day, scans) in read::days(engine, sql, selection)? {
            read::add_up(sql, scans, |totals, names| sums.add(day, totals, &names))?;
        }
        Ok(sums)
    }

    fn add(&mut self, day: u32, totals: &Totals, names: &Names) {
        for &(index, quarter) in &totals.quarters {
            self.total += quarter;
            self.quarters.push((Time::from_second(day * DAY + u32::from(index) * QUARTER).into(), quarter));
        }
        for ((dimension, sums), values) in
            Dimension::ALL.into_iter().zip(&mut self.values).zip(&totals.values)
        {
            // With fewer of its values than this, most of a dictionary would be fetched in vain.
            if values.len() * 16 > names.count(dimension) {
                names.warm(dimension);
            }
            sums.add(values, |number| names.get(dimension, number));
        }
        totals.links.iter().for_each(|(link, clicks)| *self.links.entry(link).or_default() += clicks);
    }
}
