//! Folds the journal into each link's totals.
//!
//! A fold covers many clicks, since a prompt one over many links would be a row for each click.
//! It commits in slices of links, so that the journal is never held up, and any process can carry
//! on with one that another left unfinished.

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::{Sql, values};

use super::tally::{Sum, Tally};
use crate::ids::LinkId;
use crate::{Engine, Result, Time};

/// A fold starts when this many clicks are waiting, or the oldest has waited this long.
const FOLD_AT_CLICKS: i64 = 2_000_000;
const FOLD_AT_AGE: Duration = Duration::from_secs(30);
const LINKS_A_SLICE: usize = 5000;

/// Links from `next_link` on are folded through journal position `done`, and the ones before it
/// through `goal`. Between folds the two positions are equal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Progress {
    pub done: i64,
    pub goal: i64,
    pub next_link: LinkId,
}

impl Progress {
    pub(super) fn read(sql: &Sql) -> Result<Self> {
        let row = sql.optional("SELECT done, goal, next_link_id FROM click_fold", &[], |row| {
            Ok(Self { done: row.get(0)?, goal: row.get(1)?, next_link: row.get(2)? })
        })?;
        Ok(row.ok_or_else(|| crate::error::damaged("click_fold has no row"))?)
    }

    /// Moves on to `next`, unless another process has moved on first.
    fn advance(self, sql: &Sql, next: Self) -> Result<bool> {
        let changed = sql.execute(
            "UPDATE click_fold SET done = $1, goal = $2, next_link_id = $3 WHERE done = $4 AND goal = $5 AND next_link_id = $6",
            &values![next.done, next.goal, next.next_link, self.done, self.goal, self.next_link],
        )?;
        Ok(changed == 1)
    }

    /// The position that a fold should run to, if one is under way or due.
    fn due(self, sql: &Sql, now: Time) -> Result<Option<i64>> {
        if self.goal > self.done {
            return Ok(Some(self.goal));
        }
        let (mut goal, mut clicks, mut is_old) = (self.done, 0, false);
        let waiting = "SELECT position, clicks, written_at FROM click_journal WHERE position > $1 ORDER BY position LIMIT 10000";
        sql.for_each(waiting, &values![self.done], |row| {
            if clicks < FOLD_AT_CLICKS {
                (goal, clicks) = (row.get(0)?, clicks + row.get::<i64>(1)?);
                is_old |= row.get::<Time>(2)? <= now.minus(FOLD_AT_AGE);
            }
            Ok(())
        })?;
        Ok((is_old || clicks >= FOLD_AT_CLICKS).then_some(goal))
    }
}

impl Engine {
    pub(crate) async fn fold_clicks_if_due(self: Arc<Self>) -> Result<()> {
        let now = self.clock().now();
        let Some((mut progress, goal, sums)) =
            self.store.click_readers.read(move |sql| plan(sql, now)).await?
        else {
            return Ok(());
        };
        let mut rest = &sums[..];
        loop {
            let slice = rest.split_off(..rest.len().min(LINKS_A_SLICE)).unwrap_or_default().to_vec();
            let next = match rest.first() {
                Some(&(next_link, _)) => Progress { done: progress.done, goal, next_link },
                None => Progress { done: goal, goal, next_link: LinkId(0) },
            };
            let stored = self
                .store
                .click_writer
                .write(move |sql| {
                    Result::<_>::Ok(progress.advance(sql, next)? && add_totals(sql, &slice).map(|()| true)?)
                })
                .await?;
            if !stored || rest.is_empty() {
                return Ok(());
            }
            progress = next;
        }
    }
}

type Sums = Vec<(LinkId, Sum)>;

/// Where the fold stands, where it should run to, and what is left to add, in link order.
fn plan(sql: &Sql, now: Time) -> Result<Option<(Progress, i64, Sums)>> {
    let progress = Progress::read(sql)?;
    let Some(goal) = progress.due(sql, now)? else { return Ok(None) };
    let mut tally = Tally::default();
    tally.add_journal(sql, progress.done, goal)?;
    let mut sums: Sums = tally.0.into_iter().filter(|(link, _)| *link >= progress.next_link).collect();
    sums.sort_unstable_by_key(|(link, _)| *link);
    Ok(Some((progress, goal, sums)))
}

fn add_totals(sql: &Sql, sums: &[(LinkId, Sum)]) -> Result<()> {
    let rows: Vec<_> = sums
        .iter()
        .map(|(link, sum)| {
            values![*link, sum.workspace, i64::from(sum.clicks), Time::from_seconds(sum.last_second.into())]
        })
        .collect();
    Ok(sql.execute_each(
        "INSERT INTO link_clicks (link_id, workspace_id, clicks, last_click_at) VALUES ($1, $2, $3, $4)
         ON CONFLICT (link_id) DO UPDATE SET clicks = link_clicks.clicks + $3,
         last_click_at = CASE WHEN link_clicks.last_click_at > $4 THEN link_clicks.last_click_at ELSE $4 END",
        &rows,
    )?)
}
