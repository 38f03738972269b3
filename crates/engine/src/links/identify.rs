//! Goes between links' ids and what people call them, for the features that keep only ids.

use std::sync::Arc;

use brevi_sql::{Sql, Value, values};
use foldhash::HashMap;

use super::LinkNames;
use super::record::no_such_link;
use crate::ids::{DomainId, LinkId, WorkspaceId};
use crate::slugs::table::{self, SlugKey};
use crate::{Caller, Code, Engine, Error, Permission, Result, slugs, text};

pub(crate) struct Label {
    pub names: LinkNames,
    pub title: Option<String>,
}

impl Engine {
    /// The link that `id` names, if the caller has `permission` on it, and the caller in its workspace.
    pub(crate) async fn find_link(
        self: &Arc<Self>,
        caller: &Caller,
        id: &str,
        permission: Permission,
    ) -> Result<(Caller, LinkId)> {
        caller.require(permission)?;
        let id = LinkId::parse(id).ok_or_else(no_such_link)?;
        let workspace = self
            .read(move |_, sql| Ok(sql.value("SELECT workspace_id FROM links WHERE id = $1", &values![id])?))
            .await?;
        let caller = workspace.and_then(|workspace| caller.reaching(workspace)).ok_or_else(no_such_link)?;
        caller.require(permission).map(|()| (caller, id))
    }

    /// The id of the workspace's link that this exact slug leads to, even if it is deleted.
    pub async fn link_named(self: &Arc<Self>, caller: &Caller, domain: &str, slug: &str) -> Result<String> {
        text::check_line("slug", slug, 2000)?;
        let (workspace, host, slug) =
            (caller.workspace, self.added_host(Some(domain))?, slugs::nfc(slug).into_owned());
        self.read(move |engine, sql| {
            let place = engine.place(sql, workspace, host.as_deref())?.ok_or_else(Error::unusable_domain)?;
            let link = engine.holders(sql, workspace, place.id, &[slug])?.into_values().next();
            let unknown =
                || Error::new(Code::NotFound, "this workspace has no link with this slug").in_field("slug");
            link.map(|link| link.to_string()).ok_or_else(unknown)
        })
        .await
    }

    /// As [`find_link`](Self::find_link), for work that goes on to load the link from the caller's
    /// workspace. Only a caller who reaches into others costs a read here.
    pub(super) async fn reach_link(
        self: &Arc<Self>,
        caller: &Caller,
        id: &str,
        permission: Permission,
    ) -> Result<(Caller, LinkId)> {
        if caller.permissions.reach_everywhere() {
            match self.find_link(caller, id, permission).await {
                Err(error) if error.code == Code::NotFound => {}
                found => return found,
            }
        }
        caller.require(permission)?;
        Ok((caller.clone(), LinkId::parse(id).ok_or_else(no_such_link)?))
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
                "SELECT id, slug, title, names FROM links WHERE workspace_id + 0 = $1 AND id = ANY($2)",
                &values![workspace],
                &Vec::from_iter(links.into_iter().map(Value::from)),
                |row| {
                    Ok((
                        row.get(0)?,
                        Label {
                            names: LinkNames::read(row.get(1)?, false, row.get(3)?)?,
                            title: row.get(2)?,
                        },
                    ))
                },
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
        domain: DomainId,
        slugs: &[String],
    ) -> Result<HashMap<String, LinkId>> {
        let keys: Vec<_> = slugs.iter().map(|slug| SlugKey::of(slug, &self.codes)).collect();
        let holders = table::exact(sql, domain, keys.iter())?.into_iter();
        Ok(holders
            .filter(|holder| holder.workspace == workspace && !holder.is_erased)
            .map(|holder| (holder.slug, holder.link))
            .collect())
    }

    /// The link that has `slug` on the main domain, and the deleted ones that had it.
    pub(crate) fn links_named(&self, sql: &Sql, workspace: WorkspaceId, slug: String) -> Result<Vec<LinkId>> {
        let deleted = "SELECT id FROM links WHERE workspace_id = $1 AND deleted_at IS NOT NULL AND slug = $2";
        let mut links = sql.all(deleted, &values![workspace, slug.as_str()], |row| row.get(0))?;
        links.extend(self.holders(sql, workspace, DomainId::MAIN, &[slug])?.into_values());
        Ok(links)
    }
}

pub(crate) fn tagged(sql: &Sql, workspace: WorkspaceId, tag: &str) -> Result<Vec<LinkId>> {
    let statement = "SELECT link_id FROM link_tags WHERE workspace_id = $1 AND tag = $2";
    Ok(sql.all(statement, &values![workspace, tag], |row| row.get(0))?)
}
