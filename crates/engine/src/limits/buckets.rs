//! Token buckets that start full. Each is one number: the time at which it will be full again.

use std::hash::{Hash, Hasher};

use foldhash::HashMap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher13;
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
    pub(super) fn step(self) -> i64 {
        (i64::from(self.seconds) * 1_000_000 / i64::from(self.count)).max(1)
    }

    /// The microseconds that all its tokens take.
    pub(super) fn size(self) -> i64 {
        self.step() * i64::from(self.count)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Level {
    pub remaining: u32,
    /// Seconds until the next token comes back.
    pub wait: u32,
}

/// How many tokens were taken, and how many microseconds the bucket then is from full.
#[derive(Clone, Copy)]
pub(super) struct Draw {
    pub granted: i64,
    pub debt: i64,
}

impl Draw {
    pub(super) fn level(self, rate: Rate) -> Level {
        let (held, step) = (rate.size() - self.debt, rate.step());
        Level {
            remaining: (held / step).max(0) as u32,
            wait: (step - held % step).unsigned_abs().div_ceil(1_000_000) as u32,
        }
    }
}

pub(crate) struct Buckets {
    full_at: Mutex<HashMap<u64, Time>>,
    /// Its key is secret, so nobody can aim at another's bucket, or read an address from a name.
    hasher: SipHasher13,
}

impl Buckets {
    pub(crate) fn new(key: [u8; 16]) -> Self {
        Self { full_at: Mutex::default(), hasher: SipHasher13::new_with_key(&key) }
    }

    /// A bucket is named by its rate too.
    pub(super) fn name(&self, who: impl Hash, rate: Rate) -> u64 {
        let mut hasher = self.hasher;
        (who, rate).hash(&mut hasher);
        hasher.finish()
    }

    /// Takes up to `wanted` tokens, or puts them back if that is negative.
    pub(super) fn draw(&self, name: u64, rate: Rate, wanted: i64, now: Time) -> Draw {
        let mut buckets = self.full_at.lock();
        if buckets.len() >= MAX_BUCKETS {
            let mut times = Vec::from_iter(buckets.values().copied());
            let limit = now.max(*times.select_nth_unstable(MAX_BUCKETS / 2).1);
            buckets.retain(|_, full_at| *full_at > limit);
        }
        let full_at = buckets.entry(name).or_insert(now);
        // A clock that steps back can empty a bucket, and no more.
        let debt = (full_at.0 - now.0).clamp(0, rate.size());
        let granted = wanted.min(((rate.size() - debt) / rate.step()).max(0));
        let debt = (debt + granted * rate.step()).max(0);
        full_at.0 = now.0 + debt;
        Draw { granted, debt }
    }

    /// Brings a bucket that has just been drawn from in line with the shared one.
    pub(super) fn adopt(&self, name: u64, debt: i64, now: Time) {
        self.full_at.lock().insert(name, Time(now.0 + debt));
    }

    pub(crate) fn is_empty(&self, who: impl Hash, rate: Rate, now: Time) -> bool {
        let name = self.name(who, rate);
        let is_known = self.full_at.lock().contains_key(&name);
        is_known && self.draw(name, rate, 0, now).level(rate).remaining == 0
    }

    /// Takes a token from this node's own bucket, if there is one.
    pub(crate) fn take(&self, who: impl Hash, rate: Rate, now: Time) -> Result<Level, Level> {
        let draw = self.draw(self.name(who, rate), rate, 1, now);
        if draw.granted == 1 { Ok(draw.level(rate)) } else { Err(draw.level(rate)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RATE: Rate = Rate::new(3, 60);

    #[test]
    fn a_bucket_starts_full_and_refills_evenly_up_to_its_size() {
        let buckets = Buckets::new([0; 16]);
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
        let (buckets, now) = (Buckets::new([0; 16]), Time::from_second(100));
        (0..3).for_each(|_| assert!(buckets.take("victim", RATE, now).is_ok()));
        (0..3 * MAX_BUCKETS).for_each(|name| assert!(buckets.take(name, RATE, now).is_ok()));
        assert!(buckets.full_at.lock().len() <= MAX_BUCKETS && buckets.take("victim", RATE, now).is_err());
    }
}
