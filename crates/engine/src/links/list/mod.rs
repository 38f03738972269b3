//! Lists a workspace's links, a page at a time.

mod by_clicks;
mod filter;
mod numbered;

use std::sync::Arc;

use foldhash::HashMap;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use self::filter::Filter;
pub use self::numbered::{Match, NumberedQuery, Order};
use super::{Link, Status};
use crate::abuse::Level;
use crate::clicks::Rank;
use crate::cursor::{self, check_limit};
use crate::ids::LinkId;
use crate::{Caller, Engine, Error, Page, Permission, Result, Time};

/// The order of a list, highest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Sort {
    #[default]
    Created,
    Clicks,
}

/// Which links to list. Every filter that is given must hold.
#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct LinkQuery {
    /// Text within a slug, the title or the destination, in any case.
    pub q: Option<String>,
    /// An exact slug or alias.
    pub slug: Option<String>,
    /// The exact destination, read as it is when a link is made.
    pub url: Option<String>,
    /// Links with a slug or an alias on it.
    pub domain: Option<String>,
    pub tag: Option<String>,
    /// Without it, every link that is not deleted.
    #[param(inline)]
    pub status: Option<Status>,
    /// Whether the destination has been found broken.
    pub broken: Option<bool>,
    /// What screening holds against it.
    #[param(inline)]
    pub flag: Option<Level>,
    /// A user's id or e-mail address.
    pub created_by: Option<String>,
    /// `created` by default.
    #[param(inline)]
    pub sort: Option<Sort>,
    #[param(minimum = 1, maximum = 1000, default = 50)]
    pub limit: Option<usize>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
}

impl Engine {
    /// The links of the caller's workspace, or with `everyones` those of the whole instance.
    pub async fn list_links(
        self: &Arc<Self>,
        caller: &Caller,
        everyones: bool,
        query: LinkQuery,
    ) -> Result<Page<Link>> {
        caller.require(if everyones { Permission::ReadEverywhere } else { Permission::ReadLinks })?;
        if everyones && (query.tag.is_some() || query.sort == Some(Sort::Clicks)) {
            let field = if query.tag.is_some() { "tag" } else { "sort" };
            return Err(Error::invalid(
                field,
                "tags and sorting by clicks work within one workspace; list its links with X-Workspace",
            ));
        }
        let limit = check_limit(query.limit, 50)?;
        let sort = query.sort.unwrap_or_default();
        let list = format!("links by {sort:?}");
        let parse =
            |text| cursor::parse(&list, text).map(|[clicks, link]| Rank { clicks, link: LinkId(link) });
        let after = query.cursor.as_deref().map_or(Ok(Rank::TOP), parse)?;
        let filter = Arc::new(Filter::new(self, (!everyones).then_some(caller.workspace), query)?);
        // One more than a page tells whether there is another.
        let mut ranks = match sort {
            Sort::Clicks => self.most_clicked(caller.workspace, &filter, after, limit + 1).await?,
            Sort::Created => self
                .matching(&filter, after.link, limit + 1)
                .await?
                .into_iter()
                .map(Rank::unclicked)
                .collect(),
        };
        let next_cursor = (ranks.len() > limit)
            .then(|| cursor::write(&list, &[ranks[limit - 1].clicks, ranks[limit - 1].link.0]));
        ranks.truncate(limit);
        let items = self.links_in_order(ranks.iter().map(|rank| rank.link).collect(), filter.now).await?;
        Ok(Page { items, next_cursor })
    }

    async fn links_in_order(self: &Arc<Self>, ids: Vec<LinkId>, now: Time) -> Result<Vec<Link>> {
        let read = self.read(move |engine, sql| {
            let mut records =
                HashMap::from_iter(engine.records(sql, &ids)?.into_iter().map(|record| (record.id, record)));
            Ok(ids.iter().filter_map(|id| Some(engine.show(records.remove(id)?, now))).collect())
        });
        let mut links: Vec<Link> = read.await?;
        self.add_counts(links.iter_mut().collect()).await?;
        Ok(links)
    }
}
