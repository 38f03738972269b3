//! Cuts a period into hours, days, weeks or months of its time zone.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::period::Period;
use crate::clicks::format::Quarter;
use crate::{Error, Result};

/// Two years of hours, or fifty years of days.
const MAX_POINTS: usize = 20_000;

/// The step of a series. A week starts on Monday.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Interval {
    Hour,
    Day,
    Week,
    Month,
}

#[derive(Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Point {
    #[schema(format = DateTime)]
    pub start: String,
    pub clicks: u64,
    /// Each is counted at their first click among those that were asked for.
    pub visitors: u64,
}

impl Interval {
    /// The start of the step that `time` is in, and the start of the next.
    pub(super) fn around(
        self,
        time: Timestamp,
        zone: &TimeZone,
    ) -> Result<(Timestamp, Timestamp), jiff::Error> {
        let local = zone.to_datetime(time);
        let (date, start_of) =
            (local.date(), |date: Date| date.to_zoned_datetime(zone.clone()).map(|start| start.timestamp()));
        let (first, length) = match self {
            Self::Hour => {
                let start = time.checked_sub(SignedDuration::new(
                    i64::from(local.minute()) * 60 + i64::from(local.second()),
                    local.subsec_nanosecond(),
                ))?;
                return Ok((start, start.checked_add(1.hour())?));
            }
            Self::Day => (date, 1.day()),
            Self::Week => (date.checked_sub(date.weekday().to_monday_zero_offset().days())?, 1.week()),
            Self::Month => (date.first_of_month(), 1.month()),
        };
        Ok((start_of(first)?, start_of(first.checked_add(length)?)?))
    }
}

/// A point for every step of `period`. An open end is at the first click, or at `now` or the last.
/// `quarters` has the start of each quarter of an hour that has clicks.
pub(super) fn series(
    period: &Period,
    interval: Interval,
    quarters: &[(Timestamp, Quarter)],
    now: Timestamp,
) -> Result<Vec<Point>> {
    let times = || quarters.iter().map(|(time, _)| *time);
    let last = match period.end {
        Some(end) => end.checked_sub(1.nanosecond()).unwrap_or(end),
        None => times().chain(period.start).fold(now, Timestamp::max),
    };
    let first = period.start.unwrap_or_else(|| times().min().unwrap_or(now).min(last));
    let around = |time| {
        interval
            .around(time, &period.zone)
            .map_err(|_| Error::invalid("to", "the range is too near the end of time"))
    };
    let (start, mut next) = around(first)?;
    let mut starts = vec![start];
    while next <= last {
        if starts.len() == MAX_POINTS {
            let message = format!(
                "the series would have more than {MAX_POINTS} points; give a longer interval or a shorter range"
            );
            return Err(Error::invalid("interval", message));
        }
        starts.push(next);
        next = around(next)?.1;
    }
    let mut points: Vec<_> =
        starts.iter().map(|&start| Point { start: period.show(start), clicks: 0, visitors: 0 }).collect();
    let mut index = 0;
    for (time, quarter) in quarters {
        // Most are in the same step as the one before.
        if *time < starts[index] || starts.get(index + 1).is_some_and(|next| time >= next) {
            index = starts.partition_point(|start| start <= time).saturating_sub(1);
        }
        let point = &mut points[index];
        point.clicks += quarter.clicks;
        point.visitors += quarter.visitors;
    }
    Ok(points)
}
