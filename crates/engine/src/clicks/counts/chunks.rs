//! The stored counts, packed a few hundred links to a row, so that a fold of clicks that are spread
//! over many links still writes few rows.

use brevi_sql::{Error, Sql, values};

use crate::clicks::{Click, format};
use crate::ids::{LinkId, WorkspaceId};

/// A chunk with more than twice this many links is split.
const LINKS_A_CHUNK: usize = 256;

/// A link, its clicks, and the second of its last click.
pub(super) type Entry = (LinkId, i64, u32);

fn encode(entries: &[Entry]) -> Vec<u8> {
    let distances = entries.iter().scan((0, 0), |last, &(link, clicks, second)| {
        let (last_link, last_second) = std::mem::replace(last, (link.0, i64::from(second)));
        Some((link.0 - last_link, clicks, i64::from(second) - last_second))
    });
    format::encode(&Vec::from_iter(distances))
}

fn decode(stored: &[u8]) -> Result<Vec<Entry>, Error> {
    let entries = format::decode::<Vec<(i64, i64, i64)>>(stored)?.into_iter().scan(
        (0, 0),
        |last, (link, clicks, second)| {
            *last = (last.0 + link, last.1 + second);
            Some((LinkId(last.0), clicks, last.1 as u32))
        },
    );
    Ok(entries.collect())
}

/// The chunk that `link` belongs in, with the last link that belongs in it.
pub(super) fn around(sql: &Sql, workspace: WorkspaceId, link: LinkId) -> Result<(LinkId, Vec<Entry>), Error> {
    let chunk = sql.optional(
        "SELECT last_link_id, counts FROM click_counts WHERE workspace_id = $1 AND last_link_id >= $2
         ORDER BY last_link_id LIMIT 1",
        &values![workspace, link],
        |row| Ok((row.get(0)?, decode(row.get(1)?)?)),
    )?;
    Ok(chunk.unwrap_or((LinkId(i64::MAX), Vec::new())))
}

pub(super) fn for_each(sql: &Sql, workspace: WorkspaceId, mut each: impl FnMut(Entry)) -> Result<(), Error> {
    sql.for_each("SELECT counts FROM click_counts WHERE workspace_id = $1", &values![workspace], |row| {
        decode(row.get(0)?).map(|entries| entries.into_iter().for_each(&mut each))
    })
}

/// The clicks of every workspace.
pub(super) fn sum(sql: &Sql) -> Result<u64, Error> {
    let mut sum = 0;
    sql.for_each("SELECT counts FROM click_counts", &[], |row| {
        decode(row.get(0)?).map(|entries| sum += entries.iter().map(|entry| entry.1 as u64).sum::<u64>())
    })?;
    Ok(sum)
}

/// What some work does to the counts.
#[derive(Default)]
pub(in crate::clicks) struct Changes {
    /// The clicks that were added, with those of bots.
    pub added: u64,
    entries: Vec<(u32, Entry)>,
}

impl Changes {
    #[inline]
    pub(in crate::clicks) fn add(&mut self, click: &Click) {
        self.added += u64::from(click.count);
        self.note(click, click.count.into(), click.second);
    }

    pub(in crate::clicks) fn remove(&mut self, click: &Click) {
        self.note(click, -i64::from(click.count), 0);
    }

    #[inline]
    fn note(&mut self, click: &Click, clicks: i64, second: u32) {
        match self.entries.last_mut() {
            _ if click.is_bot => {}
            Some((_, last)) if last.0 == click.link => *last = (last.0, last.1 + clicks, last.2.max(second)),
            _ => self.entries.push((click.workspace, (click.link, clicks, second))),
        }
    }

    pub(in crate::clicks) fn apply(mut self, sql: &Sql) -> Result<(), Error> {
        self.entries.sort_by_key(|&(workspace, (link, ..))| (workspace, link));
        let (mut rest, mut chunks) = (&self.entries[..], Vec::new());
        while let Some(&(number, (link, ..))) = rest.first() {
            let workspace = WorkspaceId(number.into());
            let (last, mut entries) = around(sql, workspace, link)?;
            let within;
            (within, rest) =
                rest.split_at(rest.partition_point(|&(other, (link, ..))| (other, link) <= (number, last)));
            entries.extend(within.iter().map(|(_, entry)| *entry));
            entries.sort_by_key(|entry| entry.0);
            entries.dedup_by(|change, kept| {
                (change.0 == kept.0)
                    .then(|| *kept = (kept.0, kept.1 + change.1, kept.2.max(change.2)))
                    .is_some()
            });
            entries.retain(|entry| entry.1 > 0);
            let mut entries = &entries[..];
            while entries.len() > 2 * LINKS_A_CHUNK {
                let first;
                (first, entries) = entries.split_at(LINKS_A_CHUNK);
                chunks.push((workspace, first[LINKS_A_CHUNK - 1].0, encode(first)));
            }
            chunks.push((workspace, last, encode(entries)));
        }
        sql.execute_each(
            "INSERT INTO click_counts (workspace_id, last_link_id, counts) VALUES ($1, $2, $3)
             ON CONFLICT (workspace_id, last_link_id) DO UPDATE SET counts = excluded.counts",
            &Vec::from_iter(
                chunks.iter().map(|(workspace, last, counts)| values![*workspace, *last, &counts[..]]),
            ),
        )
    }
}
