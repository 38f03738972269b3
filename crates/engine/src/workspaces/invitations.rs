//! Invitations to the instance and to workspaces. Only an admin's can make an account.

use std::sync::Arc;

use brevi_sql::{Row, Sql, Value, columns, values};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Workspace, members};
use crate::access::Actor;
use crate::accounts::{email, users};
use crate::changes::{Change, Kind};
use crate::clock::{DAY, Moment};
use crate::ids::{self, InvitationId, UserId, WorkspaceId};
use crate::limits::{Class, Rate};
use crate::listing::Listing;
use crate::mail::Letter;
use crate::{
    Caller, Code, Engine, Error, MemberRole, Page, Paging, Permission, Result, Role, plans, secrets,
};

const LIFETIME_DAYS: u32 = 7;
/// For anyone but an admin, since each sends a mail to an address of their choice.
const INVITATIONS: Rate = Rate::new(50, 24 * 3600);

/// Invites someone to have an account.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UserInvitation {
    pub email: String,
    /// `user` by default.
    pub role: Option<Role>,
    /// `unlimited` by default.
    pub plan: Option<String>,
}

/// Invites someone into a workspace.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MemberInvitation {
    email: String,
    /// `editor` by default.
    role: Option<MemberRole>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Invitation {
    pub(super) id: InvitationId,
    pub(super) email: String,
    pub(super) workspace_id: Option<WorkspaceId>,
    pub(super) member_role: Option<MemberRole>,
    /// The role and plan of the account that it makes. Null if it makes none.
    pub(super) role: Option<Role>,
    pub(super) plan: Option<String>,
    invited_by: Option<UserId>,
    expires_at: Moment,
}

#[derive(Serialize, ToSchema)]
pub struct NewInvitation {
    #[serde(flatten)]
    invitation: Invitation,
    /// The link to pass on, which is shown only now. Null if it went by mail.
    pub link: Option<String>,
}

impl Invitation {
    pub(super) const ALL: &str =
        "SELECT id, email, workspace_id, member_role, role, plan, invited_by, expires_at FROM invitations";

    pub(super) fn read(row: Row<'_>) -> Result<Self, brevi_sql::Error> {
        Ok(columns!(row => Self { id, email, workspace_id, member_role, role, plan, invited_by, expires_at }))
    }
}

/// `None` is the whole instance.
fn scope(caller: &Caller, everyones: bool) -> Result<Option<WorkspaceId>> {
    caller.require(if everyones { Permission::Administer } else { Permission::ManageWorkspace })?;
    Ok((!everyones).then_some(caller.workspace))
}

impl Engine {
    pub async fn invite_user(
        self: &Arc<Self>,
        caller: &Caller,
        request: UserInvitation,
    ) -> Result<NewInvitation> {
        caller.require(Permission::Administer)?;
        self.change_once(caller, request, |engine, sql, caller, UserInvitation { email, role, plan }| {
            let (email, plan) = (email::parse(&email)?, plan.as_deref().unwrap_or(plans::UNLIMITED));
            plans::check(sql, plan)?;
            users::check_free(sql, &email)?;
            engine.invite(sql, caller, email, None, Some((role.unwrap_or(Role::User), plan)))
        })
        .await
    }

    /// The reply does not tell whether the address has an account.
    pub async fn invite_member(
        self: &Arc<Self>,
        caller: &Caller,
        request: MemberInvitation,
    ) -> Result<NewInvitation> {
        caller.require(Permission::ManageWorkspace)?;
        self.change_once(caller, request, |engine, sql, caller, MemberInvitation { email, role }| {
            let email = email::parse(&email)?;
            if let Some(user) = users::lookup(sql, &email)?
                && members::role(sql, caller.workspace, user)?.is_some()
            {
                return Err(Error::new(Code::Conflict, "they are a member already").in_field("email"));
            }
            let account =
                caller.permissions.has(Permission::Administer).then_some((Role::User, plans::UNLIMITED));
            if account.is_none() {
                engine.in_write(engine.take(Class::Invitations, caller.user, INVITATIONS))?;
            }
            engine.invite(
                sql,
                caller,
                email,
                Some((caller.workspace, role.unwrap_or(MemberRole::Editor))),
                account,
            )
        })
        .await
    }

    /// It replaces an earlier invitation of the same address to the same place.
    fn invite(
        &self,
        sql: &Sql,
        caller: &Caller,
        email: String,
        seat: Option<(WorkspaceId, MemberRole)>,
        account: Option<(Role, &str)>,
    ) -> Result<NewInvitation> {
        let ((workspace_id, member_role), (role, plan), now) =
            (seat.unzip(), account.unzip(), self.clock().now());
        let (id, token, expires_at) = (
            InvitationId(ids::next(sql, "invitations", now)?),
            secrets::generate(),
            now.plus(DAY * LIFETIME_DAYS),
        );
        let place = workspace_id.map_or(0, |workspace| workspace.0);
        sql.execute(
            "DELETE FROM invitations WHERE email = $1 AND coalesce(workspace_id, 0) = $2",
            &values![email.as_str(), place],
        )?;
        sql.insert(
            "invitations (id, hash, email, workspace_id, member_role, role, plan, invited_by, expires_at)",
            &[values![
                id,
                &secrets::hash(&token)[..],
                email.as_str(),
                workspace_id,
                member_role,
                role,
                plan,
                caller.user,
                expires_at
            ]],
        )?;
        let place = match workspace_id {
            Some(workspace) => format!(
                "the workspace \"{}\" at {}",
                Workspace::load(sql, workspace, None)?.name,
                self.admin_url()
            ),
            None => self.admin_url().to_string(),
        };
        let link = self.admin_url().token_link("invitation", &token);
        let text = format!(
            "You are invited to make short links in {place}. Open this link within {LIFETIME_DAYS} days to accept:\n\n{link}"
        );
        let text = match account {
            Some(_) => text,
            None => {
                text + "\n\nYou need an account with this address. If you have none and cannot sign up, ask an admin to invite you."
            }
        };
        self.post(sql, &email, &Letter::new(format!("An invitation to {}", self.base_url().host()), text))?;
        let (plan, invited_by, expires_at) = (plan.map(str::to_owned), caller.user, expires_at.into());
        let invitation =
            Invitation { id, email, workspace_id, member_role, role, plan, invited_by, expires_at };
        self.log(
            sql,
            Change::new(Kind::InvitationCreated, caller.actor()).within(workspace_id).values((), &invitation),
        )?;
        Ok(NewInvitation { invitation, link: (!self.can_mail()).then_some(link) })
    }

    /// The open invitations of the caller's workspace, or with `everyones` of the whole instance.
    pub async fn invitations(
        self: &Arc<Self>,
        caller: &Caller,
        everyones: bool,
        paging: Paging,
    ) -> Result<Page<Invitation>> {
        let workspace = scope(caller, everyones)?;
        self.read(move |engine, sql| {
            let open = Listing::new(Invitation::ALL).with("expires_at > ?", engine.clock().now());
            open.with("workspace_id = ?", workspace).page(sql, &paging, Invitation::read)
        })
        .await
    }

    pub async fn revoke_invitation(
        self: &Arc<Self>,
        caller: &Caller,
        everyones: bool,
        id: &str,
    ) -> Result<()> {
        let request = ("revoke invitation", scope(caller, everyones)?, InvitationId::parse(id));
        self.change(caller, request, |engine, sql, caller, (_, workspace, id)| {
            let theirs = "id = $1 AND coalesce(workspace_id, 0) = coalesce($2, workspace_id, 0)";
            match engine.revoke_invitations(sql, caller.actor(), theirs, &values![id, workspace])? {
                0 => Err(Error::new(Code::NotFound, "there is no such invitation")),
                _ => Ok(()),
            }
        })
        .await
    }

    /// Revokes those for which `condition` holds, and returns how many they were.
    pub(crate) fn revoke_invitations(
        &self,
        sql: &Sql,
        actor: Actor<'_>,
        condition: &str,
        params: &[Value<'_>],
    ) -> Result<usize> {
        let invitations =
            sql.all(&format!("{} WHERE {condition}", Invitation::ALL), params, Invitation::read)?;
        for invitation in &invitations {
            sql.execute("DELETE FROM invitations WHERE id = $1", &values![invitation.id])?;
            self.log(
                sql,
                Change::new(Kind::InvitationRevoked, actor)
                    .within(invitation.workspace_id)
                    .values(invitation, ()),
            )?;
        }
        Ok(invitations.len())
    }
}
