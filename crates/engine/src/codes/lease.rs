//! Leases blocks of numbers.
//!
//! Blocks are picked at random, not counted upward: a restore or a failover rewinds any counter,
//! and would issue codes again that are already in print.

use std::ops::Range;

use brevi_sql::{Sql, values};
use parking_lot::Mutex;

use super::CodeFormat;
use crate::{Code, Engine, Error, Result};

/// Random picks before the space is called full. All fail only when about 99.9% of it is leased.
const PICKS: usize = 5000;

struct Block {
    index: i64,
    lease: i64,
    unused: Range<u64>,
}

/// The block that this process draws from. What a process leaves unused is never reclaimed.
#[derive(Default)]
pub(crate) struct Lease(Mutex<Option<Block>>);

impl Lease {
    /// Takes `count` numbers, inside the write that will use them.
    pub(crate) fn take(&self, engine: &Engine, sql: &Sql, count: usize) -> Result<Vec<u64>> {
        let mut held = self.0.lock();
        let mut numbers = Vec::with_capacity(count);
        while numbers.len() < count {
            let mut block = held
                .take()
                .filter(|block| !block.unused.is_empty())
                .map_or_else(|| lease_block(engine, sql), Ok)?;
            let taken =
                block.unused.start..block.unused.end.min(block.unused.start + (count - numbers.len()) as u64);
            let spend = values![block.index, block.lease, (taken.end - taken.start) as i64];
            // With no such row, the write that leased the block was undone, or the database rewound.
            if sql
                .execute("UPDATE code_blocks SET used = used + $3 WHERE block = $1 AND lease = $2", &spend)?
                == 1
            {
                block.unused.start = taken.end;
                numbers.extend(taken);
                *held = Some(block);
            }
        }
        Ok(numbers)
    }
}

/// How many blocks there are, and how many numbers each has.
pub(super) fn shape(format: &CodeFormat) -> (u64, u64) {
    let space = format.space.min(i64::MAX as u128) as u64;
    // Small enough that there are many blocks: a pick after a restore then rarely hits a lost one.
    let size = (space >> 26).clamp(4, 1 << 16);
    (space / size, size)
}

fn lease_block(engine: &Engine, sql: &Sql) -> Result<Block> {
    let (blocks, size) = shape(&engine.codes);
    for _ in 0..PICKS {
        let (index, lease) = (rand::random_range(0..blocks), rand::random());
        let taken = sql.execute(
            "INSERT INTO code_blocks (block, lease, node, used, leased_at) VALUES ($1, $2, $3, 0, $4) ON CONFLICT DO NOTHING",
            &values![index as i64, lease, engine.config.node_name.as_str(), engine.clock().now()],
        )?;
        if taken == 1 {
            return Ok(Block { index: index as i64, lease, unused: index * size..(index + 1) * size });
        }
    }
    Err(Error::new(Code::CodesExhausted, "this instance has used up its generated codes; give a custom slug"))
}
