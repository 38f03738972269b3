//! Leases blocks of numbers.
//!
//! Blocks are picked at random, not counted upward: a restore or a failover rewinds any counter,
//! and would issue codes again that are already in print.

use std::ops::Range;

use brevi_sql::{Sql, Value, values};
use foldhash::HashSet;
use parking_lot::Mutex;

use super::CodeFormat;
use crate::slugs::table::SlugKey;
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
pub(crate) struct Lease {
    block: Mutex<Option<Block>>,
    is_deferred: bool,
}

impl Lease {
    /// No custom slug may take a code of its blocks, since a link that is not stored yet may have it.
    pub(crate) fn for_deferred_links() -> Self {
        Self { is_deferred: true, ..Self::default() }
    }

    /// Takes `count` numbers, inside the write that will use them.
    pub(crate) fn take(&self, engine: &Engine, sql: &Sql, count: usize) -> Result<Vec<u64>> {
        let mut held = self.block.lock();
        let mut numbers = Vec::with_capacity(count);
        while numbers.len() < count {
            let mut block = held
                .take()
                .filter(|block| !block.unused.is_empty())
                .map_or_else(|| lease_block(engine, sql, self.is_deferred), Ok)?;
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
pub(crate) fn shape(format: &CodeFormat) -> (u64, u64) {
    let space = format.space.min(i64::MAX as u128) as u64;
    // Small enough that there are many blocks: a pick after a restore then rarely hits a lost one.
    let size = (space >> 26).clamp(4, 1 << 16);
    (space / size, size)
}

/// The keys of those `numbers` that are in a block for deferred links, and are not yet a slug on any domain.
pub(crate) fn set_aside(
    sql: &Sql,
    format: &CodeFormat,
    numbers: impl Iterator<Item = u64>,
) -> Result<HashSet<SlugKey>> {
    let (numbers, block_of) = (Vec::from_iter(numbers), |number: u64| (number / shape(format).1) as i64);
    let blocks = HashSet::from_iter(numbers.iter().map(|&number| block_of(number)));
    let statement = "SELECT block FROM code_blocks WHERE deferred = 1 AND block = ANY($1)";
    let deferred: Vec<i64> =
        sql.any(statement, &[], &Vec::from_iter(blocks.into_iter().map(Value::from)), |row| row.get(0))?;
    let mut keys = HashSet::default();
    for key in
        numbers.into_iter().filter(|&number| deferred.contains(&block_of(number))).map(SlugKey::of_number)
    {
        if sql
            .value::<i64>("SELECT link_id FROM slugs WHERE slug_key = $1 LIMIT 1", &values![&key])?
            .is_none()
        {
            keys.insert(key);
        }
    }
    Ok(keys)
}

fn lease_block(engine: &Engine, sql: &Sql, is_deferred: bool) -> Result<Block> {
    let (blocks, size) = shape(&engine.codes);
    for _ in 0..PICKS {
        let (index, lease) = (rand::random_range(0..blocks), rand::random());
        let taken = sql.execute(
            "INSERT INTO code_blocks (block, lease, node, used, leased_at, deferred) VALUES ($1, $2, $3, 0, $4, $5) ON CONFLICT DO NOTHING",
            &values![index as i64, lease, engine.config.node_name.as_str(), engine.clock().now(), is_deferred],
        )?;
        if taken == 1 {
            return Ok(Block { index: index as i64, lease, unused: index * size..(index + 1) * size });
        }
    }
    Err(Error::new(Code::CodesExhausted, "this instance has used up its generated codes; give a custom slug"))
}
