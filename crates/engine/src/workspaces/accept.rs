//! Accepts invitations. One never opens an account that exists: its user has to be signed in.

use std::sync::Arc;

use brevi_sql::{Sql, values};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Invitation, Workspace, members};
use crate::access::Actor;
use crate::accounts::User;
use crate::accounts::users::{self, NewUser};
use crate::ids::UserId;
use crate::{Caller, Code, Engine, Error, Origin, Redemption, Result, SignedIn, secrets};

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct InvitationToken {
    /// What follows `#token=` in the link.
    token: String,
}

#[derive(Serialize, ToSchema)]
pub struct InvitationPreview {
    email: String,
    /// The name of the workspace that it is to, if any.
    workspace: Option<String>,
    /// Whether it is accepted by choosing a password. If not, by logging in as `email`.
    makes_account: bool,
}

impl Engine {
    pub async fn preview_invitation(
        self: &Arc<Self>,
        InvitationToken { token }: InvitationToken,
    ) -> Result<InvitationPreview> {
        self.read(move |engine, sql| {
            let Invitation { email, workspace_id, role, .. } = engine.invitation(sql, &token)?;
            let workspace = workspace_id
                .map(|id| Workspace::load(sql, id, None))
                .transpose()?
                .map(|workspace| workspace.name);
            Ok(InvitationPreview {
                makes_account: role.is_some() && users::lookup(sql, &email)?.is_none(),
                email,
                workspace,
            })
        })
        .await
    }

    pub async fn accept_as_new_user(
        self: &Arc<Self>,
        origin: Arc<Origin>,
        Redemption { token, password }: Redemption,
    ) -> Result<SignedIn> {
        let must_log_in = || {
            Error::new(
                Code::Forbidden,
                "this invitation makes no account; log in with the address that it is for, or first ask an admin for one",
            )
        };
        if !self.preview_invitation(InvitationToken { token: token.clone() }).await?.makes_account {
            return Err(must_log_in());
        }
        let hash = self.hasher.choose("password", &password).await?;
        self.write(move |engine, sql| {
            let user = engine.admit(sql, &origin, &engine.invitation(sql, &token)?, Some(&hash))?;
            engine.sign_in(sql, &origin, user.ok_or_else(must_log_in)?, "invitation")
        })
        .await
    }

    /// Returns the workspace that the caller has joined.
    pub async fn accept_invitation(
        self: &Arc<Self>,
        caller: &Caller,
        token: InvitationToken,
    ) -> Result<Workspace> {
        let user = caller.account()?;
        self.change(caller, token, move |engine, sql, caller, InvitationToken { token }| {
            let (invitation, user) = (engine.invitation(sql, &token)?, User::load(sql, user)?);
            if invitation.email != user.email {
                return Err(Error::new(
                    Code::Forbidden,
                    "this invitation is for another address; log in with that one",
                ));
            }
            let workspace = invitation.workspace_id.ok_or_else(|| {
                Error::new(Code::Conflict, "this invitation is for a new account, and you have one; an admin can change its role and plan")
            })?;
            engine.join(sql, caller.actor(), &invitation, user.id)?;
            Workspace::load(sql, workspace, Some(user.id))
        })
        .await
    }

    /// Makes the account that an admin has invited `email` to have, if one has.
    pub(crate) fn admit_invited(&self, sql: &Sql, origin: &Origin, email: &str) -> Result<Option<UserId>> {
        let statement = format!(
            "{} WHERE email = $1 AND role IS NOT NULL AND expires_at > $2 ORDER BY id DESC LIMIT 1",
            Invitation::ALL
        );
        let invitation = sql.optional(&statement, &values![email, self.clock().now()], Invitation::read)?;
        invitation.map_or(Ok(None), |invitation| self.admit(sql, origin, &invitation, None))
    }

    fn invitation(&self, sql: &Sql, token: &str) -> Result<Invitation> {
        let statement = format!("{} WHERE hash = $1 AND expires_at > $2", Invitation::ALL);
        sql.optional(
            &statement,
            &values![&secrets::hash(token.trim())[..], self.clock().now()],
            Invitation::read,
        )?
        .ok_or_else(Error::spent_link)
    }

    fn admit(
        &self,
        sql: &Sql,
        origin: &Origin,
        invitation: &Invitation,
        password_hash: Option<&str>,
    ) -> Result<Option<UserId>> {
        let Some((role, plan)) = invitation.role.zip(invitation.plan.as_deref()) else { return Ok(None) };
        let user = self.create_user(
            sql,
            origin.stranger(),
            NewUser { email: &invitation.email, role, plan, password_hash },
        )?;
        self.join(sql, origin.signed_in(user), invitation, user)?;
        // What they make is meant for the team that they were invited to.
        sql.execute(
            "UPDATE users SET home_workspace_id = coalesce($2, home_workspace_id) WHERE id = $1",
            &values![user, invitation.workspace_id],
        )?;
        Ok(Some(user))
    }

    fn join(&self, sql: &Sql, actor: Actor<'_>, invitation: &Invitation, user: UserId) -> Result<()> {
        sql.execute("DELETE FROM invitations WHERE id = $1", &values![invitation.id])?;
        match invitation.workspace_id.zip(invitation.member_role) {
            Some((workspace, role)) if members::role(sql, workspace, user)?.is_none() => {
                self.seat(sql, actor, workspace, user, role)
            }
            _ => Ok(()),
        }
    }
}
