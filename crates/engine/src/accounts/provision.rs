//! Makes a key for anyone, and their user too if they are new.

use std::sync::Arc;

use super::users::{self, NewUser};
use super::{KeyRequest, User, email};
use crate::workspaces::{self, Workspace, members};
use crate::{Caller, Engine, Error, MemberRole, Permission, Result, Role, plans};

/// `role` and `plan` apply to a new user, and must match an existing one's.
pub struct Provision {
    pub email: String,
    pub role: Option<Role>,
    pub plan: Option<String>,
    /// A workspace that the user joins, as an editor. Without it the key is for their own.
    pub workspace: Option<String>,
    /// Without scopes, the key can do all that its user can.
    pub key: KeyRequest,
}

pub struct Provisioned {
    pub key: String,
    pub workspace: String,
    pub is_new_user: bool,
}

impl Engine {
    pub async fn provision(self: &Arc<Self>, caller: &Caller, request: Provision) -> Result<Provisioned> {
        caller.require(Permission::Administer)?;
        let (caller, Provision { email, role, plan, workspace, key }) = (caller.clone(), request);
        let email = email::parse(&email)?;
        self.write(move |engine, sql| {
            let (known, actor) = (users::lookup(sql, &email)?, caller.actor());
            let new = NewUser { email: &email, role: role.unwrap_or(Role::User), plan: plan.as_deref().unwrap_or(plans::UNLIMITED), password_hash: None };
            let user = User::load(sql, known.map_or_else(|| engine.create_user(sql, actor, new), Ok)?)?;
            for (field, asked, held) in [("role", role.map(Role::as_str), user.role.as_str()), ("plan", plan.as_deref(), &user.plan)] {
                if asked.is_some_and(|asked| asked != held) {
                    return Err(Error::invalid(field, format!("{email} already has the {field} {held}; leave out the {field} to make a key for them")));
                }
            }
            let workspace = workspace.map_or(Ok(user.home_workspace_id), |name| workspaces::find(sql, &name))?;
            if members::role(sql, workspace, user.id)?.is_none() {
                engine.seat(sql, actor, workspace, user.id, MemberRole::Editor)?;
            }
            let key = engine.insert_key(sql, actor, (user.id, workspace), key)?.key;
            Ok(Provisioned { key, workspace: Workspace::load(sql, workspace, None)?.name, is_new_user: known.is_none() })
        })
        .await
    }
}
