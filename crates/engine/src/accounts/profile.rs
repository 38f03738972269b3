//! What callers can learn of themselves.

use std::sync::Arc;

use serde::Serialize;
use utoipa::ToSchema;

use super::User;
use crate::access::{Permissions, Via};
use crate::ids::UserId;
use crate::workspaces::Workspace;
use crate::{Caller, Engine, Permission, Result};

#[derive(Serialize, ToSchema)]
pub struct Profile {
    user: User,
    /// The one that this request acts in.
    workspace: Workspace,
    /// What this request's credentials may do there.
    #[schema(value_type = Vec<Permission>)]
    permissions: Permissions,
    /// With a session cookie, what changes send as `X-CSRF-Token`.
    csrf_token: Option<String>,
}

impl Engine {
    pub async fn profile(self: &Arc<Self>, caller: &Caller) -> Result<Profile> {
        let caller = caller.clone();
        self.read(move |engine, sql| {
            Ok(Profile {
                user: User::load(sql, caller.user.unwrap_or(UserId(0)))?,
                workspace: Workspace::load(sql, caller.workspace, caller.user)?,
                permissions: caller.permissions,
                csrf_token: if let Via::Cookie(session) = caller.via {
                    Some(engine.csrf_token(session))
                } else {
                    None
                },
            })
        })
        .await
    }
}
