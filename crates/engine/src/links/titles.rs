//! Gives links the titles of their destinations. A title that someone wrote is never replaced.

use std::sync::Arc;

use brevi_sql::Sql;

use super::Fields;
use super::record::Record;
use crate::access::Actor;
use crate::changes::Kind;
use crate::checks::{Purpose, enqueue};
use crate::ids::LinkId;
use crate::plans::Terms;
use crate::{Caller, Code, Engine, Error, Permission, Result};

impl Fields {
    fn takes_a_title(&self) -> bool {
        (self.title.is_none() || self.is_title_fetched) && self.lifespan.deleted_at.is_none()
    }

    /// A password or a limit hides a destination, which may also be good for one visit only.
    pub(super) fn gets_a_title_unasked(&self, terms: &Terms) -> bool {
        terms.fetches_titles
            && self.takes_a_title()
            && self.max_clicks.is_none()
            && self.options.password.is_none()
    }
}

impl Engine {
    /// The title comes later, if the page has one.
    pub async fn fetch_title(self: &Arc<Self>, caller: &Caller, id: &str) -> Result<()> {
        let (caller, id) = self.reach_link(caller, id, Permission::ChangeLinks).await?;
        self.change(&caller, ("fetch title", id), |engine, sql, caller, (_, id)| {
            if !Record::load(sql, &engine.codec, caller.workspace, id)?.fields.takes_a_title() {
                return Err(Error::new(
                    Code::Conflict,
                    "the link is deleted, or has a title of its own; clear that first",
                ));
            }
            enqueue(sql, [(id, Purpose::AskedTitle)], engine.clock().now())
        })
        .await
    }

    pub(crate) fn url_for_title(&self, sql: &Sql, link: LinkId, is_asked: bool) -> Result<Option<String>> {
        let Some(Record { workspace, fields, flag: None, .. }) = self.records(sql, &[link])?.pop() else {
            return Ok(None);
        };
        let is_wanted = if is_asked {
            fields.takes_a_title()
        } else {
            fields.gets_a_title_unasked(&Terms::of(sql, workspace)?)
        };
        Ok(is_wanted.then(|| fields.url.into_string()))
    }

    /// No visitor sees a title, so no cache has to hear of it before the log tells.
    pub(crate) fn save_title(&self, sql: &Sql, link: LinkId, title: String) -> Result<()> {
        let Some(before) = self.records(sql, &[link])?.pop() else { return Ok(()) };
        let mut after = before.clone();
        (after.fields.title, after.fields.is_title_fetched) = (Some(title), true);
        self.save_edit(sql, Kind::LinkUpdated, Actor::default(), &before, after).map(drop)
    }
}
