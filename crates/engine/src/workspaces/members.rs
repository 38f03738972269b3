//! Who is in a workspace. Every one but `default` always has an owner.

use std::sync::Arc;

use brevi_sql::{Row, Sql, columns, values};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::Workspace;
use crate::access::Actor;
use crate::changes::{Change, Kind};
use crate::idempotency::Replayable;
use crate::ids::{UserId, WorkspaceId};
use crate::listing::Listing;
use crate::{Caller, Code, Engine, Error, MemberRole, Page, Paging, Permission, Result};

const MEMBERS: &str = "SELECT m.user_id, u.email, m.role FROM members m JOIN users u ON u.id = m.user_id";

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Member {
    user_id: UserId,
    email: String,
    role: MemberRole,
}

impl Replayable for Member {}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MemberPatch {
    role: MemberRole,
}

impl Member {
    fn load(sql: &Sql, workspace: WorkspaceId, user: Option<UserId>) -> Result<Self> {
        let member = sql.optional(
            &format!("{MEMBERS} WHERE m.workspace_id = $1 AND m.user_id = $2"),
            &values![workspace, user],
            Self::read,
        )?;
        member.ok_or_else(|| Error::new(Code::NotFound, "this workspace has no such member"))
    }

    fn read(row: Row<'_>) -> Result<Self, brevi_sql::Error> {
        Ok(columns!(row => Self { user_id, email, role }))
    }
}

pub(crate) fn role(sql: &Sql, workspace: WorkspaceId, user: UserId) -> Result<Option<MemberRole>> {
    Ok(sql.value(
        "SELECT role FROM members WHERE workspace_id = $1 AND user_id = $2",
        &values![workspace, user],
    )?)
}

/// The oldest accounts first.
pub(crate) fn owners(sql: &Sql, workspace: WorkspaceId) -> Result<Vec<UserId>> {
    Ok(sql.all(
        "SELECT user_id FROM members WHERE workspace_id = $1 AND role = 'owner' ORDER BY user_id",
        &values![workspace],
        |row| row.get(0),
    )?)
}

/// Lets `user` stop being an owner. If the workspace has their plan, it gets another owner's.
fn step_down(sql: &Sql, workspace: WorkspaceId, user: UserId) -> Result<()> {
    sql.execute(
        "DELETE FROM invitations WHERE workspace_id = $1 AND invited_by = $2",
        &values![workspace, user],
    )?;
    let Workspace { name, sponsor_id, .. } = Workspace::load(sql, workspace, None)?;
    if sponsor_id == Some(user) {
        let heir = owners(sql, workspace)?.into_iter().find(|owner| *owner != user);
        let heir = heir.ok_or_else(|| {
            Error::new(
                Code::Conflict,
                format!("the workspace `{name}` would have no owner; make someone else one first"),
            )
        })?;
        sql.execute(
            "UPDATE workspaces SET sponsor_id = $2, plan_changes = plan_changes + 1 WHERE id = $1",
            &values![workspace, heir],
        )?;
    }
    Ok(())
}

impl Engine {
    pub async fn members(self: &Arc<Self>, caller: &Caller, paging: Paging) -> Result<Page<Member>> {
        caller.require(Permission::ReadLinks)?;
        let workspace = caller.workspace;
        self.read(move |_, sql| {
            Listing::new(MEMBERS).with("m.workspace_id = ?", workspace).page(sql, &paging, Member::read)
        })
        .await
    }

    pub async fn update_member(
        self: &Arc<Self>,
        caller: &Caller,
        user: &str,
        patch: MemberPatch,
    ) -> Result<Member> {
        caller.require(Permission::ManageWorkspace)?;
        self.change(
            caller,
            (UserId::parse(user), patch),
            |engine, sql, caller, (user, MemberPatch { role })| {
                let member = Member::load(sql, caller.workspace, user)?;
                engine
                    .seat(sql, caller.actor(), caller.workspace, member.user_id, role)
                    .map(|()| Member { role, ..member })
            },
        )
        .await
    }

    /// Anyone may remove themselves. The member's links stay, and their keys for the workspace go.
    pub async fn remove_member(self: &Arc<Self>, caller: &Caller, user: &str) -> Result<()> {
        let user = UserId::parse(user);
        caller.require(if user == caller.user {
            Permission::ManageAccount
        } else {
            Permission::ManageWorkspace
        })?;
        self.change(caller, ("remove member", user), |engine, sql, caller, (_, user)| {
            engine.unseat(
                sql,
                caller.actor(),
                caller.workspace,
                Member::load(sql, caller.workspace, user)?.user_id,
            )
        })
        .await
    }

    /// Makes `user` a member, or changes their role.
    pub(crate) fn seat(
        &self,
        sql: &Sql,
        actor: Actor<'_>,
        workspace: WorkspaceId,
        user: UserId,
        new: MemberRole,
    ) -> Result<()> {
        let old = role(sql, workspace, user)?;
        match old {
            Some(old) if old == new => return Ok(()),
            Some(MemberRole::Owner) => step_down(sql, workspace, user)?,
            _ => {}
        }
        sql.execute(
            "INSERT INTO members (workspace_id, user_id, role) VALUES ($1, $2, $3) ON CONFLICT (workspace_id, user_id) DO UPDATE SET role = $3",
            &values![workspace, user, new],
        )?;
        let change = Change::new(if old.is_some() { Kind::MemberUpdated } else { Kind::MemberAdded }, actor);
        self.log(
            sql,
            change
                .within(workspace)
                .about(user)
                .values(old.map(|role| MemberPatch { role }), MemberPatch { role: new }),
        )
    }

    pub(crate) fn unseat(
        &self,
        sql: &Sql,
        actor: Actor<'_>,
        workspace: WorkspaceId,
        user: UserId,
    ) -> Result<()> {
        self.vacate(sql, actor, workspace, user)?;
        self.rehome(sql, actor, user)
    }

    /// Removes a member, who may then have no home.
    pub(crate) fn vacate(
        &self,
        sql: &Sql,
        actor: Actor<'_>,
        workspace: WorkspaceId,
        user: UserId,
    ) -> Result<()> {
        let Member { email, role, .. } = Member::load(sql, workspace, Some(user))?;
        step_down(sql, workspace, user)?;
        for table in ["members", "api_keys"] {
            sql.execute(
                &format!("DELETE FROM {table} WHERE workspace_id = $1 AND user_id = $2"),
                &values![workspace, user],
            )?;
        }
        sql.execute(
            "DELETE FROM invitations WHERE workspace_id = $1 AND email = $2",
            &values![workspace, email.as_str()],
        )?;
        self.log(
            sql,
            Change::new(Kind::MemberRemoved, actor)
                .within(workspace)
                .about(user)
                .values(json!({"role": role}), ()),
        )
    }
}
