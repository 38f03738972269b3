//! Reads a run a segment at a time, skipping to the links that are wanted.

use std::sync::Arc;

use brevi_sql::{Sql, values};

use super::NewRun;
use crate::Result;
use crate::clicks::format::{self, Names, Totals};
use crate::clicks::{Links, ReadCache};
use crate::error::damaged;
use crate::ids::LinkId;

/// What a segment was read as, in its stored form.
#[derive(Clone)]
pub(crate) enum Piece {
    Totals(Arc<Vec<u8>>),
    Clicks(Arc<Vec<u8>>),
}

/// Asks for the first segment of `run` from key `from` on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::clicks) struct Fetch {
    run: i64,
    from: (LinkId, i64, i64),
    /// A segment that starts after this link comes without its content.
    last: LinkId,
    or_totals: bool,
}

/// A segment's first link, its key and its content.
pub(in crate::clicks) type Fetched = (LinkId, (LinkId, i64, i64), Option<Piece>);

enum Source {
    Stored(i64, Option<Arc<ReadCache>>),
    /// Made just now, from the part of the journal that has not been folded.
    Fresh(NewRun),
}

pub(crate) struct Run {
    source: Source,
    /// The least key that the next segment may have.
    next: (LinkId, i64, i64),
    names: Option<Arc<Names>>,
}

impl Run {
    pub(in crate::clicks) fn stored(id: i64, cache: Option<Arc<ReadCache>>) -> Self {
        Self { source: Source::Stored(id, cache), next: (LinkId(0), 0, 0), names: None }
    }

    pub(in crate::clicks) fn fresh(run: NewRun) -> Self {
        Self { source: Source::Fresh(run), ..Self::stored(0, None) }
    }

    /// Skips the segments that end before this visitor of this link.
    pub(crate) fn seek(&mut self, link: LinkId, visitor: u64) {
        self.next = self.next.max((link, visitor as i64, 0));
    }

    pub(crate) fn names(&mut self, sql: &Sql) -> Result<Arc<Names>> {
        let read = |id| {
            summary(sql, id, "names", |stored| {
                Ok((Arc::new(Names::parse(stored)?), stored.len() * 5 / 4 + 1000))
            })
        };
        let names = match (self.names.take(), &self.source) {
            (Some(names), _) => names,
            (None, Source::Stored(id, Some(cache))) => cache.names.get(*id, || read(*id))?,
            (None, Source::Stored(id, None)) => read(*id)?.0,
            (None, Source::Fresh(run)) => Arc::new(Names::parse(&run.names)?),
        };
        Ok(self.names.insert(names).clone())
    }

    pub(crate) fn totals(&self, sql: &Sql) -> Result<Totals> {
        match &self.source {
            Source::Stored(id, _) => summary(sql, *id, "totals", |stored| format::decode(stored)),
            Source::Fresh(run) => Ok(format::decode(&run.totals)?),
        }
    }

    /// The next segment that may hold one of `links`. With `or_totals`, a segment of a single wanted
    /// link comes as its totals.
    pub(crate) fn next(&mut self, sql: &Sql, links: &Links, or_totals: bool) -> Result<Option<Piece>> {
        while let Some((first, last)) = links.span_from(self.next.0) {
            self.seek(first, 0);
            let fetch = |&run| Fetch { run, from: self.next, last, or_totals };
            let fetched = match &self.source {
                Source::Stored(id, Some(cache)) => cache.segments.get(fetch(id), || fetch(id).read(sql))?,
                Source::Stored(id, None) => fetch(id).read(sql)?.0,
                Source::Fresh(run) => {
                    let segment =
                        run.segments.get(run.segments.partition_point(|segment| segment.end < self.next));
                    segment.map(|segment| {
                        (segment.first_link, segment.end, Some(Piece::Clicks(segment.clicks.clone().into())))
                    })
                }
            };
            let Some((first_link, end, piece)) = fetched else { break };
            self.next = (end.0, end.1, end.2 + 1);
            if links.span_from(first_link).is_some_and(|(wanted, _)| wanted <= end.0) {
                return Ok(piece);
            }
        }
        Ok(None)
    }

    pub(crate) fn next_clicks(&mut self, sql: &Sql, links: &Links) -> Result<Option<Arc<Vec<u8>>>> {
        Ok(match self.next(sql, links, false)? {
            Some(Piece::Clicks(clicks)) => Some(clicks),
            _ => None,
        })
    }
}

impl Fetch {
    /// The segment, and the bytes of its content.
    fn read(&self, sql: &Sql) -> Result<(Option<Fetched>, usize)> {
        let mut bytes = 0;
        let fetched = sql.optional(
            "SELECT first_link_id, last_link_id, last_visitor, number,
                 CASE WHEN first_link_id <= $5 AND $6 = 1 THEN totals END,
                 CASE WHEN first_link_id <= $5 AND ($6 = 0 OR totals IS NULL) THEN clicks END
             FROM click_segments WHERE run_id = $1 AND (last_link_id, last_visitor, number) >= ($2, $3, $4)
             ORDER BY last_link_id, last_visitor, number LIMIT 1",
            &values![self.run, self.from.0, self.from.1, self.from.2, self.last, self.or_totals],
            |row| {
                let mut blob = |index| {
                    row.get::<Option<Vec<u8>>>(index)
                        .map(|blob| blob.inspect(|blob| bytes += blob.len()).map(Arc::new))
                };
                let piece = blob(4)?.map(Piece::Totals).or(blob(5)?.map(Piece::Clicks));
                Ok((row.get(0)?, (row.get(1)?, row.get(2)?, row.get(3)?), piece))
            },
        )?;
        Ok((fetched, bytes))
    }
}

fn summary<T>(
    sql: &Sql,
    run: i64,
    column: &str,
    parse: impl Fn(&[u8]) -> Result<T, brevi_sql::Error>,
) -> Result<T> {
    let statement = format!("SELECT {column} FROM click_summaries WHERE run_id = $1");
    Ok(sql
        .optional(&statement, &values![run], |row| parse(row.get(0)?))?
        .ok_or_else(|| damaged("a run has no summary"))?)
}
