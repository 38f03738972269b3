//! Lists links in numbered pages, as other shorteners' clients ask for them.

use std::cmp::Reverse;
use std::ops::RangeInclusive;
use std::sync::Arc;

use brevi_sql::{Value, values};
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
const NEAR_THE_TOP: usize = 10_000;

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
        let is_filtered = query.created.is_some()
            || query.with.iter().chain(&query.without).any(|test| !test.queries.is_empty());
        let (skip, limit) = (query.skip, query.limit);
        let first = if is_filtered { None } else { self.first_of_all(caller, &query).await? };
        let (total, ids) = match first {
            Some(first) => first,
            None => self.all_in_order(caller, query).await.map(|ids| (ids.len(), ids))?,
        };
        let page = ids.into_iter().skip(skip).take(limit).collect();
        Ok((total, self.links_in_order(page, self.clock().now()).await?))
    }

    /// How many links there are, and those up to the end of the page, if the order needs no list of them all.
    async fn first_of_all(
        self: &Arc<Self>,
        caller: &Caller,
        query: &NumberedQuery,
    ) -> Result<Option<(usize, Vec<LinkId>)>> {
        let (workspace, end) =
            (caller.workspace, query.skip.saturating_add(query.limit).min(u32::MAX as usize));
        let way = if query.is_descending { "DESC" } else { "ASC" };
        let ids = match query.order {
            Order::Clicks if query.is_descending && end <= NEAR_THE_TOP => {
                let all = Arc::new(Filter::new(self, Some(workspace), LinkQuery::default())?);
                self.most_clicked(workspace, &all, Rank::TOP, end.max(1))
                    .await?
                    .iter()
                    .map(|rank| rank.link)
                    .collect()
            }
            Order::Stored | Order::Created | Order::Random => {
                let by = match query.order {
                    Order::Created => format!("created_at {way}, id {way}"),
                    Order::Random => "random()".into(),
                    _ => format!("id {way}"),
                };
                let select = format!(
                    "SELECT id FROM links WHERE workspace_id = $1 AND deleted_at IS NULL ORDER BY {by} LIMIT $2"
                );
                self.read(move |_, sql| {
                    Ok(sql.all(&select, &values![workspace, end as i64], |row| row.get(0))?)
                })
                .await?
            }
            _ => return Ok(None),
        };
        let count = "SELECT links FROM workspaces WHERE id = $1";
        let total = self.read(move |_, sql| Ok(sql.value::<i64>(count, &values![workspace])?)).await?;
        Ok(Some((total.unwrap_or(0) as usize, ids)))
    }

    async fn passing(self: &Arc<Self>, caller: &Caller, test: Match) -> Result<Option<HashSet<LinkId>>> {
        let mut matched = None;
        for query in test.queries {
            let found = HashSet::from_iter(self.all_matching(caller, query).await?);
            matched = Some(match matched {
                None => found,
                Some(before) if test.needs_all => &before & &found,
                Some(before) => &before | &found,
            });
        }
        Ok(matched)
    }

    async fn all_in_order(self: &Arc<Self>, caller: &Caller, query: NumberedQuery) -> Result<Vec<LinkId>> {
        let mut narrowed = None::<Vec<_>>;
        for test in query.with {
            if let Some(passing) = self.passing(caller, test).await? {
                let ids = narrowed.get_or_insert_with(|| passing.iter().copied().collect());
                ids.retain(|id| passing.contains(id));
            }
        }
        let mut ids = match narrowed {
            Some(ids) => ids,
            None => self.all_matching(caller, LinkQuery::default()).await?,
        };
        ids.sort_unstable_by(|one, other| other.cmp(one));
        for test in query.without {
            let passing = self.passing(caller, test).await?.unwrap_or_default();
            ids.retain(|id| !passing.contains(id));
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
                match order {
                    Order::Stored => keyed.sort_unstable_by_key(|(.., id)| Reverse(*id)),
                    _ => keyed.sort_unstable_by(|one, other| other.cmp(one)),
                }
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
        Ok(ids)
    }

    /// Newest first.
    async fn all_matching(self: &Arc<Self>, caller: &Caller, query: LinkQuery) -> Result<Vec<LinkId>> {
        let filter = Arc::new(Filter::new(self, Some(caller.workspace), query)?);
        self.matching(&filter, Rank::TOP.link, u32::MAX as usize).await
    }
}
