//! Lists links in numbered pages, as other shorteners' clients ask for them. Each page looks at every match.

use std::ops::RangeInclusive;
use std::sync::Arc;

use brevi_sql::Value;
use foldhash::HashSet;
use jiff::Timestamp;
use rand::seq::SliceRandom;

use super::filter::Filter;
use super::{Link, LinkQuery};
use crate::clicks::Rank;
use crate::ids::LinkId;
use crate::{Caller, Engine, Permission, Result, Time};

/// Texts are sorted by this many of their first characters.
const SORT_KEY: usize = 100;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    Stored,
    Created,
    Clicks,
    Slug,
    Url,
    Title,
    Random,
}

/// Links that match all of some queries, or any of them.
#[derive(Default)]
pub struct Match {
    pub queries: Vec<LinkQuery>,
    pub needs_all: bool,
}

#[derive(Default)]
pub struct NumberedQuery {
    pub with: Vec<Match>,
    pub without: Vec<Match>,
    pub created: Option<RangeInclusive<Timestamp>>,
    pub order: Order,
    pub is_descending: bool,
    pub skip: usize,
    pub limit: usize,
}

impl Engine {
    /// How many links match, and those of the page.
    pub async fn numbered_links(
        self: &Arc<Self>,
        caller: &Caller,
        query: NumberedQuery,
    ) -> Result<(usize, Vec<Link>)> {
        caller.require(Permission::ReadLinks)?;
        let mut ids = self.all_matching(caller, LinkQuery::default()).await?;
        let tests = query
            .with
            .into_iter()
            .map(|test| (test, true))
            .chain(query.without.into_iter().map(|test| (test, false)));
        for (test, is_wanted) in Vec::from_iter(tests.filter(|(test, _)| !test.queries.is_empty())) {
            let mut matched = None::<HashSet<_>>;
            for query in test.queries {
                let found = HashSet::from_iter(self.all_matching(caller, query).await?);
                matched = Some(match matched {
                    None => found,
                    Some(before) if test.needs_all => &before & &found,
                    Some(before) => &before | &found,
                });
            }
            ids.retain(|id| matched.as_ref().is_some_and(|matched| matched.contains(id)) == is_wanted);
        }
        let (order, created) = (query.order, query.created);
        if created.is_some() || !matches!(order, Order::Stored | Order::Clicks | Order::Random) {
            let sort = self.read(move |engine, sql| {
                let mut keyed = Vec::new();
                for ids in ids.chunks(1000) {
                    let select =
                        "SELECT id, created_at, slug, coalesce(title, ''), url FROM links WHERE id = ANY($1)";
                    keyed.extend(sql.any(
                        select,
                        &[],
                        &Vec::from_iter(ids.iter().copied().map(Value::from)),
                        |row| {
                            let text = match order {
                                Order::Slug => row.get::<&str>(2)?.into(),
                                Order::Title => row.get::<&str>(3)?.into(),
                                Order::Url => engine.codec.decode(row.get(4)?)?,
                                _ => "".into(),
                            };
                            Ok((
                                format!("{text:.SORT_KEY$}").to_lowercase(),
                                row.get::<Time>(1)?,
                                row.get::<LinkId>(0)?,
                            ))
                        },
                    )?);
                }
                keyed.retain(|(_, time, _)| {
                    created.as_ref().is_none_or(|span| span.contains(&Timestamp::from(*time)))
                });
                keyed.sort_unstable_by(|one, other| other.cmp(one));
                Ok(keyed.into_iter().map(|(.., id)| id).collect())
            });
            ids = sort.await?;
        }
        if order == Order::Clicks {
            let mut ranks = self.ranks_of(caller.workspace, ids).await?;
            ranks.sort_unstable_by(|one, other| other.cmp(one));
            ids = ranks.into_iter().map(|rank| rank.link).collect();
        }
        match order {
            Order::Random => ids.shuffle(&mut rand::rng()),
            _ if !query.is_descending => ids.reverse(),
            _ => {}
        }
        let page = ids.iter().skip(query.skip).take(query.limit).copied().collect();
        Ok((ids.len(), self.links_in_order(page, self.clock().now()).await?))
    }

    /// Newest first.
    async fn all_matching(self: &Arc<Self>, caller: &Caller, query: LinkQuery) -> Result<Vec<LinkId>> {
        let filter = Arc::new(Filter::new(self, Some(caller.workspace), query)?);
        self.matching(&filter, Rank::TOP.link, u32::MAX as usize).await
    }
}
