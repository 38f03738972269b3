//! Token buckets that all nodes share through Valkey. Each node keeps a copy, and goes on from it alone.

use std::hash::Hash;

use redis::cmd;

use super::Rate;
use super::buckets::Draw;
use crate::Engine;

/// [`Buckets::draw`](super::Buckets::draw), by Valkey's clock. A bucket that Valkey has lost starts from
/// the caller's copy. A key outlives every copy's debt, so a refund is never undone that way.
const DRAW: &str = "
local step, size, wanted = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local time = redis.call('TIME')
local now, full_at = time[1] * 1e6 + time[2], redis.call('GET', KEYS[1])
local debt = full_at and math.min(math.max(full_at - now, 0), size) or tonumber(ARGV[4])
local granted = math.min(wanted, math.max(math.floor((size - debt) / step), 0))
debt = math.max(debt + granted * step, 0)
redis.call('SET', KEYS[1], string.format('%.0f', now + debt), 'PX', string.format('%.0f', size / 1000 + 1))
return {granted, debt}";

impl Engine {
    /// Takes up to `wanted` tokens from the bucket of `who`, or puts them back if that is negative.
    pub(super) fn draw<H: Hash>(
        &self,
        who: H,
        rate: Rate,
        wanted: i64,
    ) -> impl Future<Output = Draw> + use<'_, H> {
        let name = self.buckets.name(who, rate);
        async move {
            if let Some(valkey) = self.valkey.as_ref().filter(|valkey| valkey.is_up()) {
                let known = self.buckets.draw(name, rate, 0, self.clock().now()).debt;
                let mut command = cmd("EVAL");
                command.arg(DRAW).arg(1).arg(valkey.key(&format!("rate:{name:x}")));
                if let Some((granted, debt)) =
                    valkey.run(command.arg(&[rate.step(), rate.size(), wanted, known])).await
                {
                    self.buckets.adopt(name, debt, self.clock().now());
                    return Draw { granted, debt };
                }
            }
            self.buckets.draw(name, rate, wanted, self.clock().now())
        }
    }
}
