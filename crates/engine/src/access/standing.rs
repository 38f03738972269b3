//! Reads what a key or a session is good for at this moment.

use brevi_sql::{Sql, Value, values};

use super::{MemberRole, Permission, Permissions, Role, Via};
use crate::ids::{KeyId, SessionId, UserId, WorkspaceId};
use crate::limits::Rate;
use crate::plans::Limits;
use crate::{Code, Error, Result, Time, workspaces};

#[derive(Clone, Copy, Debug)]
pub struct Standing {
    /// `None` for whoever runs a command on the store itself.
    pub(crate) user: Option<UserId>,
    pub(crate) role: Role,
    pub(crate) workspace: WorkspaceId,
    pub(crate) member: Option<MemberRole>,
    pub(crate) permissions: Permissions,
    pub(crate) via: Via,
    /// When the key, session or JWT runs out.
    pub(crate) ends_at: Option<Time>,
    pub(super) last_used_at: Option<Time>,
    /// The rates of the user's plan.
    pub(crate) requests: Option<Rate>,
    pub(crate) creations: Option<Rate>,
}

/// How a key's or a session's row is found.
#[derive(Clone, Copy)]
pub(super) enum By<'a> {
    Hash(&'a [u8]),
    Id(i64),
}

impl<'a> By<'a> {
    fn statement(self, select: &str) -> (String, [Value<'a>; 1]) {
        match self {
            Self::Hash(hash) => (format!("{select} WHERE hash = $1"), values![hash]),
            Self::Id(id) => (format!("{select} WHERE id = $1"), values![id]),
        }
    }
}

impl Standing {
    pub(super) fn of_command(workspace: WorkspaceId) -> Self {
        Self {
            user: None,
            role: Role::Admin,
            workspace,
            member: None,
            permissions: Permissions::ALL,
            via: Via::Command,
            ends_at: None,
            last_used_at: None,
            requests: None,
            creations: None,
        }
    }

    /// `wanted` is the id or name of the workspace that the request asks for.
    pub(super) fn of_key(sql: &Sql, by: By<'_>, wanted: Option<&str>) -> Result<Self> {
        let (statement, params) =
            by.statement("SELECT id, user_id, workspace_id, scopes, expires_at, last_used_at FROM api_keys");
        let key = sql.optional(&statement, &params, |row| {
            Ok((row.get::<KeyId>(0)?, row.get(1)?, row.get(2)?, row.get(3)?, row.get(4)?, row.get(5)?))
        })?;
        let (id, user, workspace, scopes, ends_at, last_used_at) = key.ok_or_else(|| {
            Error::new(Code::Unauthorized, "this API key is not valid; it may have been revoked")
        })?;
        let own = Self::of_user(sql, user, Some(workspace))?;
        let own = Self {
            via: Via::Key(id),
            permissions: own.permissions.within(scopes),
            ends_at,
            last_used_at,
            ..own
        };
        let Some(wanted) = wanted else { return Ok(own) };
        let reached = workspaces::lookup(sql, wanted)?.and_then(|wanted| own.reaching(wanted));
        reached.ok_or_else(|| {
            Error::new(Code::Forbidden, "an API key works in its own workspace only; leave out X-Workspace")
        })
    }

    pub(super) fn of_session(
        sql: &Sql,
        by: By<'_>,
        via: fn(SessionId) -> Via,
        wanted: Option<&str>,
    ) -> Result<Self> {
        let (statement, params) = by.statement("SELECT id, user_id, expires_at, last_used_at FROM sessions");
        let session = sql
            .optional(&statement, &params, |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?)))?;
        let (id, user, ends_at, last_used_at) =
            session.ok_or_else(|| Error::new(Code::Unauthorized, "this session has ended; log in again"))?;
        let workspace = wanted.map(|wanted| workspaces::find(sql, wanted)).transpose()?;
        Ok(Self { via: via(id), ends_at, last_used_at, ..Self::of_user(sql, user, workspace)? })
    }

    /// In the user's home workspace, unless another is given.
    fn of_user(sql: &Sql, user: UserId, workspace: Option<WorkspaceId>) -> Result<Self> {
        let standing = sql.optional(
            "SELECT u.role, coalesce($2, u.home_workspace_id), m.role, p.limits FROM users u JOIN plans p ON p.name = u.plan
             LEFT JOIN members m ON m.user_id = u.id AND m.workspace_id = coalesce($2, u.home_workspace_id)
             WHERE u.id = $1 AND u.banned_at IS NULL",
            &values![user, workspace],
            |row| {
                let (role, member, Limits { requests, creations, .. }) = (row.get(0)?, row.get(2)?, row.get(3)?);
                let permissions = Permissions::granted(role, member);
                Ok(Self { user: Some(user), role, member, permissions, requests, creations, ..Self::of_command(row.get(1)?) })
            },
        )?;
        let standing = standing.ok_or_else(|| Error::new(Code::Unauthorized, "this account is banned"))?;
        if standing.member.is_none() && standing.role == Role::User {
            return Err(workspaces::no_such_workspace());
        }
        Ok(standing)
    }

    /// `None` if these permissions end at their own workspace.
    pub(super) fn reaching(self, workspace: WorkspaceId) -> Option<Self> {
        let permissions = match self.permissions {
            _ if workspace == self.workspace => return Some(self),
            all if all.has(Permission::Administer) => all,
            some if some.has(Permission::ReadEverywhere) => some.within(Permissions::READING),
            _ => return None,
        };
        Some(Self { workspace, member: None, permissions, ..self })
    }
}
