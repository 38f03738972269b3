//! Workspaces' terms as they were a moment ago, for what is decided before a write.

use std::sync::Arc;
use std::time::{Duration, Instant};

use quick_cache::sync::Cache;

use super::Terms;
use crate::ids::WorkspaceId;
use crate::{Engine, Result};

/// As long as a key's standing is.
const TRUST_FOR: Duration = Duration::from_millis(500);

/// With when each was read, and in which era of the standings.
pub(crate) struct RecentTerms(Cache<WorkspaceId, (Arc<Terms>, Instant, u64)>);

impl Default for RecentTerms {
    fn default() -> Self {
        Self(Cache::new(1024))
    }
}

impl Engine {
    pub(crate) async fn terms(self: &Arc<Self>, workspace: WorkspaceId) -> Result<Arc<Terms>> {
        let (asked, era) = (Instant::now(), self.standings.era());
        if let Some((terms, read, its_era)) = self.recent_terms.0.get(&workspace)
            && its_era == era
            && asked - read < TRUST_FOR
        {
            return Ok(terms);
        }
        let terms =
            Arc::new(self.promptly(self.store.lookups.read(move |sql| Terms::of(sql, workspace))).await?);
        self.recent_terms.0.insert(workspace, (terms.clone(), asked, era));
        Ok(terms)
    }
}
