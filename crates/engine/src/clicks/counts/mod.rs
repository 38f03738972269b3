//! How often links were clicked, and which were clicked most: the stored counts plus the journal.

mod chunks;

use std::sync::Arc;

use brevi_sql::Sql;
use foldhash::HashMap;

pub(super) use self::chunks::Changes;
use super::format::{Batch, Field};
use super::{Links, Selection, journal};
use crate::ids::{LinkId, WorkspaceId};
use crate::{Engine, Result, Time};

#[derive(Clone, Copy, Default)]
pub(crate) struct Count {
    pub clicks: u64,
    pub last_click_at: Option<Time>,
}

impl Count {
    fn add(&mut self, clicks: u64, second: u32) {
        self.clicks += clicks;
        self.last_click_at = self.last_click_at.max(Some(Time::from_second(second)));
    }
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
    pub(crate) async fn click_counts(
        self: &Arc<Self>,
        workspace: WorkspaceId,
        links: Vec<LinkId>,
    ) -> Result<Vec<Count>> {
        if links.is_empty() {
            return Ok(Vec::new());
        }
        self.read_counts(move |engine, sql| {
            let mut sorted = links.clone();
            sorted.sort_unstable();
            sorted.dedup();
            let mut counts =
                engine.unfolded_counts(sql, &Selection::of(workspace, Links::only(links.clone())))?;
            let mut chunk = (LinkId(-1), Vec::new());
            for link in sorted {
                if link > chunk.0 {
                    chunk = chunks::around(sql, workspace, link)?;
                }
                if let Ok(index) = chunk.1.binary_search_by_key(&link, |entry| entry.0) {
                    counts.entry(link).or_default().add(chunk.1[index].1 as u64, chunk.1[index].2);
                }
            }
            Ok(links.iter().map(|link| counts.get(link).copied().unwrap_or_default()).collect())
        })
        .await
    }

    /// The rank of each link, in order.
    pub(crate) async fn ranks_of(
        self: &Arc<Self>,
        workspace: WorkspaceId,
        links: Vec<LinkId>,
    ) -> Result<Vec<Rank>> {
        let counts = self.click_counts(workspace, links.clone()).await?;
        Ok(links
            .into_iter()
            .zip(counts)
            .map(|(link, count)| Rank { clicks: count.clicks as i64, link })
            .collect())
    }

    /// Up to `limit` clicked links that rank below `after`, highest first. This reads every count of
    /// the workspace, which is far cheaper than keeping an index in step with each fold.
    pub(crate) async fn ranking(
        self: &Arc<Self>,
        workspace: WorkspaceId,
        after: Rank,
        limit: usize,
    ) -> Result<Vec<Rank>> {
        self.read_counts(move |engine, sql| {
            let mut unfolded = engine.unfolded_counts(sql, &Selection::of(workspace, Links::All))?;
            let mut best = crate::top::Top::new(limit);
            let mut offer = |link, clicks| {
                if (Rank { clicks, link }) < after {
                    best.offer(Rank { clicks, link }, || ());
                }
            };
            chunks::for_each(sql, workspace, |(link, clicks, _)| {
                offer(link, clicks + unfolded.remove(&link).map_or(0, |count| count.clicks as i64));
            })?;
            unfolded.into_iter().for_each(|(link, count)| offer(link, count.clicks as i64));
            Ok(best.finish().into_iter().map(|(rank, ())| rank).collect())
        })
        .await
    }

    /// People's clicks on every link of the instance.
    pub(crate) async fn all_clicks(self: &Arc<Self>) -> Result<u64> {
        self.read_clicks(|engine, sql| {
            let mut sum = chunks::sum(sql)?;
            engine.clicks_read.for_each_batch(sql, (journal::folded(sql)?, i64::MAX), |batch| {
                let (_, columns) = Batch::parse(batch)?;
                let [bots, clicks] = [Field::Bot, Field::Count].map(|field| columns.field(field));
                sum += columns
                    .all_rows()
                    .into_iter()
                    .filter(|&row| bots[row] == 0)
                    .map(|row| u64::from(clicks[row]))
                    .sum::<u64>();
                Ok(())
            })?;
            Ok(sum)
        })
        .await
    }

    async fn read_counts<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&Self, &Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let engine = self.clone();
        self.store.click_counts.read(move |sql| sql.snapshot(|| job(&engine, sql))).await
    }

    fn unfolded_counts(&self, sql: &Sql, selection: &Selection) -> Result<HashMap<LinkId, Count>> {
        let mut counts = HashMap::<_, Count>::default();
        self.clicks_read.for_each_batch(sql, (journal::folded(sql)?, i64::MAX), |batch| {
            let (_, columns) = Batch::parse(batch)?;
            let [bots, clicks, seconds] =
                [Field::Bot, Field::Count, Field::Second].map(|field| columns.field(field));
            let link = columns.links();
            for row in selection.batch_rows(&columns).into_iter().filter(|&row| bots[row] == 0) {
                counts.entry(link(row)).or_default().add(clicks[row].into(), seconds[row]);
            }
            Ok(())
        })?;
        Ok(counts)
    }
}
