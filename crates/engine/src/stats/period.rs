//! A range of time, and the zone that its days are cut in.

use std::ops::Range;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use crate::{Error, Result};

#[derive(Clone)]
pub(crate) struct Period {
    pub zone: TimeZone,
    pub start: Option<Timestamp>,
    /// The first instant that is left out.
    pub end: Option<Timestamp>,
}

impl Period {
    pub(super) fn parse(from: Option<&str>, to: Option<&str>, zone: Option<&str>) -> Result<Self> {
        let zone = zone.map_or(Ok(TimeZone::UTC), TimeZone::get).ok().filter(|zone| !zone.is_unknown());
        let zone =
            zone.ok_or_else(|| Error::invalid("tz", "tz must be an IANA time zone, such as Europe/Berlin"))?;
        let bound = |field: &str, text: &str, day: fn(Date) -> Option<Date>| {
            // The plus of an offset turns into a space when it is put in a URL as it is.
            let instant = || text.parse().or_else(|_| text.replace(' ', "+").parse()).ok();
            let start_of_day =
                || Some(day(text.parse().ok()?)?.to_zoned_datetime(zone.clone()).ok()?.timestamp());
            let parsed = if text.len() <= "2026-03-10".len() { start_of_day() } else { instant() };
            parsed.ok_or_else(|| {
                Error::invalid(field, format!("{field} must be a date, such as 2026-03-10, or an instant, such as 2026-03-10T15:00:00Z"))
            })
        };
        let start = from.map(|text| bound("from", text, Some)).transpose()?;
        let end = to.map(|text| bound("to", text, |day| day.tomorrow().ok())).transpose()?;
        if start.zip(end).is_some_and(|(start, end)| start >= end) {
            return Err(Error::invalid("from", "from must be before to"));
        }
        Ok(Self { zone, start, end })
    }

    /// A click is known to the second, and is taken to be at its start.
    pub(super) fn seconds(&self) -> Range<u32> {
        let second = |time: Timestamp| {
            (time.as_second() + i64::from(time.subsec_nanosecond() > 0)).clamp(0, u32::MAX.into()) as u32
        };
        self.start.map_or(0, second)..self.end.map_or(u32::MAX, second)
    }

    /// The period of the same length that ends where this one starts. Whole days are counted as
    /// days, so that a change of the clocks does not shift them.
    pub(super) fn previous(&self, now: Timestamp) -> Result<Self> {
        let start = self
            .start
            .ok_or_else(|| Error::invalid("compare", "compare needs a from"))?
            .to_zoned_datetime(self.zone.clone());
        let end = self.end.unwrap_or(now).max(start.timestamp()).to_zoned_datetime(self.zone.clone());
        let is_midnight = |time: &ZonedDateTime| time.start_of_day().is_ok_and(|midnight| midnight == *time);
        let earlier = if is_midnight(&start) && is_midnight(&end) {
            start
                .date()
                .checked_sub(end.date() - start.date())
                .and_then(|day| day.to_zoned_datetime(self.zone.clone()))
        } else {
            start.checked_sub(end.duration_since(&start))
        };
        let earlier =
            earlier.map_err(|_| Error::invalid("compare", "the period before this one starts too early"))?;
        Ok(Self { zone: self.zone.clone(), start: Some(earlier.timestamp()), end: Some(start.timestamp()) })
    }

    /// RFC 3339, with the zone's offset.
    pub(super) fn show(&self, time: Timestamp) -> String {
        time.display_with_offset(self.zone.to_offset(time)).to_string()
    }

    pub(super) fn zone_name(&self) -> String {
        self.zone.iana_name().unwrap_or("UTC").to_owned()
    }
}
