//! Which process runs the periodic jobs: the only one on SQLite, and the holder of a lease on PostgreSQL.

use std::sync::Arc;
use std::time::{Duration, Instant};

use brevi_sql::{Sql, values};
use parking_lot::Mutex;

use crate::{Engine, Result, Storage, Time};

/// A leader that dies holds the periodic jobs up for this long. It renews its lease four times as often.
const LEASE: Duration = Duration::from_secs(8);

/// This process's claim to run the periodic jobs. Each job is also safe if two run it for a moment.
pub(crate) struct Lead {
    holder: i64,
    until: Mutex<Option<Instant>>,
}

impl Default for Lead {
    fn default() -> Self {
        Self { holder: rand::random(), until: Mutex::default() }
    }
}

impl Engine {
    pub(crate) fn start_leading(self: &Arc<Self>) {
        match self.config.storage {
            Storage::Folder(_) => {
                *self.lead.until.lock() = Instant::now().checked_add(Duration::from_secs(u32::MAX.into()))
            }
            Storage::Postgres(_) => self.repeat("leading the upkeep", LEASE / 4, Self::seek_lead),
        }
    }

    /// Whether the periodic jobs are this process's to run.
    pub fn leads(&self) -> bool {
        self.lead.until.lock().is_some_and(|until| Instant::now() < until)
    }

    async fn seek_lead(self: Arc<Self>) -> Result<()> {
        const FREE: &str = "WHERE holder = $1 OR expires_at <= $2";
        let (holder, asked, now) = (self.lead.holder, Instant::now(), self.clock().now());
        let look = move |_: &Self, sql: &Sql| {
            Ok(sql.value::<i64>(&format!("SELECT id FROM upkeep_lease {FREE}"), &values![holder, now])?)
        };
        let claim = move |_: &Self, sql: &Sql| {
            let statement = format!("UPDATE upkeep_lease SET holder = $1, expires_at = $3 {FREE}");
            Ok(sql.execute(&statement, &values![holder, now, now.plus(LEASE)])?)
        };
        let leads = self.read(look).await?.is_some() && self.write(claim).await? == 1;
        *self.lead.until.lock() = leads.then(|| asked + LEASE);
        Ok(())
    }

    /// Lets another process take over at once.
    pub(crate) async fn give_up_lead(&self) {
        let holder = self.lead.holder;
        if matches!(self.config.storage, Storage::Postgres(_)) && self.leads() {
            let end = move |sql: &Sql| {
                sql.execute(
                    "UPDATE upkeep_lease SET expires_at = $2 WHERE holder = $1",
                    &values![holder, Time(0)],
                )
            };
            let _ = self.promptly(self.store.writer.write(end)).await;
        }
    }
}
