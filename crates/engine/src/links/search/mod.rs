//! Substring search over slugs, title and destination, the same on both engines.
//!
//! A workspace's links are cut, in id order, into blocks. Each block has a Bloom filter of the 3-
//! and 4-byte pieces of its links' text, so a search reads only the blocks that may hold every
//! piece of what it looks for. A create rewrites one small row, where a full-text index would
//! touch dozens. An edit only adds pieces; stale ones cost a needless read and no wrong result.

mod blocks;

use std::borrow::Cow;
use std::ops::Range;

use brevi_sql::{Sql, values};
use percent_encoding::percent_decode_str;

pub(super) use self::blocks::{add, add_late, amend, rebuild};
use super::LinkNames;
use crate::Result;
use crate::ids::WorkspaceId;
use crate::store::Codec;

/// Two fit a SQLite page, and PostgreSQL keeps one in its row.
const FILTER_BYTES: usize = 1920;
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
