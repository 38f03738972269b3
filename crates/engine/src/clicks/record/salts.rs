//! The secret of each UTC day, which visitors' hashes are made with.
//!
//! Every node offers its own and adopts the one that is stored, so all agree, also after a restart or
//! the loss of the table. Tomorrow's is settled ahead, so that midnight needs no store.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use brevi_sql::{Error, Sql, values};
use parking_lot::Mutex;

use crate::clicks::DAY;
use crate::error::damaged;
use crate::{Engine, Result};

/// How long after its day a salt is kept, for the clicks that are still in a buffer.
const GRACE: Duration = Duration::from_secs(5);

type ByDay = BTreeMap<u32, [u8; 16]>;

#[derive(Default)]
pub(super) struct Salts {
    by_day: Mutex<ByDay>,
    /// Whether a deleted one may still be in the database's files.
    lingers: AtomicBool,
}

impl Salts {
    pub(super) fn of(&self, day: u32) -> [u8; 16] {
        *self.by_day.lock().entry(day).or_insert_with(rand::random)
    }
}

fn stored(sql: &Sql) -> Result<ByDay, Error> {
    let read = |row: brevi_sql::Row<'_>| {
        Ok((row.get::<i64>(0)? as u32, row.get::<&[u8]>(1)?.try_into().map_err(damaged)?))
    };
    Ok(sql.all("SELECT day, salt FROM visitor_salts", &[], read)?.into_iter().collect())
}

impl Engine {
    pub(in crate::clicks) async fn share_salts(self: Arc<Self>) -> Result<()> {
        let (salts, now) = (&self.recorder.salts, self.clock().now());
        let (oldest, today) = (now.minus(GRACE).second() / DAY, now.second() / DAY);
        salts.by_day.lock().retain(|day, _| *day >= oldest);
        let mut shared = self.store.click_counts.read(stored).await?;
        let has_old = shared.keys().any(|day| *day < oldest);
        let adopt = |shared: &ByDay| salts.by_day.lock().extend(shared.range(oldest..));
        adopt(&shared);
        if has_old || !(shared.contains_key(&today) && shared.contains_key(&(today + 1))) {
            let ours = [today, today + 1].map(|day| (i64::from(day), salts.of(day)));
            let offer = move |sql: &Sql| {
                sql.execute("DELETE FROM visitor_salts WHERE day < $1", &values![i64::from(oldest)])?;
                let rows = ours.each_ref().map(|(day, salt)| values![*day, &salt[..]]);
                sql.execute_each(
                    "INSERT INTO visitor_salts (day, salt) VALUES ($1, $2) ON CONFLICT DO NOTHING",
                    &rows,
                )?;
                stored(sql)
            };
            shared = self.store.click_writer.write(offer).await?;
            adopt(&shared);
        }
        if salts.lingers.fetch_or(has_old, Relaxed) || has_old {
            salts.lingers.store(!self.store.click_writer.scrub(Some("visitor_salts")).await?, Relaxed);
        }
        Ok(())
    }
}
