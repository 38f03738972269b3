//! What admins do with users: find, ban and re-plan them, and change their roles.

use std::sync::Arc;

use brevi_sql::{Sql, values};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::users::{self, USERS, User};
use crate::access::Actor;
use crate::changes::{Change, Kind};
use crate::ids::WorkspaceId;
use crate::listing::{Listing, pattern};
use crate::signin::sessions;
use crate::workspaces::members;
use crate::{Caller, Engine, Error, MemberRole, Page, Paging, Permission, Result, Role, plans, text};

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct UserQuery {
    /// Text within the e-mail address.
    pub q: Option<String>,
    pub role: Option<Role>,
    pub plan: Option<String>,
    pub banned: Option<bool>,
    #[param(minimum = 1, maximum = 1000, default = 50)]
    pub limit: Option<usize>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
}

/// An absent field stays.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UserPatch {
    /// A new admin gets the plan `unlimited`, unless another is given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<String>,
    /// A banned user cannot log in and their keys do not work. Their links do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub banned: Option<bool>,
    /// `false` turns TOTP off, for someone who has lost their app and their recovery codes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub totp: Option<bool>,
}

impl Engine {
    pub async fn users(self: &Arc<Self>, caller: &Caller, query: UserQuery) -> Result<Page<User>> {
        caller.require(Permission::Administer)?;
        let UserQuery { q, role, plan, banned, limit, cursor } = query;
        text::check_line("plan", plan.as_deref().unwrap_or_default(), 100)?;
        self.read(move |_, sql| {
            Listing::new(USERS)
                .containing("email", pattern(q.as_deref())?.as_deref())
                .with("role = ?", role)
                .with("plan = ?", plan.as_deref())
                .only(banned.map(|banned| if banned { "banned_at IS NOT NULL" } else { "banned_at IS NULL" }))
                .page(sql, &Paging { limit, cursor }, User::read)
        })
        .await
    }

    /// `who` is an id or an e-mail address.
    pub async fn user(self: &Arc<Self>, caller: &Caller, who: String) -> Result<User> {
        caller.require(Permission::Administer)?;
        self.read(move |_, sql| users::find(sql, &who)).await
    }

    pub async fn update_user(
        self: &Arc<Self>,
        caller: &Caller,
        who: String,
        patch: UserPatch,
    ) -> Result<User> {
        caller.require(Permission::Administer)?;
        let update = |engine: &Self, sql: &Sql, caller: &Caller, (who, patch): (String, _)| {
            engine.patch_user(sql, caller.actor(), users::find(sql, &who)?, patch)
        };
        let user = self.change(caller, (who, patch), update).await?;
        self.lift_expiries(Some(user.id)).await?;
        Ok(user)
    }

    pub(crate) fn patch_user(
        &self,
        sql: &Sql,
        actor: Actor<'_>,
        user: User,
        patch: UserPatch,
    ) -> Result<User> {
        match patch.totp {
            Some(false) => self.remove_totp(sql, actor, user.id)?,
            Some(true) if !user.totp => return Err(Error::invalid("totp", "only the user can turn TOTP on")),
            _ => {}
        }
        let is_promoted = patch.role == Some(Role::Admin) && user.role != Role::Admin;
        let new = UserPatch {
            role: patch.role.filter(|role| *role != user.role),
            plan: patch
                .plan
                .or(is_promoted.then(|| plans::UNLIMITED.into()))
                .filter(|plan| *plan != user.plan),
            banned: patch.banned.filter(|banned| *banned != user.banned),
            totp: None,
        };
        if new.role.is_some() && !is_promoted || new.banned == Some(true) {
            users::spare_last_admin(sql, &user)?;
            // They were made with powers that are now gone.
            self.revoke_invitations(sql, actor, "invited_by = $1", &values![user.id])?;
        }
        if let Some(banned) = new.banned {
            sql.execute(
                "UPDATE users SET banned_at = $2 WHERE id = $1",
                &values![user.id, banned.then(|| self.clock().now())],
            )?;
            sessions::end_all(sql, user.id)?;
        }
        if let Some(plan) = &new.plan {
            plans::check(sql, plan)?;
            sql.execute("UPDATE users SET plan = $2 WHERE id = $1", &values![user.id, plan.as_str()])?;
            sql.execute(
                "UPDATE workspaces SET plan_changes = plan_changes + 1 WHERE sponsor_id = $1",
                &values![user.id],
            )?;
        }
        if let Some(role) = new.role {
            sql.execute("UPDATE users SET role = $2 WHERE id = $1", &values![user.id, role])?;
            if role == Role::Admin {
                self.seat(sql, actor, WorkspaceId::DEFAULT, user.id, MemberRole::Owner)?;
            } else if user.role == Role::Admin && members::role(sql, WorkspaceId::DEFAULT, user.id)?.is_some()
            {
                self.unseat(sql, actor, WorkspaceId::DEFAULT, user.id)?;
            }
        }
        if new != UserPatch::default() {
            let (role, banned) = (new.role.and(Some(user.role)), new.banned.and(Some(user.banned)));
            let old = UserPatch { role, plan: new.plan.as_ref().and(Some(user.plan)), banned, totp: None };
            self.log(sql, Change::new(Kind::UserUpdated, actor).about(user.id).values(old, new))?;
        }
        User::load(sql, user.id)
    }
}
