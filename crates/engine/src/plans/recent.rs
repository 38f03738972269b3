//! Workspaces' terms as they were a moment ago, for what is decided before a write.

use std::sync::Arc;

use super::Terms;
use crate::access::Recent;
use crate::ids::WorkspaceId;
use crate::{Engine, Result};

pub(crate) type RecentTerms = Recent<WorkspaceId, Arc<Terms>>;

impl Engine {
    pub(crate) async fn terms(self: &Arc<Self>, workspace: WorkspaceId) -> Result<Arc<Terms>> {
        let read = async {
            self.promptly(self.store.lookups.read(move |sql| Terms::of(sql, workspace).map(Arc::new))).await
        };
        self.recent_terms.get_or(self, workspace, read).await
    }
}
