//! Sorts a filtered list by clicks, although links and clicks are in databases that cannot be joined.

use std::sync::Arc;

use foldhash::HashSet;

use super::filter::Filter;
use crate::clicks::Rank;
use crate::ids::{LinkId, WorkspaceId};
use crate::{Engine, Result};

/// Up to this many matches are ranked in memory. More are common enough to be met soon when
/// walking down the ranking.
const FEW: usize = 2000;
const MAX_STEP: usize = 65_536;

impl Engine {
    /// Up to `limit` matching links that rank below `after`, highest first.
    pub(super) async fn most_clicked(
        self: &Arc<Self>,
        workspace: WorkspaceId,
        filter: &Arc<Filter>,
        after: Rank,
        limit: usize,
    ) -> Result<Vec<Rank>> {
        let few = self.matching(filter, Rank::TOP.link, FEW + 1).await?;
        let mut found = Vec::new();
        if few.len() <= FEW {
            found = self.ranks_of(workspace, few).await?;
            found.retain(|rank| *rank < after);
            found.sort_unstable_by(|a, b| b.cmp(a));
        } else {
            self.walk_clicked(workspace, filter, after, limit, &mut found).await?;
            let below = if after.clicks == 0 { after.link } else { Rank::TOP.link };
            self.walk_unclicked(workspace, filter, below, limit, &mut found).await?;
        }
        found.truncate(limit);
        Ok(found)
    }

    async fn walk_clicked(
        self: &Arc<Self>,
        workspace: WorkspaceId,
        filter: &Arc<Filter>,
        mut after: Rank,
        limit: usize,
        found: &mut Vec<Rank>,
    ) -> Result<()> {
        let mut step = limit;
        while found.len() < limit {
            let ranks = self.ranking(workspace, after, step).await?;
            let Some(&last) = ranks.last() else { break };
            let matches = self.matching_among(filter, ranks.iter().map(|rank| rank.link).collect()).await?;
            let matches: HashSet<_> = matches.into_iter().collect();
            found.extend(ranks.into_iter().filter(|rank| matches.contains(&rank.link)));
            (after, step) = (last, (step * 4).min(MAX_STEP));
        }
        Ok(())
    }

    async fn walk_unclicked(
        self: &Arc<Self>,
        workspace: WorkspaceId,
        filter: &Arc<Filter>,
        mut below: LinkId,
        limit: usize,
        found: &mut Vec<Rank>,
    ) -> Result<()> {
        let mut step = limit;
        while found.len() < limit {
            let links = self.matching(filter, below, step).await?;
            let Some(&last) = links.last() else { break };
            found.extend(self.ranks_of(workspace, links).await?.into_iter().filter(|rank| rank.clicks == 0));
            (below, step) = (last, (step * 4).min(MAX_STEP));
        }
        Ok(())
    }
}
