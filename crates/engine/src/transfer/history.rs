//! Brings in the clicks of imported links: the source's log, and then what its totals have beyond that.
//!
//! That remainder is stored as steps, each up to a number and at a time, and every import offers all of a link's
//! steps again. The click store knows the ones that it has, so a crash or a fresher total adds no click twice.
//! A total and a log may also come from two files, in either order: each gets only the room that the other left.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::Arc;

use brevi_sql::{Sql, Value, values};
use foldhash::HashMap;
use tokio::runtime::Handle;

use super::click_row::{self, RowReader};
use super::link_row::Address;
use super::places::Places;
use super::sources::Source;
use crate::clicks::format::Batch;
use crate::clicks::{Click, Dimension, PERSON, Staging};
use crate::ids::LinkId;
use crate::links::alias_mark;
use crate::{Caller, Engine, Result, Time};

/// Few, since every slug's tally is in memory too.
const CLICKS_IN_MEMORY: usize = 100_000;

/// What is remembered of each slug of the file.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    /// Zero until its link is here.
    link: LinkId,
    total: u32,
    /// The second at which it was made, or zero.
    made: u32,
    digest: u32,
    slug_number: u8,
}

impl Tally {
    pub(super) fn new(content: impl Hash, total: u32, made_at: Option<Time>) -> Self {
        let digest = foldhash::fast::FixedState::default().hash_one(content) as u32;
        Self { link: LinkId(0), total, made: made_at.map_or(0, Time::second), digest, slug_number: 0 }
    }

    pub(super) fn repeats(&self, other: &Self) -> bool {
        self.digest == other.digest
    }

    fn has_total(&self) -> bool {
        self.link.0 != 0 && self.total > 0
    }

    pub(super) fn settle(&mut self, link: Option<(LinkId, usize)>) {
        (self.link, self.slug_number) = link.map_or((LinkId(0), 0), |(link, number)| (link, number as u8));
    }
}

#[derive(Default)]
pub(super) struct History {
    pub tallies: BTreeMap<u64, Tally>,
    keys: RandomState,
}

/// Clicks on their way to the store. A dry run has no staging.
struct Stream<'a> {
    staging: Option<Staging<'a>>,
    batch: Batch,
    count: u64,
}

impl Stream<'_> {
    fn push(&mut self, click: Click) -> Result<()> {
        self.count += u64::from(click.count);
        self.batch.clicks.push(click);
        if self.batch.is_full() { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        let batch = std::mem::take(&mut self.batch);
        let Some(staging) = &mut self.staging else { return Ok(()) };
        staging.hold_at_most(CLICKS_IN_MEMORY)?;
        Handle::current().block_on(staging.add(batch))
    }
}

impl History {
    pub(super) fn key(&self, name: impl Hash) -> u64 {
        self.keys.hash_one(name)
    }

    /// For each link that has steps, how many clicks of a log its total still has room for.
    async fn rooms(&self, engine: &Arc<Engine>) -> Result<HashMap<LinkId, u32>> {
        let totals = self.tallies.values().filter(|tally| tally.has_total());
        let totals = HashMap::from_iter(totals.map(|tally| (tally.link, tally.total)));
        engine
            .read(move |_, sql| {
                let steps = held_steps(sql, totals.keys())?.into_iter();
                Ok(steps.map(|(link, up_to, _)| (link, totals[&link].saturating_sub(up_to as u32))).collect())
            })
            .await
    }

    /// Returns how many clicks the source has for the links that are here, and how many of them were new.
    pub(super) fn import(
        self,
        engine: &Arc<Engine>,
        caller: &Caller,
        source: &dyn Source,
        places: &Places<'_>,
        is_dry: bool,
        tell: &mut dyn FnMut(f64) -> Result<()>,
    ) -> Result<(u64, Option<u64>)> {
        let (runtime, workspace) = (Handle::current(), caller.workspace);
        let staging = (!is_dry).then(|| runtime.block_on(Staging::start(engine, workspace))).transpose()?;
        let mut stream = Stream { staging, batch: Batch::default(), count: 0 };
        let (mut reader, mut rows) =
            (RowReader { engine, workspace, date_order: None, agents: Default::default() }, 0u64);
        let (mut rooms, mut logged) = (HashMap::default(), HashMap::<LinkId, u32>::default());
        let log = source.clicks(&mut |line, row| {
            if rows == 0 {
                rooms = runtime.block_on(self.rooms(engine))?;
            }
            rows += 1;
            if rows % 10_000 == 0 {
                tell(source.progress(line))?;
            }
            let Ok(cells) = row else { return Ok(()) };
            let Address { domain, slug } = click_row::address(cells);
            // A click that has no link or cannot be read is left to the total.
            let Ok(host) = places.host(domain.as_deref()) else { return Ok(()) };
            let key = self.key((&host, &slug));
            let Some(tally) = self.tallies.get(&key).filter(|tally| tally.link.0 != 0) else {
                return Ok(());
            };
            let Ok((_, mut click)) = reader.read(cells, &mut stream.batch.dictionary) else { return Ok(()) };
            let kept = logged.entry(tally.link).or_default();
            let with_this = kept.saturating_add(click.count);
            if rooms.get(&tally.link).is_some_and(|room| with_this > *room) {
                return Ok(());
            }
            (click.link, *kept) = (tally.link, with_this);
            if tally.slug_number > 0 {
                let mark = alias_mark(tally.link, tally.slug_number.into());
                click.values[Dimension::Alias as usize] =
                    stream.batch.dictionary.number(Dimension::Alias, &mark);
            }
            stream.push(click)
        });
        let added = log.and_then(|()| {
            let in_log = |tally: &Tally| logged.get(&tally.link).copied().unwrap_or(0);
            let mut owed = Vec::from_iter(self.tallies.into_values().filter(Tally::has_total));
            owed.sort_unstable_by_key(|tally| tally.link);
            let count = stream.count
                + owed.iter().map(|tally| u64::from(tally.total.saturating_sub(in_log(tally)))).sum::<u64>();
            for owed in owed.chunks(2000).filter(|_| !is_dry) {
                let owed = Vec::from_iter(owed.iter().map(|tally| (*tally, in_log(tally))));
                let steps = runtime
                    .block_on(engine.write(move |engine, sql| steps(sql, &owed, engine.clock().now())))?;
                for (link, from, up_to, time) in steps {
                    let click = Click::new(workspace, link, time.second());
                    stream.push(Click {
                        count: (up_to - from) as u32,
                        visitor: PERSON - 1,
                        origin: up_to as u32,
                        ..click
                    })?;
                }
                tell(1.0)?;
            }
            stream.flush()?;
            Ok((
                count,
                stream.staging.as_mut().map(|staging| runtime.block_on(staging.commit())).transpose()?,
            ))
        });
        let ended = stream.staging.map_or(Ok(()), |staging| runtime.block_on(staging.end()));
        added.and_then(|added| ended.map(|()| added))
    }
}

/// In order.
fn held_steps<'a>(sql: &Sql, links: impl Iterator<Item = &'a LinkId>) -> Result<Vec<(LinkId, i64, Time)>> {
    let links = Vec::from_iter(links.map(|link| Value::from(*link)));
    let select = "SELECT link_id, up_to, dated_at FROM imported_totals WHERE link_id = ANY($1)";
    let mut held = sql.any(select, &[], &links, |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?;
    held.sort_unstable();
    Ok(held)
}

/// Notes how long each link's log is. Returns the longest that it has had.
fn longest_logs(sql: &Sql, owed: &[(Tally, u32)]) -> Result<HashMap<LinkId, i64>> {
    let logs = owed.iter().filter(|(_, clicks)| *clicks > 0);
    sql.execute_each(
        "INSERT INTO imported_logs (link_id, clicks) VALUES ($1, $2) ON CONFLICT (link_id)
         DO UPDATE SET clicks = excluded.clicks WHERE excluded.clicks > imported_logs.clicks",
        &Vec::from_iter(logs.map(|(tally, clicks)| values![tally.link, i64::from(*clicks)])),
    )?;
    let links = Vec::from_iter(owed.iter().map(|(tally, _)| Value::from(tally.link)));
    let select = "SELECT link_id, clicks FROM imported_logs WHERE link_id = ANY($1)";
    Ok(HashMap::from_iter(sql.any(select, &[], &links, |row| Ok((row.get(0)?, row.get(1)?)))?))
}

/// Adds a step for each link whose total is more than its log and its steps reach. Returns all their steps.
fn steps(sql: &Sql, owed: &[(Tally, u32)], now: Time) -> Result<Vec<(LinkId, i64, i64, Time)>> {
    let (logs, mut reached, mut steps) = (longest_logs(sql, owed)?, HashMap::default(), Vec::new());
    for (link, up_to, time) in held_steps(sql, owed.iter().map(|(tally, _)| &tally.link))? {
        steps.push((link, reached.insert(link, up_to).unwrap_or(0), up_to, time));
    }
    let known = steps.len();
    for (tally, _) in owed {
        let reached = reached.entry(tally.link).or_insert(0);
        let up_to = i64::from(tally.total) - logs.get(&tally.link).unwrap_or(&0);
        // A first total is dated when its link was made, and what is added to it, now.
        let time = if *reached == 0 && tally.made > 0 { Time::from_second(tally.made) } else { now };
        if up_to > *reached {
            steps.push((tally.link, std::mem::replace(reached, up_to), up_to, time));
        }
    }
    let new =
        Vec::from_iter(steps[known..].iter().map(|(link, _, up_to, time)| values![*link, *up_to, *time]));
    sql.insert("imported_totals (link_id, up_to, dated_at)", &new)?;
    Ok(steps)
}
