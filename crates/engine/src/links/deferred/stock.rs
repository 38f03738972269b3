//! Codes and ids that SQL has set aside for this process, for links that are not stored yet.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use brevi_sql::{Sql, Value, values};
use foldhash::HashSet;
use tokio::sync::Mutex;

use crate::codes::Lease;
use crate::ids::{self, LinkId};
use crate::slugs::fold;
use crate::slugs::table::SlugKey;
use crate::{Engine, Result};

const AT_ONCE: usize = 1000;
/// Lists are in order of id, so a deferred link's place in them is off by no more than this.
const IDS_LAST_FOR: Duration = Duration::from_secs(2);

#[derive(Default)]
struct Shelf {
    codes: Vec<String>,
    ids: Range<i64>,
    taken_at: Option<Instant>,
    /// A rewind may have undone what was set aside before it.
    rewinds: u64,
}

pub(crate) struct Stock {
    shelf: Mutex<Shelf>,
    lease: Lease,
}

impl Default for Stock {
    fn default() -> Self {
        Self { shelf: Mutex::default(), lease: Lease::for_deferred_links() }
    }
}

impl Stock {
    pub(super) async fn take(&self, engine: &Arc<Engine>) -> Result<(LinkId, String)> {
        let mut shelf = self.shelf.lock().await;
        loop {
            let rewinds = engine.follower.rewinds();
            if shelf.rewinds != rewinds {
                *shelf = Shelf { rewinds, ..Shelf::default() };
            }
            if shelf.taken_at.is_some_and(|taken_at| taken_at.elapsed() < IDS_LAST_FOR)
                && let Some(id) = shelf.ids.next()
                && let Some(code) = shelf.codes.pop()
            {
                return Ok((LinkId(id), code));
            }
            // Those who wait for the shelf would each wait for the same failure.
            engine.require_store()?;
            let missing = AT_ONCE - shelf.codes.len();
            let (first, codes) = engine.write(move |engine, sql| set_aside(engine, sql, missing)).await?;
            shelf.codes.extend(codes);
            (shelf.ids, shelf.taken_at) = (first..first + AT_ONCE as i64, Some(Instant::now()));
        }
    }
}

/// The first of [`AT_ONCE`] ids, and up to `count` codes that no slug on any domain is like.
fn set_aside(engine: &Engine, sql: &Sql, count: usize) -> Result<(i64, Vec<String>)> {
    let first = ids::next_link(sql, engine.clock().now())?;
    sql.execute("UPDATE instance SET last_link_id = $1", &values![first + AT_ONCE as i64 - 1])?;
    let numbers = engine.stock.lease.take(engine, sql, count)?;
    let keys = Vec::from_iter(numbers.iter().map(|&number| SlugKey::of_number(number)));
    let mut codes = Vec::from_iter(numbers.iter().map(|&number| engine.codes.code(number)));
    let folded = Vec::from_iter(codes.iter().map(|code| fold(code)));
    let mut taken = HashSet::default();
    for (column, list) in [
        ("slug_key", Vec::from_iter(keys.iter().map(Value::from))),
        ("folded", Vec::from_iter(folded.iter().map(|folded| Value::Text(folded)))),
    ] {
        let statement = format!("SELECT slug FROM slugs WHERE {column} = ANY($1)");
        taken.extend(sql.any(&statement, &[], &list, |row| row.get(0).map(fold))?);
    }
    codes.retain(|code| !taken.contains(&fold(code)) && !engine.reserved.contains(code));
    Ok((first, codes))
}
