//! Substring search over slugs, title and destination, the same on both engines.
//!
//! A workspace's links are cut, in id order, into blocks. Each block has a Bloom filter of the 3-
//! and 4-byte pieces of its links' text, so a search reads only the blocks that may hold every
//! piece of what it looks for. A create rewrites one small row, where a full-text index would
//! touch dozens. An edit only adds pieces; stale ones cost a needless read and no wrong result.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use brevi_sql::{Sql, values};
use percent_encoding::percent_decode_str;

use super::LinkNames;
use super::record::Record;
use crate::ids::{LinkId, WorkspaceId};
use crate::store::Codec;
use crate::{Engine, Result};

/// Two fit a SQLite page, and PostgreSQL keeps one in its row.
const FILTER_BYTES: usize = 1920;
/// A block takes no more links once a third of its bits are set, or it has this many.
const MAX_BLOCK_LINKS: i64 = 256;
const BLOCKS_A_READ: i64 = 512;

/// What a search looks for.
pub(super) struct Needle {
    text: String,
    bits: Vec<usize>,
}

impl Needle {
    pub(super) fn new(text: &str) -> Self {
        let text = lower(text);
        Self { bits: bits(&text).collect(), text }
    }

    pub(super) fn is_in(&self, names: &LinkNames, title: Option<&str>, url: &str) -> bool {
        haystack(names, title, url).contains(&self.text)
    }

    /// Calls `visit` on the id ranges under `below` that may hold a match, newest first, until it
    /// returns false.
    pub(super) fn for_each_range(
        &self,
        sql: &Sql,
        workspace: WorkspaceId,
        mut below: i64,
        mut visit: impl FnMut(Range<i64>) -> Result<bool>,
    ) -> Result<()> {
        loop {
            let mut ranges: Vec<Range<i64>> = Vec::new();
            let mut blocks = 0;
            sql.for_each(
                "SELECT first_link_id, grams FROM search_blocks WHERE workspace_id = $1 AND first_link_id < $2
                 ORDER BY first_link_id DESC LIMIT $3",
                &values![workspace, below, BLOCKS_A_READ],
                |row| {
                    let (first, filter): (i64, &[u8]) = (row.get(0)?, row.get(1)?);
                    if self.bits.iter().all(|bit| filter.get(bit / 8).is_some_and(|byte| byte & 1 << (bit % 8) != 0)) {
                        match ranges.last_mut() {
                            Some(range) if range.start == below => range.start = first,
                            _ => ranges.push(first..below),
                        }
                    }
                    (below, blocks) = (first, blocks + 1);
                    Ok(())
                },
            )?;
            for range in ranges {
                if !visit(range)? {
                    return Ok(());
                }
            }
            if blocks < BLOCKS_A_READ {
                return Ok(());
            }
        }
    }
}

/// What may be searched of a destination, given as it is or as it is stored. A filter would give an encrypted one away.
pub(super) fn searchable<'a>(codec: &Codec, url: &'a str) -> &'a str {
    if !codec.keyring.seals() && codec.keyring.is_current(url) { url } else { "" }
}

/// Character by character, so that a part of a text lowers to a part of the lowered text.
fn lower(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.chars().flat_map(char::to_lowercase).map(|c| if c == 'ς' { 'σ' } else { c }).collect()
}

/// A destination is found by its decoded text too, which is how people read and type it.
fn haystack(names: &LinkNames, title: Option<&str>, url: &str) -> String {
    let decoded = match percent_decode_str(url).decode_utf8_lossy() {
        Cow::Owned(decoded) => decoded,
        Cow::Borrowed(_) => String::new(),
    };
    let slugs = names.live().map(|name| name.slug.as_str());
    lower(&Vec::from_iter(slugs.chain([title.unwrap_or_default(), url, &decoded])).join("\n"))
}

/// The filter bits of `text`. Filters are stored, so this must never change.
fn bits(text: &str) -> impl Iterator<Item = usize> {
    let pieces = text.as_bytes().windows(3).chain(text.as_bytes().windows(4));
    pieces.map(|piece| {
        let number = piece.iter().fold(1u64, |number, &byte| number << 8 | u64::from(byte));
        let hash = number.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        ((hash * (FILTER_BYTES as u64 * 8)) >> 32) as usize
    })
}

struct Block {
    first: LinkId,
    links: i64,
    filter: Vec<u8>,
}

impl Block {
    /// The block that holds `link`, or would hold it if it is new.
    fn of(sql: &Sql, link: &Record) -> Result<Option<Self>> {
        Ok(sql.optional(
            "SELECT first_link_id, links, grams FROM search_blocks WHERE workspace_id = $1 AND first_link_id <= $2
             ORDER BY first_link_id DESC LIMIT 1",
            &values![link.workspace, link.id],
            |row| Ok(Self { first: row.get(0)?, links: row.get(1)?, filter: row.get(2)? }),
        )?)
    }

    fn has_room(&self) -> bool {
        let set: u32 =
            self.filter.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word).count_ones()).sum();
        self.links < MAX_BLOCK_LINKS && (set as usize) < FILTER_BYTES * 8 / 3
    }

    fn add(&mut self, codec: &Codec, link: &Record) {
        self.add_text(&haystack(
            &link.names,
            link.fields.title.as_deref(),
            searchable(codec, link.fields.url.as_str()),
        ));
    }

    fn add_text(&mut self, text: &str) {
        self.filter.resize(FILTER_BYTES, 0);
        for bit in bits(text) {
            self.filter[bit / 8] |= 1 << (bit % 8);
        }
    }
}

fn save<'a>(sql: &Sql, blocks: impl Iterator<Item = (WorkspaceId, &'a Block)>) -> Result<()> {
    let rows: Vec<_> = blocks
        .map(|(workspace, block)| values![workspace, block.first, block.links, &block.filter[..]])
        .collect();
    Ok(sql.execute_each(
        "INSERT INTO search_blocks (workspace_id, first_link_id, links, grams) VALUES ($1, $2, $3, $4)
         ON CONFLICT (workspace_id, first_link_id) DO UPDATE SET links = excluded.links, grams = excluded.grams",
        &rows,
    )?)
}

/// Indexes new links, which come in id order after every stored one.
pub(super) fn add<'a>(sql: &Sql, codec: &Codec, links: impl IntoIterator<Item = &'a Record>) -> Result<()> {
    let mut changed = BTreeMap::<WorkspaceId, Vec<Block>>::new();
    for link in links {
        let blocks = changed.entry(link.workspace).or_default();
        let open = if blocks.is_empty() {
            Block::of(sql, link)?.filter(Block::has_room)
        } else {
            blocks.pop_if(|block| block.has_room())
        };
        let mut block = open.unwrap_or(Block { first: link.id, links: 0, filter: Vec::new() });
        block.add(codec, link);
        block.links += 1;
        blocks.push(block);
    }
    save(sql, changed.iter().flat_map(|(workspace, blocks)| blocks.iter().map(|block| (*workspace, block))))
}

/// Indexes new links that come in id order, before they are stored. Stored ones may have later ids.
pub(super) fn add_late(sql: &Sql, codec: &Codec, links: &[Record]) -> Result<()> {
    let mut links = Vec::from_iter(links);
    links.sort_by_key(|link| link.workspace);
    let mut rest = &links[..];
    while let [first, ..] = *rest {
        let end = next_block(sql, first.workspace, first.id)?;
        let within;
        (within, rest) =
            rest.split_at(rest.partition_point(|link| link.workspace == first.workspace && link.id.0 < end));
        // A new block would take over the ids of stored links, without their text.
        let later = "SELECT id FROM links WHERE workspace_id = $1 AND id > $2 AND id < $3 LIMIT 1";
        match sql.value::<i64>(later, &values![first.workspace, first.id, end])?.and(Block::of(sql, first)?) {
            Some(mut block) => {
                within.iter().for_each(|link| block.add(codec, link));
                block.links += within.len() as i64;
                save(sql, [(first.workspace, &block)].into_iter())?;
            }
            None => add(sql, codec, within.iter().copied())?,
        }
    }
    Ok(())
}

/// Where the block that holds `link` ends.
fn next_block(sql: &Sql, workspace: WorkspaceId, link: LinkId) -> Result<i64> {
    let next = "SELECT min(first_link_id) FROM search_blocks WHERE workspace_id = $1 AND first_link_id > $2";
    Ok(sql.value(next, &values![workspace, link])?.unwrap_or(i64::MAX))
}

/// Indexes the new text of an edited link.
pub(super) fn amend(sql: &Sql, codec: &Codec, link: &Record) -> Result<()> {
    let mut block = Block::of(sql, link)?;
    block.iter_mut().for_each(|block| block.add(codec, link));
    save(sql, block.iter().map(|block| (link.workspace, block)))
}

/// Makes the blocks of links that have been erased anew, so that no piece of their text stays.
pub(super) fn rebuild(sql: &Sql, codec: &Codec, erased: &[Record]) -> Result<()> {
    let mut blocks = BTreeMap::new();
    for link in erased {
        blocks.extend(Block::of(sql, link)?.map(|block| ((link.workspace, block.first), block)));
    }
    refill(sql, codec, blocks)
}

fn refill(sql: &Sql, codec: &Codec, mut blocks: BTreeMap<(WorkspaceId, LinkId), Block>) -> Result<()> {
    for (&(workspace, first), block) in &mut blocks {
        let end = next_block(sql, workspace, first)?;
        block.filter.fill(0);
        sql.for_each(
            "SELECT slug, title, url, names FROM links WHERE workspace_id = $1 AND id >= $2 AND id < $3",
            &values![workspace, first, end],
            |row| {
                block.add_text(&haystack(
                    &LinkNames::read(row.get(0)?, false, row.get(3)?)?,
                    row.get(1)?,
                    searchable(codec, row.get(2)?),
                ));
                Ok(())
            },
        )?;
    }
    save(sql, blocks.iter().map(|((workspace, _), block)| (*workspace, block)))
}

impl Engine {
    /// Makes every block anew, since encryption has been turned on or off.
    pub(crate) async fn reindex_links(self: &Arc<Self>) -> Result<()> {
        let mut after = Some((WorkspaceId(0), LinkId(0)));
        while let Some((workspace, link)) = after {
            let slice = move |engine: &Self, sql: &Sql| {
                let blocks = BTreeMap::from_iter(sql.all(
                    "SELECT workspace_id, first_link_id, links FROM search_blocks WHERE (workspace_id, first_link_id) > ($1, $2)
                     ORDER BY workspace_id, first_link_id LIMIT 8",
                    &values![workspace, link],
                    |row| Ok(((row.get(0)?, row.get(1)?), Block { first: row.get(1)?, links: row.get(2)?, filter: vec![0; FILTER_BYTES] })),
                )?);
                let last = blocks.keys().next_back().copied();
                refill(sql, &engine.codec, blocks).map(|()| last)
            };
            after = self.write(slice).await?;
        }
        Ok(())
    }
}
