//! Reads links together with their clicks.

use std::sync::Arc;

use super::Link;
use super::record::{Record, no_such_link};
use crate::accounts::Permission;
use crate::ids::LinkId;
use crate::{Caller, Engine, Result};

impl Engine {
    /// One link of the caller's workspace, even if it is deleted.
    pub async fn link(self: &Arc<Self>, caller: Caller, id: &str) -> Result<Link> {
        caller.require(Permission::ReadLinks)?;
        let id = LinkId::parse(id).ok_or_else(no_such_link)?;
        let record =
            self.read(move |engine, sql| Record::load(sql, &engine.codec, caller.workspace, id)).await?;
        let mut link = self.show(record, self.clock().now());
        self.add_counts(caller, vec![&mut link]).await?;
        Ok(link)
    }

    pub(super) async fn add_counts(self: &Arc<Self>, caller: Caller, links: Vec<&mut Link>) -> Result<()> {
        let (ids, links): (Vec<_>, Vec<_>) =
            links.into_iter().filter_map(|link| Some((LinkId::parse(&link.id)?, link))).unzip();
        for (link, count) in links.into_iter().zip(self.click_counts(caller.workspace, ids).await?) {
            link.set_count(count);
        }
        Ok(())
    }
}
