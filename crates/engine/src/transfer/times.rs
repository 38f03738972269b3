//! Reads a time as files and spreadsheets spell it. Without an offset it is UTC.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

/// Whether `03/04/2026` has its day or its month first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, utoipa::ToSchema)]
pub enum DateOrder {
    #[serde(rename = "dmy")]
    DayFirst,
    #[serde(rename = "mdy")]
    MonthFirst,
}

const EXPECTED: &str = "time must be such as 2026-03-10T15:00:00Z";
const NAMED_MONTHS: [&str; 7] =
    ["%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%Y", "%d-%b-%y", "%Y/%m/%d"];
const CLOCKS: [&str; 4] = ["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

/// The same day in nearly every zone that the statistics may be viewed in.
pub(super) const NOON: Time = Time::constant(12, 0, 0, 0);
pub(super) const DAY_START: Time = Time::MIN;
pub(super) const DAY_END: Time = Time::constant(23, 59, 59, 0);
/// A spreadsheet shows a date that has lost its format as the days since this one.
const DAY_ZERO: Date = Date::constant(1899, 12, 30);

/// `hour` is that of a bare date.
pub(super) fn parse(text: &str, order: Option<DateOrder>, hour: Time) -> Result<Timestamp, &'static str> {
    if let Ok(instant) = text.parse().or_else(|_| text.replace(" +", "+").replace(" -", "-").parse()) {
        return Ok(instant);
    }
    let since_1970 = match (text.len(), text.parse()) {
        (9 | 10, Ok(seconds)) => Timestamp::from_second(seconds).ok(),
        (12 | 13, Ok(milliseconds)) => Timestamp::from_millisecond(milliseconds).ok(),
        _ => jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok(),
    };
    let in_utc = || {
        Offset::UTC
            .to_timestamp(civil(text.trim_end_matches("UTC").trim_end(), order, hour)?)
            .map_err(|_| EXPECTED)
    };
    since_1970.map_or_else(in_utc, Ok)
}

fn civil(text: &str, order: Option<DateOrder>, hour: Time) -> Result<DateTime, &'static str> {
    if let Some(days) = text.parse::<f64>().ok().filter(|days| (30_000.0..80_000.0).contains(days)) {
        let start = DAY_ZERO.to_datetime(if days.fract() == 0.0 { hour } else { DAY_START });
        return Ok(start + SignedDuration::from_secs((days * 86_400.0).round() as i64));
    }
    let text = text.replace(", ", " ");
    let (day, clock) = match text.find(':').and_then(|colon| text[..colon].rfind([' ', 'T'])) {
        Some(gap) => (
            text[..gap].trim_end(),
            CLOCKS.iter().find_map(|form| Time::strptime(form, &text[gap + 1..]).ok()),
        ),
        None => (text.as_str(), Some(hour)),
    };
    Ok(date(day, order)?.to_datetime(clock.ok_or(EXPECTED)?))
}

fn date(text: &str, order: Option<DateOrder>) -> Result<Date, &'static str> {
    let read = |form: &str| Date::strptime(form, text).ok().filter(|date| date.year() >= 1000);
    if let Some(date) =
        text.parse().ok().or_else(|| NAMED_MONTHS.into_iter().chain(["%d.%m.%Y", "%d.%m.%y"]).find_map(read))
    {
        return Ok(date);
    }
    let day_first = ["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"].into_iter().find_map(read);
    let month_first = ["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"].into_iter().find_map(read);
    match (order, day_first, month_first) {
        (Some(DateOrder::DayFirst), date, _) | (Some(DateOrder::MonthFirst), _, date) => {
            date.ok_or("time is not a date in the given --date-order")
        }
        (None, Some(one), Some(other)) if one != other => {
            Err("time could have its day or its month first; give --date-order dmy or mdy")
        }
        (None, one, other) => one.or(other).ok_or(EXPECTED),
    }
}
