//! Token buckets that start full. Each is one number: the time at which it will be full again.

use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;
use foldhash::quality::RandomState;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Time;

/// Past this many, the buckets that are nearest to full are forgotten, until half are left.
const MAX_BUCKETS: usize = 200_000;

/// `count` at once, which come back evenly over `seconds`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Rate {
    #[schema(minimum = 1)]
    pub count: u32,
    #[schema(minimum = 1)]
    pub seconds: u32,
}

impl Rate {
    pub(crate) const fn new(count: u32, seconds: u32) -> Self {
        Self { count, seconds }
    }

    /// The microseconds that one token takes to come back.
    fn step(self) -> i64 {
        (i64::from(self.seconds) * 1_000_000 / i64::from(self.count)).max(1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Level {
    pub remaining: u32,
    /// Seconds until the next token comes back.
    pub wait: u32,
}

#[derive(Default)]
pub(crate) struct Buckets {
    full_at: Mutex<HashMap<u64, Time>>,
    /// Its seed is secret, so nobody can aim at another's bucket.
    hasher: RandomState,
}

impl Buckets {
    /// Takes a token, or fails if there is none. A bucket is named by its rate too.
    pub(super) fn take(&self, name: impl Hash, rate: Rate, now: Time) -> Result<Level, Level> {
        let (step, mut buckets) = (rate.step(), self.full_at.lock());
        if buckets.len() >= MAX_BUCKETS {
            let mut times = Vec::from_iter(buckets.values().copied());
            let limit = now.max(*times.select_nth_unstable(MAX_BUCKETS / 2).1);
            buckets.retain(|_, full_at| *full_at > limit);
        }
        let full_at = buckets.entry(self.hasher.hash_one((name, rate))).or_insert(now);
        let held = step * i64::from(rate.count) - (full_at.0 - now.0).max(0);
        let level = |held: i64| Level {
            remaining: (held / step).max(0) as u32,
            wait: (step - held % step).unsigned_abs().div_ceil(1_000_000) as u32,
        };
        if held < step {
            return Err(level(held));
        }
        full_at.0 = full_at.0.max(now.0) + step;
        Ok(level(held - step))
    }

    pub(super) fn put_back(&self, name: impl Hash, rate: Rate, tokens: u32) {
        if let Some(full_at) = self.full_at.lock().get_mut(&self.hasher.hash_one((name, rate))) {
            full_at.0 -= rate.step() * i64::from(tokens);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RATE: Rate = Rate::new(3, 60);

    #[test]
    fn a_bucket_starts_full_and_refills_evenly_up_to_its_size() {
        let buckets = Buckets::default();
        let take = |second| {
            buckets
                .take("a", RATE, Time::from_second(second))
                .map(|level| level.remaining)
                .map_err(|level| level.wait)
        };
        assert_eq!(
            [100, 100, 100, 100, 119, 120, 120].map(take),
            [Ok(2), Ok(1), Ok(0), Err(20), Err(1), Ok(0), Err(20)]
        );
        assert_eq!([9000; 4].map(take), [Ok(2), Ok(1), Ok(0), Err(20)]);
    }

    #[test]
    fn a_flood_of_names_stays_bounded_and_spares_an_empty_bucket() {
        let (buckets, now) = (Buckets::default(), Time::from_second(100));
        (0..3).for_each(|_| assert!(buckets.take("victim", RATE, now).is_ok()));
        (0..3 * MAX_BUCKETS).for_each(|name| assert!(buckets.take(name, RATE, now).is_ok()));
        assert!(buckets.full_at.lock().len() <= MAX_BUCKETS && buckets.take("victim", RATE, now).is_err());
    }
}
