//! Turns anonymous shortening on and off.

use std::sync::Arc;

use brevi_sql::{Sql, values};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use crate::changes::{Change, Kind};
use crate::idempotency::Replayable;
use crate::ids::WorkspaceId;
use crate::{Caller, Code, Engine, Error, Permission, Result};

/// No user can give a workspace this name.
const WORKSPACE_NAME: &str = "(anonymous)";

#[derive(Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AnonymousSettings {
    /// Whether anyone may shorten a URL on the home page, on the plan `anonymous`.
    pub enabled: bool,
}

impl Replayable for AnonymousSettings {}

fn is_enabled(sql: &Sql) -> Result<bool> {
    Ok(sql.value("SELECT anonymous FROM instance", &[])?.unwrap_or(false))
}

impl Engine {
    pub async fn takes_anonymous_links(self: &Arc<Self>) -> Result<bool> {
        self.require_store()?;
        self.promptly(self.store.lookups.read(is_enabled)).await
    }

    pub(super) async fn require_anonymous(self: &Arc<Self>) -> Result<()> {
        let refusal =
            || Error::new(Code::Forbidden, "this site shortens links only for those who have an account");
        self.takes_anonymous_links().await?.then_some(()).ok_or_else(refusal)
    }

    pub async fn anonymous_settings(self: &Arc<Self>, caller: &Caller) -> Result<AnonymousSettings> {
        caller.require(Permission::Administer)?;
        Ok(AnonymousSettings { enabled: self.takes_anonymous_links().await? })
    }

    pub async fn set_anonymous(
        self: &Arc<Self>,
        caller: &Caller,
        new: AnonymousSettings,
    ) -> Result<AnonymousSettings> {
        caller.require(Permission::Administer)?;
        self.change(caller, new, |engine, sql, caller, new @ AnonymousSettings { enabled }| {
            if is_enabled(sql)? != enabled {
                sql.execute("UPDATE instance SET anonymous = $1", &values![enabled])?;
                let found = "INSERT INTO workspaces (id, name, created_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
                sql.execute(found, &values![WorkspaceId::ANONYMOUS, WORKSPACE_NAME, engine.clock().now()])?;
                let change = Change::new(Kind::SettingsUpdated, caller.actor());
                engine.log(sql, change.values(json!({"anonymous": !enabled}), json!({"anonymous": enabled})))?;
            }
            Ok(new)
        })
        .await
    }
}
