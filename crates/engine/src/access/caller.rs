//! An authenticated caller, and the one check of what they may do.

use std::ops::Deref;
use std::sync::Arc;

use super::standing::Standing;
use super::{Actor, Origin, Permission, Permissions, Role};
use crate::ids::{KeyId, SessionId, UserId, WorkspaceId};
use crate::limits::Headroom;
use crate::{Code, Engine, Error, Result, workspaces};

/// What a caller proved themselves with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Via {
    /// Access to the store itself.
    Command,
    Key(KeyId),
    Cookie(SessionId),
    Jwt(SessionId),
}

/// Someone acting in one workspace, for one request. Only the engine makes one.
#[derive(Clone, Debug)]
pub struct Caller {
    pub(super) standing: Standing,
    pub(crate) origin: Arc<Origin>,
    /// What is left of their rate limit, if they have one.
    pub headroom: Option<Headroom>,
}

impl Deref for Caller {
    type Target = Standing;

    fn deref(&self) -> &Standing {
        &self.standing
    }
}

impl Caller {
    pub fn require(&self, permission: Permission) -> Result<()> {
        if self.permissions.has(permission) {
            return Ok(());
        }
        let message = match permission {
            _ if Permissions::granted(self.role, self.member).has(permission) => {
                return Err(Error::new(
                    Code::Forbidden,
                    format!("this API key does not have `{}` here", permission.as_str()),
                ));
            }
            Permission::Administer => "only an admin may do this",
            Permission::ReadEverywhere => "only an admin or the analytics role may see this",
            _ if self.role == Role::Analytics => "the analytics role cannot change anything",
            Permission::ManageWorkspace => "only an owner of the workspace may do this",
            _ => "a viewer cannot change the workspace's links",
        };
        Err(Error::new(Code::Forbidden, message))
    }

    /// The end of the user's id: enough to tell callers apart in a log, and not to name one.
    pub fn user_hint(&self) -> Option<String> {
        self.user.map(|user| format!("…{:05x}", user.0 & 0xf_ffff))
    }

    /// The caller's own user, once they are allowed to manage it.
    pub(crate) fn account(&self) -> Result<UserId> {
        self.require(Permission::ManageAccount)?;
        self.user.ok_or_else(|| Error::new(Code::Forbidden, "a command has no account"))
    }

    /// The caller's user and session. What could lock a user out is never open to an API key.
    pub(crate) fn session(&self) -> Result<(UserId, SessionId)> {
        match self.via {
            Via::Cookie(session) | Via::Jwt(session) => Ok((self.account()?, session)),
            _ => Err(Error::new(Code::Forbidden, "an API key cannot do this; log in")),
        }
    }

    /// Someone who was given a link to statistics. It is up to its maker to hold them to those.
    pub(crate) fn guest(workspace: WorkspaceId, origin: Arc<Origin>) -> Self {
        let standing = Standing {
            role: Role::User,
            permissions: Permissions::of(&[Permission::ReadStats]),
            ..Standing::of_command(workspace)
        };
        Self { standing, origin, headroom: None }
    }

    /// Someone with no account. It is up to its maker to hold them to their own link. They all count as one
    /// caller, so they have no idempotency key, which would replay one's reply to another.
    pub(crate) fn anonymous(origin: &Origin) -> Self {
        let mut guest =
            Self::guest(WorkspaceId::ANONYMOUS, Origin::new(origin.request.0, origin.address, b"", None));
        guest.standing.permissions = Permissions::of(&[Permission::ReadLinks, Permission::ChangeLinks]);
        guest
    }

    /// The caller without their idempotency key, which is good for one change only.
    pub(crate) fn for_many_changes(&self) -> Self {
        let Origin { request, address, agent, .. } = &*self.origin;
        Self { origin: Origin::new(request.0, *address, agent.as_bytes(), None), ..self.clone() }
    }

    pub(crate) fn actor(&self) -> Actor<'_> {
        let key = if let Via::Key(key) = self.via { Some(key) } else { None };
        Actor { user: self.user, key, origin: Some(&self.origin) }
    }

    /// The caller as they stand in `workspace`, if it is within their reach.
    pub(crate) fn reaching(&self, workspace: WorkspaceId) -> Option<Self> {
        Some(Self { standing: self.standing.reaching(workspace)?, ..self.clone() })
    }
}

impl Engine {
    /// The caller for a command that is run on the store itself, in the named workspace.
    pub async fn operator(self: &Arc<Self>, workspace: &str) -> Result<Caller> {
        let name = workspace.to_owned();
        let workspace = self.read(move |_, sql| workspaces::lookup(sql, &name)).await?.ok_or_else(|| {
            Error::new(Code::NotFound, format!("there is no workspace named `{workspace}`"))
        })?;
        Ok(Caller { standing: Standing::of_command(workspace), origin: Origin::of_command(), headroom: None })
    }
}
