//! What a workspace asks Brevi to do by itself.

use std::sync::Arc;

use brevi_sql::{Sql, columns, values};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::no_such_workspace;
use crate::changes::{Change, Kind};
use crate::idempotency::Replayable;
use crate::ids::WorkspaceId;
use crate::{Caller, Engine, Permission, Result};

/// Each makes Brevi visit destinations, which uses up any that is good for one visit only.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkspaceSettings {
    /// Whether new links without a title get that of their destination.
    fetch_titles: bool,
    /// Whether destinations are checked on a schedule, and owners told of broken ones.
    check_links: bool,
}

impl Replayable for WorkspaceSettings {}

fn read(sql: &Sql, workspace: WorkspaceId) -> Result<WorkspaceSettings> {
    let statement = "SELECT fetch_titles, CASE WHEN checks_due_at IS NULL THEN 0 ELSE 1 END FROM workspaces WHERE id = $1";
    sql.optional(statement, &values![workspace], |row| {
        Ok(columns!(row => WorkspaceSettings { fetch_titles, check_links }))
    })?
    .ok_or_else(no_such_workspace)
}

impl Engine {
    pub async fn workspace_settings(self: &Arc<Self>, caller: &Caller) -> Result<WorkspaceSettings> {
        caller.require(Permission::ReadLinks)?;
        let workspace = caller.workspace;
        self.read(move |_, sql| read(sql, workspace)).await
    }

    pub async fn set_workspace_settings(
        self: &Arc<Self>,
        caller: &Caller,
        new: WorkspaceSettings,
    ) -> Result<WorkspaceSettings> {
        caller.require(Permission::ManageWorkspace)?;
        self.change(caller, new, |engine, sql, caller, new| {
            let (workspace, old) = (caller.workspace, read(sql, caller.workspace)?);
            sql.execute("UPDATE workspaces SET fetch_titles = $2 WHERE id = $1", &values![workspace, new.fetch_titles])?;
            if old.check_links != new.check_links {
                let due_at = new.check_links.then(|| engine.clock().now());
                sql.execute("UPDATE workspaces SET checks_due_at = $2 WHERE id = $1", &values![workspace, due_at])?;
                // With no more checks, nothing would ever take a mark away.
                let unmark = "UPDATE links SET broken_at = NULL, broken_reason = NULL WHERE workspace_id = $1 AND broken_at IS NOT NULL";
                sql.execute(unmark, &values![workspace])?;
            }
            if old != new {
                engine.log(sql, Change::new(Kind::WorkspaceSettingsUpdated, caller.actor()).within(workspace).values(old, new))?;
            }
            Ok(new)
        })
        .await
    }
}
