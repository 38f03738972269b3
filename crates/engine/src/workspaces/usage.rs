//! How much of its plan a workspace has used.

use std::sync::Arc;

use serde::Serialize;
use utoipa::ToSchema;

use crate::plans::{Plan, Terms};
use crate::{Caller, Engine, Permission, Result, domains};

/// Each figure takes in the sponsor's other workspaces, which share the plan.
#[derive(Serialize, ToSchema)]
pub struct Usage {
    plan: Plan,
    links: i64,
    /// Those that are added or claimed.
    domains: i64,
    /// By people, in this UTC month.
    clicks: u64,
}

impl Engine {
    pub async fn usage(self: &Arc<Self>, caller: &Caller) -> Result<Usage> {
        caller.require(Permission::ReadLinks)?;
        let workspace = caller.workspace;
        let read = self.read(move |_, sql| {
            let terms = Terms::of(sql, workspace)?;
            let (workspaces, links): (Vec<_>, Vec<_>) = terms.sharers(sql)?.into_iter().unzip();
            let domains = domains::count(sql, workspaces.iter().copied())?;
            Ok((Usage { plan: terms.plan, links: links.into_iter().sum(), domains, clicks: 0 }, workspaces))
        });
        let (usage, workspaces) = read.await?;
        Ok(Usage { clicks: self.clicks_this_month(workspaces).await?, ..usage })
    }
}
