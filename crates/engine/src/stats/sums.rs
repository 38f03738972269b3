//! Adds the days of a query together, in bounded memory.

use brevi_sql::Sql;
use ecow::EcoString;
use foldhash::HashMap;
use jiff::Timestamp;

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
    pub values: [HashMap<EcoString, u64>; DIMENSIONS],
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
                match sums.get_mut(value) {
                    Some(sum) => *sum += clicks,
                    None => drop(sums.insert(value.into(), clicks)),
                }
            }
            if sums.len() > MAX_VALUES {
                let median = *Vec::from_iter(sums.values().copied()).select_nth_unstable(sums.len() / 2).1;
                sums.retain(|_, clicks| *clicks > median);
            }
        }
        totals.links().for_each(|(link, clicks)| *self.links.entry(link).or_default() += clicks);
    }
}
