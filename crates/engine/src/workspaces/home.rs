//! A user's home workspace, which is first named after their address.

use std::sync::Arc;

use brevi_sql::{Sql, values};
use serde_json::json;

use super::{Workspace, lookup};
use crate::access::Actor;
use crate::accounts::User;
use crate::changes::{Change, Kind};
use crate::ids::{UserId, WorkspaceId};
use crate::{Caller, Engine, Result};

impl Engine {
    /// Makes the caller's workspace the one that their sessions act in unless they name another.
    pub async fn make_home(self: &Arc<Self>, caller: &Caller) -> Result<User> {
        let user = caller.account()?;
        self.change(caller, "make home", move |engine, sql, caller, _| {
            super::members::role(sql, caller.workspace, user)?.ok_or_else(super::no_such_workspace)?;
            let home = |id| json!({"home_workspace_id": id});
            let change = Change::new(Kind::UserUpdated, caller.actor()).about(user);
            engine.log(
                sql,
                change.values(home(User::load(sql, user)?.home_workspace_id), home(caller.workspace)),
            )?;
            sql.execute(
                "UPDATE users SET home_workspace_id = $2 WHERE id = $1",
                &values![user, caller.workspace],
            )?;
            User::load(sql, user)
        })
        .await
    }

    /// Renames a workspace that was made for a user who is being erased, and named after their address.
    pub(crate) fn unname_after(&self, sql: &Sql, workspace: WorkspaceId, user: &User) -> Result<()> {
        let (name, stem) = (Workspace::load(sql, workspace, None)?.name, stem(&user.email));
        let is_generated = name
            .strip_prefix(&stem)
            .is_some_and(|rest| rest.is_empty() || rest.len() == 7 && rest.starts_with('-'));
        let founder =
            "SELECT user_id FROM changes WHERE workspace_id = $1 AND kind = $2 ORDER BY position LIMIT 1";
        if is_generated
            && !workspace.is_instances_own()
            && sql.value(founder, &values![workspace, Kind::MemberAdded])? == Some(user.id)
        {
            sql.execute(
                "UPDATE workspaces SET name = $2 WHERE id = $1",
                &values![workspace, name_after(sql, "workspace")?.as_str()],
            )?;
            sql.execute(
                "UPDATE changes SET new_values = NULL WHERE workspace_id = $1 AND kind = $2",
                &values![workspace, Kind::WorkspaceCreated],
            )?;
        }
        Ok(())
    }

    /// Gives a user who is not in their home workspace another: one that they are in, or a new one.
    pub(crate) fn rehome(&self, sql: &Sql, actor: Actor<'_>, user: UserId) -> Result<()> {
        let User { email, home_workspace_id, .. } = User::load(sql, user)?;
        let theirs: Vec<WorkspaceId> = sql.all(
            "SELECT workspace_id FROM members WHERE user_id = $1 ORDER BY workspace_id",
            &values![user],
            |row| row.get(0),
        )?;
        let home = match theirs.first() {
            _ if theirs.contains(&home_workspace_id) => return Ok(()),
            Some(&oldest) => oldest,
            None => self.insert_workspace(sql, actor, &name_after(sql, &email)?, user)?,
        };
        Ok(sql
            .execute("UPDATE users SET home_workspace_id = $2 WHERE id = $1", &values![user, home])
            .map(drop)?)
    }
}

/// From the part of `email` before the `@`.
fn stem(email: &str) -> String {
    email
        .chars()
        .take_while(|&c| c != '@')
        .take(40)
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
        .collect()
}

/// One that is free.
fn name_after(sql: &Sql, email: &str) -> Result<String> {
    let stem = stem(email);
    let mut name = stem.clone();
    while lookup(sql, &name)?.is_some() {
        name = format!("{stem}-{:06x}", rand::random_range(0..1 << 24));
    }
    Ok(name)
}
