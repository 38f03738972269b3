//! Folds the journal into runs and counts, in the transaction that marks it as folded.

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::{Sql, values};

use super::format::{Batch, Names};
use super::journal;
use super::runs::Piles;
use super::runs::table::{self, Stage};
use crate::{Engine, Result, Time};

/// A fold starts when this many clicks are waiting, or the oldest has waited this long.
const FOLD_AT_CLICKS: i64 = 250_000;
const FOLD_AT_AGE: Duration = Duration::from_secs(10);
/// How long a folded batch stays, for live streams to read.
const KEEP_FOLDED: Duration = Duration::from_secs(3);

impl Engine {
    pub(crate) async fn fold_clicks_if_due(self: Arc<Self>) -> Result<()> {
        let now = self.clock().now();
        while self.fold(now.minus(FOLD_AT_AGE)).await? {}
        let stale = "FROM click_journal WHERE position <= (SELECT done FROM click_fold) AND written_at < $1";
        let cutoff = move || values![now.minus(KEEP_FOLDED)];
        let find = move |sql: &Sql| sql.value::<i64>(&format!("SELECT position {stale} LIMIT 1"), &cutoff());
        if self.store.click_upkeep.read(find).await?.is_some() {
            self.store
                .click_writer
                .write(move |sql| sql.execute(&format!("DELETE {stale}"), &cutoff()))
                .await?;
        }
        Ok(())
    }

    /// Folds all that is in the journal now.
    pub(super) async fn fold_journal(&self) -> Result<()> {
        let goal = self.store.click_upkeep.read(journal::last_position).await?;
        while self.store.click_upkeep.read(journal::folded).await? < goal && self.fold(Time(i64::MAX)).await?
        {
        }
        Ok(())
    }

    /// Folds once, if there is enough to fold or a batch from before `overdue`. Says whether there was.
    async fn fold(&self, overdue: Time) -> Result<bool> {
        let planned = self.store.click_upkeep.read(move |sql| sql.snapshot(|| plan(sql, overdue))).await?;
        let (Some((done, goal, piles)), now) = (planned, self.clock().now()) else { return Ok(false) };
        let store = move |sql: &Sql| {
            // Nothing is changed if another process has folded first.
            if sql.execute("UPDATE click_fold SET done = $2 WHERE done = $1", &values![done, goal])? == 1 {
                table::insert(sql, &table::with_ids(piles.runs), Stage::Fresh, None, now)?;
                piles.changes.apply(sql)?;
            }
            Ok(true)
        };
        self.store.click_writer.write(store).await
    }
}

/// Where the fold stands, where it should run to, and the runs of what lies between.
fn plan(sql: &Sql, overdue: Time) -> Result<Option<(i64, i64, Piles)>> {
    let (done, mut clicks) = (journal::folded(sql)?, 0);
    let mut entries = journal::entries(sql, done, 10_000)?;
    entries.retain(|entry| {
        let fits = clicks < FOLD_AT_CLICKS;
        clicks += entry.clicks;
        fits
    });
    let is_due = clicks >= FOLD_AT_CLICKS || entries.iter().any(|entry| entry.written_at <= overdue);
    let Some(last) = entries.last().filter(|_| is_due) else { return Ok(None) };
    let mut piles = Piles::default();
    for entry in &entries {
        let batch = entry.batch(sql)?;
        let (names, columns) = Batch::parse(&batch)?;
        piles.add(&Names::parse(names)?, columns.to_vec(&columns.all_rows()))?;
    }
    piles.seal_all()?;
    Ok(Some((done, last.position, piles)))
}
