//! Goes between links' ids and what people call them, for the features that keep only ids.

use std::sync::Arc;

use brevi_sql::{Sql, Value, values};
use foldhash::HashMap;

use super::record::{Record, no_such_link};
use crate::ids::{DomainId, LinkId, WorkspaceId};
use crate::slugs::table::{self, SlugKey};
use crate::{Caller, Engine, Result};

pub(crate) struct Label {
    pub slug: String,
    pub title: Option<String>,
}

impl Engine {
    /// The link that `id` names, if it is in the caller's workspace.
    pub(crate) async fn find_link(self: &Arc<Self>, caller: Caller, id: &str) -> Result<LinkId> {
        let id = LinkId::parse(id).ok_or_else(no_such_link)?;
        self.read(move |engine, sql| Record::load(sql, &engine.codec, caller.workspace, id).map(|_| id)).await
    }

    /// The labels of those of `links` that are in `workspace`.
    pub(crate) async fn labels(
        self: &Arc<Self>,
        workspace: WorkspaceId,
        mut links: Vec<LinkId>,
    ) -> Result<HashMap<LinkId, Label>> {
        self.read(move |_, sql| {
            links.sort_unstable();
            links.dedup();
            let labels = sql.any(
                "SELECT id, slug, title FROM links WHERE workspace_id + 0 = $1 AND id = ANY($2)",
                &values![workspace],
                &Vec::from_iter(links.into_iter().map(Value::from)),
                |row| Ok((row.get(0)?, Label { slug: row.get(1)?, title: row.get(2)? })),
            )?;
            Ok(labels.into_iter().collect())
        })
        .await
    }

    /// The links of `workspace` that these exact slugs lead to. `slugs` has no repeats.
    pub(crate) fn holders(
        &self,
        sql: &Sql,
        workspace: WorkspaceId,
        slugs: &[String],
    ) -> Result<HashMap<String, LinkId>> {
        let keys: Vec<_> = slugs.iter().map(|slug| SlugKey::of(slug, &self.codes)).collect();
        let holders = table::exact(sql, DomainId::MAIN, keys.iter())?.into_iter();
        Ok(holders
            .filter(|holder| holder.workspace == workspace)
            .map(|holder| (holder.slug, holder.link))
            .collect())
    }

    /// The link that has `slug`, and the deleted ones that had it.
    pub(crate) fn links_named(&self, sql: &Sql, workspace: WorkspaceId, slug: String) -> Result<Vec<LinkId>> {
        let deleted = "SELECT id FROM links WHERE workspace_id = $1 AND deleted_at IS NOT NULL AND slug = $2";
        let mut links = sql.all(deleted, &values![workspace, slug.as_str()], |row| row.get(0))?;
        links.extend(self.holders(sql, workspace, &[slug])?.into_values());
        Ok(links)
    }
}

pub(crate) fn tagged(sql: &Sql, workspace: WorkspaceId, tag: &str) -> Result<Vec<LinkId>> {
    let statement = "SELECT link_id FROM link_tags WHERE workspace_id = $1 AND tag = $2";
    Ok(sql.all(statement, &values![workspace, tag], |row| row.get(0))?)
}
