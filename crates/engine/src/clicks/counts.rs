//! How often links were clicked, and which were clicked most.

use std::sync::Arc;

use brevi_sql::{Sql, Value, values};
use foldhash::{HashMap, HashSet};

use super::tail::Tail;
use crate::ids::{LinkId, WorkspaceId};
use crate::{Engine, Result, Time};

/// With more links than this in the tail, a ranking goes by the folded totals alone.
const MAX_FRESH_LINKS: usize = 5000;

#[derive(Clone, Copy, Default)]
pub(crate) struct Count {
    pub clicks: u64,
    pub last_click_at: Option<Time>,
}

/// A link's place in the order by clicks. Ties go to the newer link.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank {
    pub clicks: i64,
    pub link: LinkId,
}

impl Rank {
    /// Above every link.
    pub(crate) const TOP: Self = Self { clicks: i64::MAX, link: LinkId(i64::MAX) };

    pub(crate) fn unclicked(link: LinkId) -> Self {
        Self { clicks: 0, link }
    }
}

impl Engine {
    /// The current count of each link, in order.
    pub(crate) async fn click_counts(self: &Arc<Self>, links: Vec<LinkId>) -> Result<Vec<Count>> {
        if links.is_empty() {
            return Ok(Vec::new());
        }
        self.read_clicks(move |sql, tail| counts(sql, Some(tail), &links)).await
    }

    /// The rank of each link, in order, by the same counts as [`ranking`](Self::ranking).
    pub(crate) async fn ranks_of(
        self: &Arc<Self>,
        workspace: WorkspaceId,
        links: Vec<LinkId>,
    ) -> Result<Vec<Rank>> {
        self.read_clicks(move |sql, tail| ranks(sql, fresh_links(tail, workspace).map(|_| tail), &links))
            .await
    }

    /// Up to `limit` clicked links that rank below `after`, highest first.
    pub(crate) async fn ranking(
        self: &Arc<Self>,
        workspace: WorkspaceId,
        after: Rank,
        limit: usize,
    ) -> Result<Vec<Rank>> {
        self.read_clicks(move |sql, tail| {
            let fresh = fresh_links(tail, workspace).unwrap_or_default();
            let mut ranking = sql.all(
                "SELECT clicks, link_id FROM link_clicks WHERE workspace_id = $1 AND (clicks, link_id) < ($2, $3)
                 ORDER BY clicks DESC, link_id DESC LIMIT $4",
                &values![workspace, after.clicks, after.link, (limit + fresh.len()) as i64],
                |row| Ok(Rank { clicks: row.get(0)?, link: row.get(1)? }),
            )?;
            ranking.retain(|rank| !fresh.contains(&rank.link));
            ranking.extend(ranks(sql, Some(tail), &Vec::from_iter(fresh))?.into_iter().filter(|rank| *rank < after));
            ranking.sort_unstable_by(|a, b| b.cmp(a));
            ranking.truncate(limit);
            Ok(ranking)
        })
        .await
    }

    async fn read_clicks<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&Sql, &Tail) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let engine = self.clone();
        self.store
            .click_readers
            .read(move |sql| {
                // Locked before the snapshot starts, so that the tail only ever moves forward.
                let mut tail = engine.clicks.tail.lock();
                sql.snapshot(|| tail.refresh(sql).and_then(|()| job(sql, &tail)))
            })
            .await
    }
}

fn fresh_links(tail: &Tail, workspace: WorkspaceId) -> Option<HashSet<LinkId>> {
    let links: Vec<_> = tail
        .links()
        .filter(|(_, sum)| sum.workspace == workspace)
        .map(|(link, _)| *link)
        .take(MAX_FRESH_LINKS + 1)
        .collect();
    (links.len() <= MAX_FRESH_LINKS).then(|| links.into_iter().collect())
}

fn ranks(sql: &Sql, tail: Option<&Tail>, links: &[LinkId]) -> Result<Vec<Rank>> {
    Ok(counts(sql, tail, links)?
        .into_iter()
        .zip(links)
        .map(|(count, &link)| Rank { clicks: count.clicks as i64, link })
        .collect())
}

fn counts(sql: &Sql, tail: Option<&Tail>, links: &[LinkId]) -> Result<Vec<Count>> {
    let ids: Vec<_> = links.iter().map(|&link| Value::from(link)).collect();
    let folded = sql.any(
        "SELECT link_id, clicks, last_click_at FROM link_clicks WHERE link_id = ANY($1)",
        &[],
        &ids,
        |row| {
            Ok((
                row.get::<LinkId>(0)?,
                Count { clicks: row.get::<i64>(1)? as u64, last_click_at: row.get(2)? },
            ))
        },
    )?;
    let folded: HashMap<_, _> = folded.into_iter().collect();
    let current = |link: &LinkId| {
        tail.iter().flat_map(|tail| tail.sums(*link)).fold(
            folded.get(link).copied().unwrap_or_default(),
            |count, sum| Count {
                clicks: count.clicks + u64::from(sum.clicks),
                last_click_at: count.last_click_at.max(Some(Time::from_seconds(sum.last_second.into()))),
            },
        )
    };
    Ok(links.iter().map(current).collect())
}
