//! Reads links together with their clicks.

use std::sync::Arc;

use brevi_sql::Sql;

use super::record::{Record, no_such_link};
use super::{Fields, Link};
use crate::abuse::Flag;
use crate::ids::{LinkId, WorkspaceId};
use crate::{Caller, Engine, Permission, Result};

impl Engine {
    /// One link, even if it is deleted.
    pub async fn link(self: &Arc<Self>, caller: &Caller, id: &str) -> Result<Link> {
        let (caller, id) = self.reach_link(caller, id, Permission::ReadLinks).await?;
        let record =
            self.read(move |engine, sql| Record::load(sql, &engine.codec, caller.workspace, id)).await?;
        let mut link = self.show(record, self.clock().now());
        self.add_counts(vec![&mut link]).await?;
        Ok(link)
    }

    /// A link's fields, whether it is used up, its flag, and whether any of its domains still serves it.
    pub(crate) async fn link_fields(
        self: &Arc<Self>,
        caller: &Caller,
        id: &str,
    ) -> Result<(LinkId, Fields, bool, Option<Flag>, bool)> {
        let (caller, id) = self.reach_link(caller, id, Permission::ReadLinks).await?;
        let record =
            self.read(move |engine, sql| Record::load(sql, &engine.codec, caller.workspace, id)).await?;
        let is_used_up = record.visits_left() == Some(0);
        let is_served = record.names.live().any(|name| self.serves(name, record.workspace));
        Ok((id, record.fields, is_used_up, record.flag, is_served))
    }

    /// Whether a password or a limit hides the destination, and whether the title is the destination's own.
    pub(crate) async fn secrecy(
        self: &Arc<Self>,
        workspace: WorkspaceId,
        id: LinkId,
    ) -> Result<(bool, bool)> {
        let fields =
            self.read(move |engine, sql| Record::load(sql, &engine.codec, workspace, id)).await?.fields;
        Ok((fields.options.password.is_some() || fields.max_clicks.is_some(), fields.is_title_fetched))
    }

    /// In whichever workspace it is.
    pub(crate) fn uncounted_link(&self, sql: &Sql, id: LinkId) -> Result<Link> {
        Ok(self.show(self.records(sql, &[id])?.pop().ok_or_else(no_such_link)?, self.clock().now()))
    }

    pub(crate) async fn add_counts(self: &Arc<Self>, mut links: Vec<&mut Link>) -> Result<()> {
        links.sort_by_key(|link| link.workspace_id);
        for links in links.chunk_by_mut(|one, other| one.workspace_id == other.workspace_id) {
            let ids = links.iter().filter_map(|link| LinkId::parse(&link.id)).collect();
            let counts = self.click_counts(links[0].workspace_id, ids).await?;
            links.iter_mut().zip(counts).for_each(|(link, count)| link.set_count(count));
        }
        Ok(())
    }
}
