//! The `users` table.

use brevi_sql::{Row, Sql, columns, values};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::email;
use crate::access::Actor;
use crate::changes::{Change, Kind};
use crate::clock::Moment;
use crate::idempotency::Replayable;
use crate::ids::{self, UserId, WorkspaceId};
use crate::{Code, Engine, Error, MemberRole, Result, Role, plans};

pub(super) const USERS: &str = "SELECT id, email, role, plan, home_workspace_id, created_at, last_login_at, \
    CASE WHEN banned_at IS NULL THEN 0 ELSE 1 END, CASE WHEN password_hash IS NULL THEN 0 ELSE 1 END, \
    CASE WHEN totp_step IS NULL THEN 0 ELSE 1 END FROM users";

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct User {
    pub(crate) id: UserId,
    pub(crate) email: String,
    pub(crate) role: Role,
    pub(crate) plan: String,
    /// Where a session acts unless it names another workspace. The user is always a member of it.
    pub(crate) home_workspace_id: WorkspaceId,
    created_at: Moment,
    last_login_at: Option<Moment>,
    pub(crate) banned: bool,
    has_password: bool,
    /// Whether logging in takes a code from an authenticator app.
    pub(crate) totp: bool,
}

impl Replayable for User {}

impl User {
    pub(crate) fn load(sql: &Sql, id: UserId) -> Result<Self> {
        sql.optional(&format!("{USERS} WHERE id = $1"), &values![id], Self::read)?.ok_or_else(no_such_user)
    }

    pub(super) fn read(row: Row<'_>) -> Result<Self, brevi_sql::Error> {
        Ok(
            columns!(row => Self { id, email, role, plan, home_workspace_id, created_at, last_login_at, banned, has_password, totp }),
        )
    }
}

pub(crate) struct NewUser<'a> {
    pub email: &'a str,
    pub role: Role,
    pub plan: &'a str,
    pub password_hash: Option<&'a str>,
}

fn no_such_user() -> Error {
    Error::new(Code::NotFound, "there is no such user")
}

/// The id that `who` is, or that of the user whose address it is.
pub(crate) fn lookup(sql: &Sql, who: &str) -> Result<Option<UserId>> {
    match email::parse(who) {
        Ok(email) => Ok(sql.value("SELECT id FROM users WHERE email = $1", &values![email.as_str()])?),
        Err(_) => Ok(UserId::parse(who)),
    }
}

pub(crate) fn find(sql: &Sql, who: &str) -> Result<User> {
    User::load(sql, lookup(sql, who)?.ok_or_else(no_such_user)?)
}

/// Whether there is an admin who is not banned, other than `except`.
pub(crate) fn has_admin(sql: &Sql, except: Option<UserId>) -> Result<bool> {
    let statement = "SELECT id FROM users WHERE role = 'admin' AND banned_at IS NULL AND id <> $1 LIMIT 1";
    Ok(sql.value::<i64>(statement, &values![except.unwrap_or(UserId(0))])?.is_some())
}

pub(crate) fn check_free(sql: &Sql, email: &str) -> Result<()> {
    if lookup(sql, email)?.is_some() {
        return Err(Error::new(Code::Conflict, "this address has an account already").in_field("email"));
    }
    Ok(())
}

/// Refuses to take `user` away if they are the only admin.
pub(super) fn spare_last_admin(sql: &Sql, user: &User) -> Result<()> {
    if user.role == Role::Admin && !has_admin(sql, Some(user.id))? {
        return Err(Error::new(Code::Conflict, "this is the only admin; make another one first"));
    }
    Ok(())
}

impl Engine {
    /// An admin joins the workspace `default`. Anyone else gets one of their own.
    pub(crate) fn create_user(&self, sql: &Sql, actor: Actor<'_>, new: NewUser<'_>) -> Result<UserId> {
        let NewUser { email, role, plan, password_hash } = new;
        plans::check(sql, plan)?;
        check_free(sql, email)?;
        let now = self.clock().now();
        let user = UserId(ids::next(sql, "users", now)?);
        sql.insert(
            "users (id, email, role, plan, password_hash, home_workspace_id, created_at)",
            &[values![user, email, role, plan, password_hash, WorkspaceId::DEFAULT, now]],
        )?;
        self.log(
            sql,
            Change::new(Kind::UserCreated, actor)
                .about(user)
                .values((), json!({"email": email, "role": role, "plan": plan})),
        )?;
        if role == Role::Admin {
            self.seat(sql, actor, WorkspaceId::DEFAULT, user, MemberRole::Owner)?;
        } else {
            self.rehome(sql, actor, user)?;
        }
        Ok(user)
    }
}
