//! The engine's time, which tests can set.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use utoipa::ToSchema;

use crate::ids::integer_column;

pub(crate) const DAY: Duration = Duration::from_secs(24 * 3600);

/// Microseconds since 1970, UTC: how every time is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time(pub i64);

integer_column!(Time);

impl Time {
    pub(crate) fn from_second(second: u32) -> Self {
        Self(i64::from(second) * 1_000_000)
    }

    /// Seconds since 1970, which is how a click's time is held. They last until 2106.
    pub(crate) fn second(self) -> u32 {
        (self.0 / 1_000_000).clamp(0, u32::MAX.into()) as u32
    }

    pub(crate) fn plus(self, span: Duration) -> Self {
        Self(self.0.saturating_add(span.as_micros().try_into().unwrap_or(i64::MAX)))
    }

    pub(crate) fn minus(self, span: Duration) -> Self {
        Self(self.0 - span.as_micros() as i64)
    }
}

impl From<Timestamp> for Time {
    fn from(timestamp: Timestamp) -> Self {
        Self(timestamp.as_microsecond())
    }
}

impl From<Time> for Timestamp {
    fn from(time: Time) -> Self {
        Timestamp::from_microsecond(time.0).unwrap_or(Timestamp::MAX)
    }
}

/// A time as clients see it, in RFC 3339.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub(crate) struct Moment(Timestamp);

impl From<Time> for Moment {
    fn from(time: Time) -> Self {
        Self(time.into())
    }
}

impl brevi_sql::FromValue<'_> for Moment {
    fn from_value(value: brevi_sql::Value<'_>) -> Option<Self> {
        Time::from_value(value).map(Self::from)
    }
}

/// The system's clock, unless it has been [set](Clock::set). Clones share one time.
#[derive(Clone, Default)]
pub struct Clock(Arc<AtomicI64>);

impl Clock {
    pub fn now(&self) -> Time {
        match self.0.load(Ordering::Relaxed) {
            0 => Time(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as i64),
            stopped => Time(stopped),
        }
    }

    /// Stops the clock at `time`.
    pub fn set(&self, time: Time) {
        self.0.store(time.0, Ordering::Relaxed);
    }
}
