//! A span of time: between two instants, on some weekdays, between two times of day, or all of those.

use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::check::fault;
use crate::Result;

const DAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/// Every part that is given must hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = RuleWindow)]
pub(super) struct Window {
    /// The first instant, in RFC 3339.
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<String>,
    /// The first instant that is left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    to: Option<String>,
    /// `mon` to `sun`.
    #[serde(skip_serializing_if = "Option::is_none")]
    days: Option<Vec<String>>,
    /// A time of day, such as `09:00`.
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<String>,
    /// The first time of day that is left out. One before `start` is on the next morning.
    #[serde(skip_serializing_if = "Option::is_none")]
    end: Option<String>,
    /// The IANA time zone of `days`, `start` and `end`. UTC by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    tz: Option<String>,
}

pub(super) struct Schedule {
    instants: std::ops::Range<Timestamp>,
    /// From Monday.
    days: [bool; 7],
    start: civil::Time,
    end: civil::Time,
    zone: TimeZone,
}

impl Window {
    /// `at` names the window in an error.
    pub(super) fn parse(&self, at: &str) -> Result<Schedule> {
        let wrong = |field: &str, what: &str| fault(format!("{at}.{field}"), what);
        let instant = |field, text: &Option<String>, open| {
            text.as_ref().map_or(Ok(open), |text| {
                text.parse().map_err(|_| wrong(field, "it must be an instant, such as 2026-03-10T15:00:00Z"))
            })
        };
        let time = |field, text: &Option<String>| match text.as_deref() {
            None | Some("24:00") => Ok(civil::Time::MIN),
            Some(text) => civil::Time::strptime("%H:%M", text)
                .map_err(|_| wrong(field, "it must be a time of day, such as 09:00")),
        };
        let instants = instant("from", &self.from, Timestamp::MIN)?..instant("to", &self.to, Timestamp::MAX)?;
        let (start, end, mut days) =
            (time("start", &self.start)?, time("end", &self.end)?, [self.days.is_none(); 7]);
        for day in self.days.iter().flatten() {
            days[DAYS
                .iter()
                .position(|name| name.eq_ignore_ascii_case(day))
                .ok_or_else(|| wrong("days", "a day is one of mon, tue, wed, thu, fri, sat and sun"))?] =
                true;
        }
        let zone = self
            .tz
            .as_deref()
            .map_or(Ok(TimeZone::UTC), TimeZone::get)
            .ok()
            .filter(|zone| !zone.is_unknown());
        let zone = zone.ok_or_else(|| wrong("tz", "it must be an IANA time zone, such as Europe/Berlin"))?;
        match self {
            _ if instants.is_empty() => Err(wrong("from", "it must be before to")),
            _ if !days.contains(&true) => Err(wrong("days", "it needs at least one day")),
            _ if start == end && start != civil::Time::MIN => Err(wrong("end", "it must differ from start")),
            Self { from: None, to: None, days: None, start: None, end: None, .. } => {
                Err(fault(at.into(), "it needs from, to, days, start or end"))
            }
            _ => Ok(Schedule { instants, days, start, end, zone }),
        }
    }
}

impl Schedule {
    /// Hours that run past midnight belong to the day on which they start.
    pub(super) fn contains(&self, now: Timestamp) -> bool {
        if !self.instants.contains(&now) {
            return false;
        }
        let local = self.zone.to_datetime(now);
        let (day, time) = (local.weekday().to_monday_zero_offset() as usize, local.time());
        if self.start < self.end {
            self.days[day] && (self.start..self.end).contains(&time)
        } else {
            self.days[day] && time >= self.start || self.days[(day + 6) % 7] && time < self.end
        }
    }
}
