//! Folds the journal into runs and counts, in the transaction that marks it as folded.
//!
//! Workers claim stretches one after another, sort them side by side, and commit them in order. A claim
//! only saves work: a stretch commits if the fold stands just before it, whoever has claimed what.

use std::sync::Arc;
use std::time::{Duration, Instant};

use brevi_sql::{Sql, values};

use super::format::{Batch, Names};
use super::journal;
use super::runs::Piles;
use super::runs::table::{self, Stage};
use crate::{Engine, Result, Time};

/// A fold starts when this many clicks are waiting, or the oldest has waited this long.
const FOLD_AT_CLICKS: i64 = 250_000;
const FOLD_AT_AGE: Duration = Duration::from_secs(10);
/// How long a batch stays at least, for live streams to read.
const KEEP_FOLDED: Duration = Duration::from_secs(3);
const KEEP_FOR_WEBHOOKS: Duration = Duration::from_secs(3600);
/// If the fold stands still for this long, all claims lapse.
const CLAIM_PATIENCE: Duration = Duration::from_secs(10);

/// The journal's positions after the first, through the second.
type Stretch = (i64, i64);

impl Engine {
    pub(crate) async fn fold_clicks_if_due(self: Arc<Self>) -> Result<()> {
        while let Some(stretch) = self.claim_stretch().await? {
            self.fold(stretch).await?;
        }
        let (now, awaited) = (self.clock().now(), self.clicks_awaited_after().await?.unwrap_or(i64::MAX));
        let stale = "FROM click_journal WHERE position <= (SELECT done FROM click_fold)
            AND written_at < $1 AND (position <= $2 OR written_at < $3)";
        let cutoff = move || values![now.minus(KEEP_FOLDED), awaited, now.minus(KEEP_FOR_WEBHOOKS)];
        let find = move |sql: &Sql| sql.value::<i64>(&format!("SELECT position {stale} LIMIT 1"), &cutoff());
        if self.store.click_upkeep.read(find).await?.is_some() {
            self.store
                .click_writer
                .write(move |sql| sql.execute(&format!("DELETE {stale}"), &cutoff()))
                .await?;
        }
        Ok(())
    }

    /// Folds all that is in the journal now, with no regard for claims.
    pub(super) async fn fold_journal(&self) -> Result<()> {
        let goal = self.store.click_upkeep.read(journal::last_position).await?;
        let next = |sql: &Sql| sql.snapshot(|| due_after(sql, journal::folded(sql)?, Time(i64::MAX)));
        while let Some(stretch) = self.store.click_upkeep.read(next).await?.filter(|stretch| stretch.0 < goal)
        {
            self.fold(stretch).await?;
        }
        Ok(())
    }

    pub(super) async fn claim_stretch(&self) -> Result<Option<Stretch>> {
        let now = self.clock().now();
        let unclaimed = move |sql: &Sql| {
            let start = "SELECT CASE WHEN claimed > done AND claims_end_at > $1 THEN claimed ELSE done END FROM click_fold";
            due_after(sql, sql.value(start, &values![now])?.unwrap_or(0), now.minus(FOLD_AT_AGE))
        };
        if self.store.click_upkeep.read(unclaimed).await?.is_none() {
            return Ok(None);
        }
        let claim = move |sql: &Sql| {
            let Some((after, through)) = unclaimed(sql)? else { return Ok(None) };
            sql.execute(
                "UPDATE click_fold SET claimed = $2, claims_end_at = CASE WHEN done = $1 THEN $3 ELSE claims_end_at END",
                &values![after, through, now.plus(CLAIM_PATIENCE)],
            )?;
            Ok(Some((after, through)))
        };
        self.store.click_writer.write(claim).await
    }

    pub(super) async fn fold(&self, stretch @ (after, through): Stretch) -> Result<()> {
        let piles = self.store.click_upkeep.read(move |sql| sql.snapshot(|| sort(sql, stretch))).await?;
        let waiting = move |sql: &Sql| {
            sql.value::<i64>(
                "SELECT id FROM click_fold WHERE done < $1 AND claimed >= $2",
                &values![after, through],
            )
        };
        let start = Instant::now();
        while self.store.click_upkeep.read(waiting).await?.is_some() && start.elapsed() < CLAIM_PATIENCE {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        let now = self.clock().now();
        let store = move |sql: &Sql| {
            // The last batch is named, since a database that was rewound has others at these positions.
            let advance = "UPDATE click_fold SET done = $2, claims_end_at = $3 WHERE done = $1
                AND EXISTS (SELECT 1 FROM click_journal WHERE position = $2 AND source = $4 AND number = $5)";
            if let Some((piles, (source, number))) = piles
                && sql.execute(advance, &values![after, through, now.plus(CLAIM_PATIENCE), source, number])?
                    == 1
            {
                table::insert(sql, &table::with_ids(piles.runs), Stage::Fresh, None, now)?;
                piles.changes.apply(sql)?;
            } else {
                // The stretches that were claimed after this one can no longer follow on.
                sql.execute("UPDATE click_fold SET claimed = done WHERE done < $1", &values![through])?;
            }
            Ok(())
        };
        self.store.click_writer.write(store).await
    }
}

/// The stretch after `position`, if there is enough to fold or a batch from before `overdue`.
fn due_after(sql: &Sql, position: i64, overdue: Time) -> Result<Option<Stretch>> {
    let (mut entries, mut clicks) = (journal::entries(sql, position, 10_000)?, 0);
    entries.retain(|entry| {
        let fits = clicks < FOLD_AT_CLICKS;
        clicks += entry.clicks;
        fits
    });
    let is_due = clicks >= FOLD_AT_CLICKS || entries.iter().any(|entry| entry.written_at <= overdue);
    Ok(entries.last().filter(|_| is_due).map(|last| (position, last.position)))
}

/// The runs of a stretch and the name of its last batch, unless another process has folded some of it.
fn sort(sql: &Sql, (after, through): Stretch) -> Result<Option<(Piles, (i64, i64))>> {
    let (entries, mut piles) = (journal::entries(sql, after, through - after)?, Piles::default());
    let (Some(last), true) = (entries.last(), journal::folded(sql)? <= after) else { return Ok(None) };
    for entry in &entries {
        let batch = entry.batch(sql)?;
        let (names, columns) = Batch::parse(&batch)?;
        piles.add(&Names::parse(names)?, columns.to_vec(&columns.all_rows()))?;
    }
    piles.seal_all()?;
    Ok(Some((piles, last.name)))
}
