//! The rows of runs, their summaries and their segments.

use std::ops::RangeInclusive;

use brevi_sql::{Sql, values};

use super::NewRun;
use super::writer::Segment;
use crate::ids::WorkspaceId;
use crate::{Result, Time};

/// The `job_id` of runs that have been replaced. No job has it.
const RETIRED: i64 = 0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::clicks) enum Stage {
    /// Its day may have other runs to merge it with.
    Fresh = 0,
    Merged = 1,
    /// It has only daily totals.
    Reduced = 2,
}

#[derive(Clone, Copy)]
pub(in crate::clicks) struct Listed {
    pub id: i64,
    pub day: u32,
    pub records: i64,
    pub made_at: Time,
}

/// The runs that count, in order of day.
pub(in crate::clicks) fn list(
    sql: &Sql,
    workspace: WorkspaceId,
    days: RangeInclusive<u32>,
) -> Result<Vec<Listed>> {
    Ok(sql.all(
        "SELECT id, day, records, made_at FROM click_runs
         WHERE workspace_id = $1 AND day BETWEEN $2 AND $3 AND job_id IS NULL ORDER BY day",
        &values![workspace, i64::from(*days.start()), i64::from(*days.end())],
        |row| {
            Ok(Listed {
                id: row.get(0)?,
                day: row.get::<i64>(1)? as u32,
                records: row.get(2)?,
                made_at: row.get(3)?,
            })
        },
    )?)
}

/// Some of the days before `day` that have a run at `stage`, after `from` in order of day and workspace.
pub(in crate::clicks) fn days_at(
    sql: &Sql,
    stage: Stage,
    from: (u32, WorkspaceId),
    before: u32,
) -> Result<Vec<(u32, WorkspaceId)>> {
    Ok(sql.all(
        "SELECT DISTINCT day, workspace_id FROM click_runs WHERE job_id IS NULL AND stage = $1
         AND day >= $2 AND day < $4 AND (day, workspace_id) > ($2, $3) ORDER BY day, workspace_id LIMIT 1000",
        &values![stage as i64, i64::from(from.0), from.1, i64::from(before)],
        |row| Ok((row.get::<i64>(0)? as u32, row.get(1)?)),
    )?)
}

/// Stores runs under their ids. With a job, they do not count yet.
pub(in crate::clicks) fn insert(
    sql: &Sql,
    runs: &[(i64, NewRun)],
    stage: Stage,
    job: Option<i64>,
    now: Time,
) -> Result<()> {
    let rows = runs.iter().map(|(id, run)| {
        values![*id, run.workspace, i64::from(run.day), run.records as i64, stage as i64, now, job]
    });
    sql.insert("click_runs (id, workspace_id, day, records, stage, made_at, job_id)", &Vec::from_iter(rows))?;
    let summaries = runs.iter().map(|(id, run)| values![*id, &run.names[..], &run.totals[..]]);
    sql.insert("click_summaries (run_id, names, totals)", &Vec::from_iter(summaries))?;
    insert_segments(sql, runs.iter().flat_map(|(id, run)| run.segments.iter().map(|segment| (*id, segment))))
}

pub(in crate::clicks) fn with_ids(runs: Vec<NewRun>) -> Vec<(i64, NewRun)> {
    runs.into_iter().map(|run| (rand::random(), run)).collect()
}

/// Lists a run whose segments are still being written, so that they are found if its job is lost.
pub(super) fn begin(sql: &Sql, id: i64, workspace: WorkspaceId, day: u32, job: i64) -> Result<()> {
    let row = values![id, workspace, i64::from(day), 0, Stage::Fresh as i64, 0, job];
    Ok(sql.insert("click_runs (id, workspace_id, day, records, stage, made_at, job_id)", &[row])?)
}

pub(super) fn insert_segments<'a>(
    sql: &Sql,
    segments: impl Iterator<Item = (i64, &'a Segment)>,
) -> Result<()> {
    let rows = segments.map(|(run, Segment { first_link, end, totals, clicks })| {
        values![run, end.0, end.1, end.2, *first_link, totals.as_deref(), &clicks[..]]
    });
    let table = "click_segments (run_id, last_link_id, last_visitor, number, first_link_id, totals, clicks)";
    Ok(sql.insert(table, &Vec::from_iter(rows))?)
}

/// Puts the run that [`begin`] listed in the place of `old`.
pub(super) fn replace(sql: &Sql, old: &[i64], new: (i64, NewRun), stage: Stage, now: Time) -> Result<()> {
    let retired: Vec<_> = old.iter().map(|&id| values![id, RETIRED]).collect();
    sql.execute_each("UPDATE click_runs SET job_id = $2 WHERE id = $1", &retired)?;
    sql.execute("DELETE FROM click_runs WHERE id = $1", &values![new.0])?;
    if new.1.records > 0 { insert(sql, &[new], stage, None, now) } else { Ok(()) }
}

pub(in crate::clicks) fn mark_merged(sql: &Sql, run: i64) -> Result<()> {
    sql.execute(
        "UPDATE click_runs SET stage = $2 WHERE id = $1 AND stage < $2",
        &values![run, Stage::Merged as i64],
    )?;
    Ok(())
}

/// Some runs that were replaced, or whose job was lost.
pub(in crate::clicks) fn unwanted(sql: &Sql) -> Result<Vec<i64>> {
    let statement = "SELECT id FROM click_runs WHERE job_id IS NOT NULL AND job_id NOT IN (SELECT id FROM click_jobs) LIMIT 32";
    Ok(sql.all(statement, &[], |row| row.get(0))?)
}

/// Deletes as much of `runs` as is quick to delete.
pub(in crate::clicks) fn delete_some(sql: &Sql, runs: &[i64]) -> Result<()> {
    const SLICE: u64 = 64;
    let mut deleted = 0;
    for &run in runs {
        deleted += sql.execute(
            "DELETE FROM click_segments WHERE run_id = $1 AND (last_link_id, last_visitor, number) IN
             (SELECT last_link_id, last_visitor, number FROM click_segments WHERE run_id = $1 LIMIT $2)",
            &values![run, (SLICE - deleted) as i64],
        )?;
        if deleted == SLICE {
            break;
        }
        sql.execute("DELETE FROM click_summaries WHERE run_id = $1", &values![run])?;
        sql.execute("DELETE FROM click_runs WHERE id = $1", &values![run])?;
    }
    Ok(())
}
