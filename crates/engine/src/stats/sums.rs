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
    /// The clicks of each value. Its text is boxed to keep the table small.
    pub values: [ByText<(u64, Box<EcoString>)>; DIMENSIONS],
    pub links: HashMap<LinkId, u64>,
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
            for &(number, clicks) in values {
                let value = names.get(dimension, number);
                sums.get_or_insert(value.as_bytes(), || (0, Box::new(value.into()))).0 += clicks;
            }
            if sums.len() > MAX_VALUES {
                let median =
                    *Vec::from_iter(sums.values().map(|sum| sum.0)).select_nth_unstable(sums.len() / 2).1;
                sums.retain(|sum| sum.0 > median);
            }
        }
        totals.links().for_each(|(link, clicks)| *self.links.entry(link).or_default() += clicks);
    }
}
