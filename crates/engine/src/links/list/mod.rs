//! Lists a workspace's links, a page at a time.

mod by_clicks;
mod filter;

use std::sync::Arc;

use brevi_sql::Value;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use self::filter::Filter;
use super::record::Record;
use super::{Link, Status};
use crate::accounts::Permission;
use crate::clicks::Rank;
use crate::cursor::{self, check_limit};
use crate::ids::LinkId;
use crate::{Caller, Engine, Result};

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
    /// Text within the slug, title or destination, in any case.
    pub q: Option<String>,
    /// The exact slug.
    pub slug: Option<String>,
    /// The exact destination, read as it is when a link is made.
    pub url: Option<String>,
    pub domain: Option<String>,
    pub tag: Option<String>,
    /// Without it, every link that is not deleted.
    #[param(inline)]
    pub status: Option<Status>,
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

#[derive(Debug, Serialize, ToSchema)]
pub struct LinkPage {
    pub items: Vec<Link>,
    /// Null on the last page.
    #[schema(required)]
    pub next_cursor: Option<String>,
}

impl Engine {
    pub async fn list_links(self: &Arc<Self>, caller: Caller, query: LinkQuery) -> Result<LinkPage> {
        caller.require(Permission::ReadLinks)?;
        let limit = check_limit(query.limit, 50)?;
        let sort = query.sort.unwrap_or_default();
        let list = format!("links by {sort:?}");
        let parse =
            |text| cursor::parse(&list, text).map(|[clicks, link]| Rank { clicks, link: LinkId(link) });
        let after = query.cursor.as_deref().map_or(Ok(Rank::TOP), parse)?;
        let filter = Arc::new(Filter::new(self, caller.workspace, query)?);
        // One more than a page tells whether there is another.
        let mut ranks = match sort {
            Sort::Clicks => self.most_clicked(&filter, after, limit + 1).await?,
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
        let mut items: Vec<Link> = self
            .read(move |engine, sql| {
                let ids: Vec<_> = ranks.iter().map(|rank| Value::from(rank.link)).collect();
                let records = Record::load_any(sql, &engine.codec, "id = ANY($1)", &ids)?;
                let mut records: HashMap<_, _> =
                    records.into_iter().map(|record| (record.id, record)).collect();
                Ok(ranks
                    .iter()
                    .filter_map(|rank| Some(engine.show(records.remove(&rank.link)?, filter.now)))
                    .collect())
            })
            .await?;
        self.add_counts(caller, items.iter_mut().collect()).await?;
        Ok(LinkPage { items, next_cursor })
    }
}
