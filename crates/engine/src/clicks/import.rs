//! Takes in clicks from elsewhere. They are first sorted into runs that do not count, and then merged
//! into each day, which is when those that are already there are told apart.

use std::collections::BTreeMap;

use super::format::{Batch, Names};
use super::runs::table::{self, Stage};
use super::runs::{Job, Piles, Plan, Rule};
use crate::ids::WorkspaceId;
use crate::{Engine, Error, Result};

pub(crate) struct Staging<'a> {
    engine: &'a Engine,
    workspace: WorkspaceId,
    job: Job,
    piles: Piles,
    /// The runs of each day.
    days: BTreeMap<u32, Vec<i64>>,
}

impl<'a> Staging<'a> {
    pub(crate) async fn start(engine: &'a Engine, workspace: WorkspaceId) -> Result<Self> {
        let now = engine.clock().now();
        let job = engine.store.click_writer.write(move |sql| Job::start(sql, workspace, None, now)).await?;
        let job = job.ok_or_else(|| Error::unavailable("the import could not start"))?;
        Ok(Self { engine, workspace, job, piles: Piles::default(), days: BTreeMap::new() })
    }

    /// This sorts on the calling thread, which must be free to block.
    pub(crate) async fn add(&mut self, batch: Batch) -> Result<()> {
        self.piles.add(&Names::parse(&batch.dictionary.encode())?, batch.clicks)?;
        self.store_runs().await
    }

    /// Keeps no more than `clicks` in memory, at the price of more runs to merge.
    pub(crate) fn hold_at_most(&mut self, clicks: usize) -> Result<()> {
        if self.piles.held() > clicks {
            self.piles.seal_all()?;
        }
        Ok(())
    }

    async fn store_runs(&mut self) -> Result<()> {
        let (runs, job) = (table::with_ids(std::mem::take(&mut self.piles.runs)), self.job);
        self.piles.changes = Default::default();
        runs.iter().for_each(|(id, run)| self.days.entry(run.day).or_default().push(*id));
        self.engine
            .write_for(job, move |sql, now| table::insert(sql, &runs, Stage::Fresh, Some(job.id), now))
            .await
    }

    /// Makes the clicks count, a day at a time. Returns how many were new.
    pub(crate) async fn commit(&mut self) -> Result<u64> {
        self.piles.seal_all()?;
        self.store_runs().await?;
        // The file may be an export that holds clicks which are still in the journal.
        self.engine.fold_journal().await?;
        let (workspace, mut added) = (self.workspace, 0);
        for (day, imported) in std::mem::take(&mut self.days) {
            self.engine.write_for(self.job, |_, _| Ok(())).await?;
            added += self
                .engine
                .rewrite_in_turn(&Plan { workspace, day, rule: Rule::Keep, choose: |_| {}, imported })
                .await?;
            self.engine.delete_unwanted_runs().await?;
        }
        Ok(added)
    }

    /// Drops whatever was not committed.
    pub(crate) async fn end(self) -> Result<()> {
        let job = self.job;
        self.engine.store.click_writer.write(move |sql| job.end(sql)).await?;
        self.engine.delete_unwanted_runs().await
    }
}
