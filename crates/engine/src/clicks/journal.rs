//! The journal: one row for each batch of clicks, stored once however often it is delivered.

use std::sync::Arc;

use brevi_sql::{Sql, values};
use serde::{Deserialize, Serialize};

use super::ReadCache;
use crate::error::damaged;
use crate::{Result, Time, erasure};

/// A batch on its way to the journal, also as a message and in the spool.
#[derive(Serialize, Deserialize)]
pub(super) struct Delivery {
    /// Random for each start of a process.
    pub source: i64,
    /// Counts that source's batches.
    pub number: i64,
    pub clicks: u64,
    pub made_at: Time,
    #[serde(with = "serde_bytes")]
    pub batch: Vec<u8>,
}

/// What the journal says of a batch.
pub(super) struct Entry {
    pub position: i64,
    pub clicks: i64,
    pub written_at: Time,
    /// Its source and number.
    pub name: (i64, i64),
}

/// Returns how many clicks were new.
pub(super) fn append(sql: &Sql, delivery: &Delivery, now: Time) -> Result<u64> {
    let Delivery { source, number, clicks, made_at, batch } = delivery;
    if take_receipt(sql, *source, *number)? {
        sql.insert(
            "click_journal (position, source, number, clicks, written_at, batch)",
            &[values![last_position(sql)? + 1, *source, *number, *clicks as i64, now, &batch[..]]],
        )?;
        return erasure::note_if_late(sql, *made_at, now).map(|()| *clicks);
    }
    Ok(0)
}

/// Notes that a batch has arrived, and says whether it is the first time. Batches with no
/// gap between them share one row, so the receipts can be kept for ever.
fn take_receipt(sql: &Sql, source: i64, number: i64) -> Result<bool> {
    let range_before: Option<(i64, i64)> = sql.optional(
        "SELECT first_number, last_number FROM click_receipts WHERE source = $1 AND first_number <= $2
         ORDER BY first_number DESC LIMIT 1",
        &values![source, number],
        |row| Ok((row.get(0)?, row.get(1)?)),
    )?;
    let first = match range_before {
        Some((_, last)) if number <= last => return Ok(false),
        Some((first, last)) if number == last + 1 => first,
        _ => number,
    };
    let range_after =
        "DELETE FROM click_receipts WHERE source = $1 AND first_number = $2 RETURNING last_number";
    let last = sql.value(range_after, &values![source, number + 1])?.unwrap_or(number);
    sql.execute(
        "INSERT INTO click_receipts (source, first_number, last_number) VALUES ($1, $2, $3)
         ON CONFLICT (source, first_number) DO UPDATE SET last_number = $3",
        &values![source, first, last],
    )?;
    Ok(true)
}

/// The position through which the journal has been folded.
pub(super) fn folded(sql: &Sql) -> Result<i64> {
    Ok(sql.value("SELECT done FROM click_fold", &[])?.ok_or_else(|| damaged("click_fold has no row"))?)
}

/// Folded rows leave by their age, which follows each node's own clock, so the last can go before others.
pub(super) fn last_position(sql: &Sql) -> Result<i64> {
    let statement = "SELECT max(position) FROM (SELECT max(position) AS position FROM click_journal
        UNION ALL SELECT done FROM click_fold) AS ends";
    Ok(sql.value(statement, &[])?.unwrap_or(0))
}

/// Up to `limit` entries after `position`, in order.
pub(super) fn entries(sql: &Sql, position: i64, limit: i64) -> Result<Vec<Entry>> {
    Ok(sql.all(
        "SELECT position, clicks, written_at, source, number FROM click_journal WHERE position > $1
         ORDER BY position LIMIT $2",
        &values![position, limit],
        |row| {
            Ok(Entry {
                position: row.get(0)?,
                clicks: row.get(1)?,
                written_at: row.get(2)?,
                name: (row.get(3)?, row.get(4)?),
            })
        },
    )?)
}

impl Entry {
    pub(super) fn batch(&self, sql: &Sql) -> Result<Vec<u8>> {
        let batch =
            sql.value("SELECT batch FROM click_journal WHERE position = $1", &values![self.position])?;
        Ok(batch.ok_or_else(|| damaged("a batch left the journal within a snapshot"))?)
    }
}

impl ReadCache {
    /// Hands over each batch of `stretch`, which leaves out its start, and returns the position of the last.
    pub(super) fn for_each_batch(
        &self,
        sql: &Sql,
        (position, end): (i64, i64),
        mut each: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<i64> {
        let entries = entries(sql, position, end - position)?;
        for entry in &entries {
            let read = || entry.batch(sql).map(Arc::new).map(|batch| (batch.clone(), batch.len()));
            each(&self.batches.get(entry.name, read)?)?;
        }
        Ok(entries.last().map_or(position, |entry| entry.position))
    }
}
