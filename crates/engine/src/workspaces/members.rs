//! Who is in a workspace. Every one but the instance's own always has an owner.

use std::sync::Arc;

use brevi_sql::{Row, Sql, columns, values};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::Workspace;
use crate::access::Actor;
use crate::accounts::{User, users};
use crate::changes::{Change, Kind};
use crate::idempotency::Replayable;
use crate::ids::{UserId, WorkspaceId};
use crate::listing::Listing;
use crate::{Caller, Code, Engine, Error, MemberRole, Page, Paging, Permission, Result, Role};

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
    pub role: MemberRole,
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

/// The member that `who` names, by id or address, unless that is an admin in `default`, where they belong.
fn movable(sql: &Sql, workspace: WorkspaceId, who: &str) -> Result<Member> {
    let member = Member::load(sql, workspace, users::lookup(sql, who)?)?;
    if workspace == WorkspaceId::DEFAULT && User::load(sql, member.user_id)?.role == Role::Admin {
        return Err(Error::new(Code::Conflict, "an admin is always an owner of the workspace `default`"));
    }
    Ok(member)
}

impl Engine {
    pub async fn members(self: &Arc<Self>, caller: &Caller, paging: Paging) -> Result<Page<Member>> {
        caller.require(if caller.member.is_some() {
            Permission::ManageAccount
        } else {
            Permission::ManageWorkspace
        })?;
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
        self.change(caller, (user.to_owned(), patch), |engine, sql, caller, (who, MemberPatch { role })| {
            let member = movable(sql, caller.workspace, &who)?;
            engine
                .seat(sql, caller.actor(), caller.workspace, member.user_id, role)
                .map(|()| Member { role, ..member })
        })
        .await
    }

    /// Anyone may remove themselves. The member's links stay, and their keys for the workspace go.
    pub async fn remove_member(self: &Arc<Self>, caller: &Caller, user: &str) -> Result<()> {
        let who = user.to_owned();
        let is_leaving = self.read(move |_, sql| users::lookup(sql, &who)).await? == caller.user;
        caller.require(if is_leaving { Permission::ManageAccount } else { Permission::ManageWorkspace })?;
        self.change(caller, ("remove member", user.to_owned()), |engine, sql, caller, (_, who)| {
            engine.unseat(
                sql,
                caller.actor(),
                caller.workspace,
                movable(sql, caller.workspace, &who)?.user_id,
            )
        })
        .await
    }

    /// Lets `user` stop being an owner. If the workspace has their plan, it gets that of the owner who does this,
    /// so that nobody is given the cost of a workspace unasked. An admin may leave it to any owner.
    fn step_down(&self, sql: &Sql, actor: Actor<'_>, workspace: WorkspaceId, user: UserId) -> Result<()> {
        self.revoke_invitations(
            sql,
            actor,
            "workspace_id = $1 AND invited_by = $2",
            &values![workspace, user],
        )?;
        let Workspace { name, sponsor_id, .. } = Workspace::load(sql, workspace, None)?;
        if sponsor_id != Some(user) {
            return Ok(());
        }
        let mut heirs = owners(sql, workspace)?;
        let is_admin = actor
            .user
            .map(|actor| User::load(sql, actor))
            .transpose()?
            .is_none_or(|actor| actor.role == Role::Admin);
        heirs.retain(|owner| *owner != user && (is_admin || Some(*owner) == actor.user));
        let heir = heirs.first().ok_or_else(|| {
            let message = format!("the workspace `{name}` has this user's plan; another of its owners has to remove them, and so take it on");
            Error::new(Code::Conflict, message)
        })?;
        sql.execute(
            "UPDATE workspaces SET sponsor_id = $2, plan_changes = plan_changes + 1 WHERE id = $1",
            &values![workspace, *heir],
        )?;
        let change = Change::new(Kind::WorkspaceUpdated, actor).within(workspace);
        self.log(sql, change.values(json!({"sponsor_id": user}), json!({"sponsor_id": heir})))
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
            Some(MemberRole::Owner) => self.step_down(sql, actor, workspace, user)?,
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
        self.step_down(sql, actor, workspace, user)?;
        sql.execute(
            "DELETE FROM members WHERE workspace_id = $1 AND user_id = $2",
            &values![workspace, user],
        )?;
        self.revoke_keys(sql, actor, "workspace_id = $1 AND user_id = $2", &values![workspace, user])?;
        self.revoke_invitations(
            sql,
            actor,
            "workspace_id = $1 AND email = $2",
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
