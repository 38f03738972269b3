//! Decides when runs are merged and reduced, and deletes the ones that were replaced.

use std::sync::Arc;
use std::time::Duration;

use jiff::ToSpan;
use jiff::tz::TimeZone;

use super::DAY;
use super::runs::table::{self, Listed, Stage};
use super::runs::{Job, Plan, Rule};
use crate::ids::WorkspaceId;
use crate::{Engine, Result, Time};

/// Runs are merged when this many are of a size, so a click is rewritten only a few times a day.
const FAN_IN: usize = 16;

/// The smallest runs that are of a size, if there are enough of them.
fn of_a_size(runs: &mut Vec<Listed>) {
    let size = |run: &Listed| run.records.max(1).ilog(FAN_IN as i64);
    runs.sort_by_key(|run| run.records);
    let alike = runs.chunk_by(|a, b| size(a) == size(b)).find(|alike| alike.len() >= FAN_IN);
    *runs = alike.unwrap_or_default().iter().take(2 * FAN_IN).copied().collect();
}

/// Whether a day is quiet enough to be made one run, whose totals spare queries a scan.
fn is_quiet(runs: &[Listed], is_over: bool, now: Time) -> bool {
    let records: i64 = runs.iter().map(|run| run.records).sum();
    // The larger today is, the longer it waits, so that a trickle cannot keep rewriting it.
    let wait = Duration::from_secs(if is_over { 2 } else { (records as u64 / 100_000).max(12) });
    runs.iter().all(|run| run.made_at <= now.minus(wait))
}

impl Engine {
    pub(crate) async fn tidy_runs(self: Arc<Self>) -> Result<()> {
        let now = self.clock().now();
        let first_kept = self.first_day_in_detail(now);
        for stage in [Stage::Fresh, Stage::Merged] {
            let (mut from, before) =
                ((0, WorkspaceId(0)), if stage == Stage::Fresh { u32::MAX } else { first_kept });
            while let days =
                self.store.click_upkeep.read(move |sql| table::days_at(sql, stage, from, before)).await?
                && let Some(&last) = days.last()
            {
                for (day, workspace) in days {
                    self.tidy_day(workspace, day, day < first_kept, now).await?;
                }
                from = last;
            }
        }
        self.delete_unwanted_runs().await
    }

    fn first_day_in_detail(&self, now: Time) -> u32 {
        let start = |months: u32| {
            jiff::Timestamp::from(now)
                .to_zoned_datetime(TimeZone::UTC)
                .checked_sub(i64::from(months).months())
                .ok()
        };
        self.config
            .click_detail_months
            .and_then(start)
            .map_or(0, |start| Time::from(start.timestamp()).second() / DAY)
    }

    async fn tidy_day(&self, workspace: WorkspaceId, day: u32, is_old: bool, now: Time) -> Result<()> {
        let runs = self.store.click_upkeep.read(move |sql| table::list(sql, workspace, day..=day)).await?;
        let mut alike = runs.clone();
        of_a_size(&mut alike);
        let (rule, choose): (_, fn(&mut Vec<Listed>)) = match runs[..] {
            _ if !alike.is_empty() => (Rule::Keep, of_a_size),
            _ if is_old => (Rule::Reduce, |_| {}),
            [only] => {
                return self.store.click_writer.write(move |sql| table::mark_merged(sql, only.id)).await;
            }
            [_, ..] if is_quiet(&runs, day < now.second() / DAY, now) => (Rule::Keep, |_| {}),
            _ => return Ok(()),
        };
        self.rewrite(&Plan { workspace, day, rule, choose, imported: Vec::new() }).await?;
        self.delete_unwanted_runs().await
    }

    pub(super) async fn delete_unwanted_runs(&self) -> Result<()> {
        while let runs = self.store.click_upkeep.read(table::unwanted).await?
            && !runs.is_empty()
        {
            self.store.click_writer.write(move |sql| table::delete_some(sql, &runs)).await?;
        }
        Ok(())
    }

    pub(crate) async fn end_lost_jobs(self: Arc<Self>) -> Result<()> {
        let now = self.clock().now();
        self.store.click_writer.write(move |sql| Job::end_lost(sql, now)).await
    }
}
