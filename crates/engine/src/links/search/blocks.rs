//! Keeps the blocks' filters in step with the links.

use std::collections::BTreeMap;
use std::sync::Arc;

use brevi_sql::{Sql, values};

use super::{FILTER_BYTES, bits, haystack, searchable};
use crate::ids::{LinkId, WorkspaceId};
use crate::links::LinkNames;
use crate::links::record::Record;
use crate::store::Codec;
use crate::{Engine, Result};

/// A block takes no more links once a third of its bits are set, or it has this many.
const MAX_BLOCK_LINKS: i64 = 256;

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
pub(in crate::links) fn add<'a>(
    sql: &Sql,
    codec: &Codec,
    links: impl IntoIterator<Item = &'a Record>,
) -> Result<()> {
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
pub(in crate::links) fn add_late(sql: &Sql, codec: &Codec, links: &[Record]) -> Result<()> {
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
pub(in crate::links) fn amend(sql: &Sql, codec: &Codec, link: &Record) -> Result<()> {
    let mut block = Block::of(sql, link)?;
    block.iter_mut().for_each(|block| block.add(codec, link));
    save(sql, block.iter().map(|block| (link.workspace, block)))
}

/// Makes the blocks of links that have been erased anew, so that no piece of their text stays.
pub(in crate::links) fn rebuild(sql: &Sql, codec: &Codec, erased: &[Record]) -> Result<()> {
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
