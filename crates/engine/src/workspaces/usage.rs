//! How much of its plan a workspace has used.

use std::sync::Arc;

use serde::Serialize;
use utoipa::ToSchema;

use crate::plans::{Plan, Terms};
use crate::{Caller, Engine, Permission, Result};

/// Each figure takes in the sponsor's other workspaces, which share the plan.
#[derive(Serialize, ToSchema)]
pub struct Usage {
    plan: Plan,
    links: i64,
    /// By people, in this UTC month.
    clicks: u64,
}

impl Engine {
    pub async fn usage(self: &Arc<Self>, caller: &Caller) -> Result<Usage> {
        caller.require(Permission::ReadLinks)?;
        let workspace = caller.workspace;
        let (sharers, plan) = self
            .read(move |_, sql| {
                Terms::of(sql, workspace).and_then(|terms| Ok((terms.sharers(sql)?, terms.plan)))
            })
            .await?;
        let (workspaces, links): (Vec<_>, Vec<_>) = sharers.into_iter().unzip();
        Ok(Usage { plan, links: links.into_iter().sum(), clicks: self.clicks_this_month(workspaces).await? })
    }
}
