//! A workspace's tags: listing, renaming and merging them.

use std::sync::Arc;

use brevi_sql::{Sql, columns, values};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::bulk_edit::LINKS_A_WRITE;
use super::fields::{MAX_TAG, parse_tags};
use super::record::Record;
use crate::changes::Kind;
use crate::cursor::check_limit;
use crate::idempotency::{Attempt, Replayable};
use crate::ids::LinkId;
use crate::text::check_line;
use crate::{Caller, Engine, Error, Page, Paging, Permission, Result};

#[derive(Serialize, ToSchema)]
pub struct Tag {
    pub name: String,
    /// Those that are not deleted.
    pub links: i64,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TagRename {
    /// One tag to rename, or up to 50 to merge.
    from: Vec<String>,
    /// It may exist already. Null takes the tags off their links.
    #[serde(deserialize_with = "Option::deserialize")]
    #[schema(required)]
    to: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Retagged {
    /// How many were changed, with the deleted ones.
    links: usize,
}

impl Replayable for Retagged {}

impl Engine {
    /// By name.
    pub async fn tags(
        self: &Arc<Self>,
        caller: &Caller,
        Paging { limit, cursor }: Paging,
    ) -> Result<Page<Tag>> {
        caller.require(Permission::ReadLinks)?;
        let (workspace, limit, after) =
            (caller.workspace, check_limit(limit, 50)?, cursor.unwrap_or_default());
        check_line("cursor", &after, MAX_TAG)?;
        self.read(move |_, sql| {
            let mut items = sql.all(
                "SELECT tag, count(*) FROM link_tags WHERE workspace_id = $1 AND tag > $2 GROUP BY tag ORDER BY tag LIMIT $3",
                &values![workspace, after.as_str(), limit as i64 + 1],
                |row| Ok(columns!(row => Tag { name, links })),
            )?;
            let next_cursor = (items.len() > limit).then(|| items[limit - 1].name.clone());
            items.truncate(limit);
            // Deleted links are few, so taking them off costs less than looking up every link.
            let mut deleted = foldhash::HashMap::<String, i64>::default();
            sql.for_each("SELECT tags FROM links WHERE workspace_id = $1 AND deleted_at IS NOT NULL AND tags IS NOT NULL", &values![workspace], |row| {
                let tags: Vec<String> = serde_json::from_str(row.get(0)?).map_err(crate::error::damaged)?;
                tags.into_iter().for_each(|tag| *deleted.entry(tag).or_default() += 1);
                Ok(())
            })?;
            items.iter_mut().for_each(|tag| tag.links -= deleted.get(&tag.name).unwrap_or(&0));
            Ok(Page { items, next_cursor })
        })
        .await
    }

    /// Each link is edited as any other edit is. If it fails part of the way, it can be asked again.
    pub async fn rename_tags(self: &Arc<Self>, caller: &Caller, request: TagRename) -> Result<Retagged> {
        caller.require(Permission::ChangeLinks)?;
        let attempt = Attempt::new(caller, &request)?;
        if let Some(reply) = self.replay(attempt).await? {
            return Ok(reply);
        }
        let to = parse_tags("to", request.to.as_slice()).map_err(|error| error.in_field("to"))?.pop();
        let (mut from, mut links) = (parse_tags("from", &request.from)?, 0);
        if from.is_empty() {
            return Err(Error::invalid("from", "name at least one tag"));
        }
        from.retain(|tag| Some(tag) != to.as_ref());
        let change = Arc::new((caller.clone(), from, to));
        for index in 0..change.1.len() {
            loop {
                let change = change.clone();
                match self
                    .write(move |engine, sql| {
                        engine.retag(sql, &change.0, &change.1[index], &change.1, change.2.as_ref())
                    })
                    .await?
                {
                    0 => break,
                    edited => links += edited,
                }
            }
        }
        self.write(move |engine, sql| engine.once(sql, attempt, || Ok(Retagged { links }))).await
    }

    /// Edits some of the links that have `tag`, and returns how many.
    fn retag(
        &self,
        sql: &Sql,
        caller: &Caller,
        tag: &str,
        from: &[String],
        to: Option<&String>,
    ) -> Result<usize> {
        let statement = "SELECT link_id FROM link_tags WHERE workspace_id = $1 AND tag = $2 LIMIT $3";
        let ids: Vec<LinkId> =
            sql.all(statement, &values![caller.workspace, tag, LINKS_A_WRITE as i64], |row| row.get(0))?;
        let records = self.records(sql, &ids)?;
        for before in &records {
            let mut after: Record = before.clone();
            let tags =
                before.fields.tags.iter().filter_map(|tag| if from.contains(tag) { to } else { Some(tag) });
            after.fields.tags = parse_tags("tags", &Vec::from_iter(tags.cloned()))?;
            self.save_edit(sql, Kind::LinkUpdated, caller.actor(), before, after)?;
        }
        Ok(records.len())
    }
}
