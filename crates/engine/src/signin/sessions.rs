//! A session is one sign-in. It has a cookie for browsers and a JWT for other clients.

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::{Sql, columns, values};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use super::jwt::JWT_LIFETIME;
use crate::access::Permissions;
use crate::accounts::User;
use crate::changes::{Change, Kind};
use crate::clock::Moment;
use crate::ids::{self, SessionId, UserId};
use crate::listing::Listing;
use crate::{Caller, Code, Engine, Error, Origin, Page, Paging, Result, Time, secrets, workspaces};

/// The longest that a session lasts, however much it is used.
pub const SESSION_LIFETIME: Duration = Duration::from_secs(90 * 24 * 3600);
const IDLE_LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);
const MAX_SESSIONS: i64 = 1000;

#[derive(Serialize, ToSchema)]
pub struct SignedIn {
    /// A JWT, for `Authorization: Bearer`.
    token: String,
    /// The seconds for which the JWT is good.
    expires_in: u64,
    /// A browser sends this as `X-CSRF-Token` with each change that it makes with the session cookie.
    csrf_token: String,
    user: User,
    #[serde(skip)]
    pub cookie: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Session {
    id: SessionId,
    address: Option<String>,
    agent: String,
    created_at: Moment,
    /// When its cookie was last used, to ten minutes.
    last_used_at: Option<Moment>,
    expires_at: Moment,
    /// Whether it is the one that asks.
    current: bool,
}

/// A session lasts only as long as its JWT unless its cookie is used, so scripts leave none behind.
pub(crate) fn note_use(sql: &Sql, session: SessionId, now: Time) -> Result<()> {
    let end = now.plus(IDLE_LIFETIME).min(Time(session.0).plus(SESSION_LIFETIME));
    Ok(sql
        .execute(
            "UPDATE sessions SET last_used_at = $2, expires_at = $3 WHERE id = $1",
            &values![session, now, end],
        )
        .map(drop)?)
}

/// Ends a user's sessions, and the links and challenges that would start one.
pub(crate) fn end_all(sql: &Sql, user: UserId) -> Result<()> {
    sql.execute("DELETE FROM sessions WHERE user_id = $1", &values![user])?;
    Ok(sql.execute("DELETE FROM tickets WHERE user_id = $1", &values![user]).map(drop)?)
}

impl Engine {
    /// Starts a session for a user who has proved themselves by `method`.
    pub(crate) fn sign_in(&self, sql: &Sql, origin: &Origin, user: UserId, method: &str) -> Result<SignedIn> {
        let (user, now) = (User::load(sql, user)?, self.clock().now());
        if user.banned {
            return Err(Error::new(Code::Forbidden, "this account is banned"));
        }
        let (id, cookie) = (SessionId(ids::next(sql, "sessions", now)?), secrets::generate());
        sql.execute(
            "DELETE FROM sessions WHERE id IN (SELECT id FROM sessions WHERE user_id = $1 ORDER BY expires_at DESC LIMIT 100 OFFSET $2)",
            &values![user.id, MAX_SESSIONS - 1],
        )?;
        let address = origin.address.map(|address| address.to_string());
        sql.insert(
            "sessions (id, hash, user_id, address, agent, created_at, expires_at)",
            &[values![
                id,
                &secrets::hash(&cookie)[..],
                user.id,
                address.as_deref(),
                origin.agent.as_str(),
                now,
                now.plus(JWT_LIFETIME)
            ]],
        )?;
        sql.execute("UPDATE users SET last_login_at = $2 WHERE id = $1", &values![user.id, now])?;
        self.log(
            sql,
            Change::new(Kind::LoggedIn, origin.signed_in(user.id))
                .about(user.id)
                .values((), json!({"method": method, "session": id})),
        )?;
        let permissions =
            Permissions::granted(user.role, workspaces::members::role(sql, user.home_workspace_id, user.id)?);
        let token = self.sign_jwt(sql, user.id, id, permissions)?;
        Ok(SignedIn {
            token,
            expires_in: JWT_LIFETIME.as_secs(),
            csrf_token: self.csrf_token(id),
            user: User::load(sql, user.id)?,
            cookie,
        })
    }

    pub(crate) fn csrf_token(&self, session: SessionId) -> String {
        self.derive("csrf", &session.0.to_le_bytes())
    }

    pub async fn log_out(self: &Arc<Self>, caller: &Caller) -> Result<()> {
        self.end_session(caller, Some(caller.session()?.1), Kind::LoggedOut).await
    }

    pub async fn revoke_session(self: &Arc<Self>, caller: &Caller, id: &str) -> Result<()> {
        self.end_session(caller, SessionId::parse(id), Kind::SessionRevoked).await
    }

    async fn end_session(self: &Arc<Self>, caller: &Caller, id: Option<SessionId>, kind: Kind) -> Result<()> {
        let (user, _) = caller.session()?;
        self.change(caller, (kind, id), move |engine, sql, caller, _| {
            if sql.execute("DELETE FROM sessions WHERE id = $1 AND user_id = $2", &values![id, user])? == 0 {
                return Err(Error::new(Code::NotFound, "you have no such session"));
            }
            engine.log(sql, Change::new(kind, caller.actor()).about(user).values(json!({"session": id}), ()))
        })
        .await
    }

    pub async fn sessions(self: &Arc<Self>, caller: &Caller, paging: Paging) -> Result<Page<Session>> {
        let (user, own) = (caller.account()?, caller.session().ok().map(|(_, session)| session));
        self.read(move |engine, sql| {
            Listing::new("SELECT id, address, agent, created_at, last_used_at, expires_at FROM sessions")
                .with("user_id = ?", user)
                .with("expires_at > ?", engine.clock().now())
                .page(sql, &paging, |row| {
                    let current = row.get::<Option<SessionId>>(0)? == own;
                    Ok(columns!(row => Session { id, address, agent, created_at, last_used_at, expires_at; current: current }))
                })
        })
        .await
    }
}
