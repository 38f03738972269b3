//! The journal: one row for each batch of clicks, stored once however often it is delivered.

use brevi_sql::{Sql, values};

use super::batch::{self, Click};
use crate::{Result, Time};

pub(super) struct Batch {
    /// Random for each start of a process.
    pub source: i64,
    /// Counts that source's batches.
    pub number: i64,
    pub clicks: i64,
    pub records: Vec<u8>,
}

pub(super) fn append(sql: &Sql, batch: &Batch, now: Time) -> Result<()> {
    if take_receipt(sql, batch.source, batch.number)? {
        let position = last_position(sql)? + 1;
        sql.insert(
            "click_journal (position, clicks, written_at, batch)",
            &[values![position, batch.clicks, now, &batch.records[..]]],
        )?;
    }
    Ok(())
}

/// Notes that a batch has arrived, and says whether it is the first time. Batches that arrive in
/// order extend one row, so the receipts can be kept for ever.
fn take_receipt(sql: &Sql, source: i64, number: i64) -> Result<bool> {
    let run_before: Option<(i64, i64)> = sql.optional(
        "SELECT first_number, last_number FROM click_receipts WHERE source = $1 AND first_number <= $2
         ORDER BY first_number DESC LIMIT 1",
        &values![source, number],
        |row| Ok((row.get(0)?, row.get(1)?)),
    )?;
    let first = match run_before {
        Some((_, last)) if number <= last => return Ok(false),
        Some((first, last)) if number == last + 1 => first,
        _ => number,
    };
    sql.execute(
        "INSERT INTO click_receipts (source, first_number, last_number) VALUES ($1, $2, $3)
         ON CONFLICT (source, first_number) DO UPDATE SET last_number = $3",
        &values![source, first, number],
    )?;
    Ok(true)
}

pub(super) fn last_position(sql: &Sql) -> Result<i64> {
    Ok(sql.value("SELECT max(position) FROM click_journal", &[])?.unwrap_or(0))
}

/// Hands over the clicks of each batch after position `after`, up to and including `through`.
pub(super) fn read(sql: &Sql, after: i64, through: i64, mut each: impl FnMut(&[Click])) -> Result<()> {
    Ok(sql.for_each(
        "SELECT batch FROM click_journal WHERE position > $1 AND position <= $2",
        &values![after, through],
        |row| batch::decode(row.get(0)?).map(|clicks| each(&clicks)),
    )?)
}
