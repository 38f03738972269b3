//! Replaces runs of one day with one run. Merging, importing, erasing and reducing are all this.
//!
//! It reads and writes in slices, so that the journal is never held up, and the new run takes the
//! place of the old ones in the last transaction.

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::Sql;
use foldhash::HashMap;

use super::rules::{DailyTotals, Newcomers};
use super::table::{self, Listed, Stage};
use super::writer::RunWriter;
use super::{Job, Rule, Run};
use crate::clicks::counts::Changes;
use crate::clicks::format::{Columns, Dictionary, MAX_VALUES, Names, Renumbering};
use crate::clicks::{Click, Dimension, Links, Merge, OTHER, UNKNOWN};
use crate::ids::WorkspaceId;
use crate::{Engine, Result};

const CLICKS_A_SLICE: usize = 128 * 1024;

pub(in crate::clicks) struct Plan {
    pub workspace: WorkspaceId,
    pub day: u32,
    pub rule: Rule,
    /// Narrows the day's runs to the ones to rewrite.
    pub choose: fn(&mut Vec<Listed>),
    /// Runs of an import, which do not count yet.
    pub imported: Vec<i64>,
}

struct Input {
    run: Run,
    names: Arc<Names>,
    renumbering: Renumbering,
    is_imported: bool,
}

struct Rewrite {
    rule: Rule,
    inputs: Vec<Input>,
    merge: Merge<(Click, bool)>,
    dictionary: Dictionary,
    writer: RunWriter,
    newcomers: Newcomers,
    totals: DailyTotals,
    changes: Changes,
}

impl Rewrite {
    fn new(sql: &Sql, rule: Rule, stored: &[i64], imported: &[i64]) -> Result<Box<Self>> {
        let input = |id: &i64| {
            let mut run = Run::stored(*id, None);
            let names = run.names(sql)?;
            Ok(Input {
                renumbering: Renumbering::new(&names),
                run,
                names,
                is_imported: imported.contains(id),
            })
        };
        let inputs = stored.iter().chain(imported).map(input).collect::<Result<Vec<_>>>()?;
        let dictionary =
            if matches!(rule, Rule::Reduce) { Dictionary::default() } else { commonest_first(sql, &inputs)? };
        let (writer, newcomers, totals, changes) = Default::default();
        Ok(Box::new(Self {
            rule,
            merge: Merge::new(inputs.len()),
            inputs,
            dictionary,
            writer,
            newcomers,
            totals,
            changes,
        }))
    }

    /// Rewrites a slice, and says whether it was the last.
    fn advance(&mut self, sql: &Sql) -> Result<bool> {
        let Self { rule, inputs, merge, dictionary, writer, newcomers, totals, changes } = self;
        let (has_import, mut done) = (inputs.iter().any(|input| input.is_imported), 0);
        while done < CLICKS_A_SLICE {
            let read = |index: usize| {
                let Input { run, names, renumbering, is_imported } = &mut inputs[index];
                let Some(packed) = run.next_clicks(sql, &Links::All)? else { return Ok(None) };
                let columns = Columns::parse(&packed)?;
                let mut clicks = columns.to_vec(&columns.all_rows());
                rule.thin(&mut clicks, changes);
                renumbering.apply(&mut clicks, names, dictionary);
                Ok(Some(clicks.into_iter().map(|click| (click, *is_imported)).collect()))
            };
            let Some(clicks) = merge.next(|(click, _)| click.key(), read)? else {
                newcomers.flush(writer, changes)?;
                totals.flush(writer)?;
                return Ok(true);
            };
            done += clicks.len();
            for (click, is_imported) in clicks {
                match rule {
                    Rule::Reduce => totals.push(click, writer)?,
                    _ if has_import => newcomers.push(click, is_imported, writer, changes)?,
                    _ => writer.push(click)?,
                }
            }
        }
        Ok(false)
    }
}

/// A dictionary in which, where not all values fit, it is the rarest that become `other`.
fn commonest_first(sql: &Sql, inputs: &[Input]) -> Result<Dictionary> {
    let mut dictionary = Dictionary::default();
    for dimension in Dimension::ALL {
        if inputs.iter().map(|input| input.names.count(dimension)).sum::<usize>() <= MAX_VALUES {
            continue;
        }
        let mut clicks = HashMap::<&str, u64>::default();
        for input in inputs {
            for &(number, count) in
                input.run.totals(sql)?.values.get(dimension as usize).into_iter().flatten()
            {
                *clicks.entry(input.names.get(dimension, number)).or_default() += count;
            }
        }
        let mut values: Vec<_> =
            clicks.into_iter().filter(|(value, _)| ![UNKNOWN, OTHER].contains(value)).collect();
        if values.len() > MAX_VALUES / 2 {
            values.sort_unstable_by_key(|&(value, clicks)| (std::cmp::Reverse(clicks), value));
            values.iter().take(MAX_VALUES).for_each(|(value, _)| _ = dictionary.number(dimension, value));
        }
    }
    Ok(dictionary)
}

impl Engine {
    /// Carries out `plan` once no other job has its day. Returns how many clicks it added.
    pub(in crate::clicks) async fn rewrite_in_turn(&self, plan: &Plan) -> Result<u64> {
        loop {
            match self.rewrite(plan).await? {
                Some(added) => return Ok(added),
                None => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        }
    }

    /// `None` if another job has the day.
    pub(in crate::clicks) async fn rewrite(&self, plan: &Plan) -> Result<Option<u64>> {
        let (&Plan { workspace, day, .. }, id, now) = (plan, rand::random(), self.clock().now());
        let claim = move |sql: &Sql| {
            let Some(job) = Job::start(sql, workspace, Some(day), now)? else { return Ok(None) };
            table::begin(sql, id, workspace, day, job.id)?;
            Result::<_>::Ok(Some((job, table::list(sql, workspace, day..=day)?)))
        };
        let Some((job, runs)) = self.store.click_writer.write(claim).await? else { return Ok(None) };
        let outcome = self.stopping.run_until_cancelled(self.write_run(plan, job, id, runs)).await;
        let outcome = outcome.unwrap_or_else(|| Err(crate::Error::unavailable("the server is stopping")));
        if outcome.is_err() {
            let _ = self.store.click_writer.write(move |sql| job.end(sql)).await;
        }
        outcome.map(Some)
    }

    async fn write_run(&self, plan: &Plan, job: Job, id: i64, mut runs: Vec<Listed>) -> Result<u64> {
        let (&Plan { workspace, day, choose, .. }, rule, all) = (plan, plan.rule.clone(), runs.len());
        choose(&mut runs);
        let stage = match rule {
            Rule::Reduce => Stage::Reduced,
            _ if runs.len() == all => Stage::Merged,
            _ => Stage::Fresh,
        };
        let (stored, imported) = (Vec::from_iter(runs.iter().map(|run| run.id)), plan.imported.clone());
        let old = [&stored[..], &imported].concat();
        let mut rewrite =
            self.store.click_upkeep.read(move |sql| Rewrite::new(sql, rule, &stored, &imported)).await?;
        loop {
            let is_done;
            (is_done, rewrite) = self
                .store
                .click_upkeep
                .read(move |sql| rewrite.advance(sql).map(|is_done| (is_done, rewrite)))
                .await?;
            if is_done {
                break;
            }
            let segments = std::mem::take(&mut rewrite.writer.segments);
            self.write_for(job, move |sql, _| {
                table::insert_segments(sql, segments.iter().map(|segment| (id, segment)))
            })
            .await?;
        }
        let added = rewrite.changes.added;
        let publish = move |sql: &Sql, now| {
            table::replace(
                sql,
                &old,
                (id, rewrite.writer.finish(workspace, day, &rewrite.dictionary)?),
                stage,
                now,
            )?;
            rewrite.changes.apply(sql)?;
            job.end(sql)
        };
        self.write_for(job, publish).await.map(|()| added)
    }
}
