//! Leases blocks of numbers.
//!
//! Blocks are picked at random, not counted upward: a restore or a failover rewinds any counter,
//! and would issue codes again that are already in print.

use std::ops::Range;

use brevi_sql::{Sql, values};
use parking_lot::Mutex;

use super::CodeFormat;
use crate::{Code, Error, Result, Time};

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
    pub(crate) fn take(&self, sql: &Sql, format: &CodeFormat, count: usize, now: Time) -> Result<Vec<u64>> {
        let mut held = self.0.lock();
        // The write that leased the block may have been undone, or the database rewound.
        if let Some(block) = &*held
            && sql.value("SELECT lease FROM code_blocks WHERE block = $1", &values![block.index])?
                != Some(block.lease)
        {
            *held = None;
        }
        let mut numbers = Vec::with_capacity(count);
        while numbers.len() < count {
            match held.as_mut().and_then(|block| block.unused.next()) {
                Some(number) => numbers.push(number),
                None => *held = Some(lease_block(sql, format, now)?),
            }
        }
        Ok(numbers)
    }
}

fn lease_block(sql: &Sql, format: &CodeFormat, now: Time) -> Result<Block> {
    let space = format.space.min(i64::MAX as u128) as u64;
    // Small enough that there are many blocks: a pick after a restore then rarely hits a lost one.
    let size = (space >> 26).clamp(4, 1 << 16);
    for _ in 0..PICKS {
        let (index, lease) = (rand::random_range(0..space / size), rand::random());
        let taken = sql.execute(
            "INSERT INTO code_blocks (block, lease, leased_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
            &values![index as i64, lease, now],
        )?;
        if taken == 1 {
            return Ok(Block { index: index as i64, lease, unused: index * size..(index + 1) * size });
        }
    }
    Err(Error::new(Code::CodesExhausted, "this instance has used up its generated codes; give a custom slug"))
}
