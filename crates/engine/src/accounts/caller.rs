//! Who is asking, and the one check of what they may do.

use std::str::FromStr;

use crate::ids::{UserId, WorkspaceId};
use crate::{Code, Error, Result};

/// A user's standing in the instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Admin,
    User,
    /// Reads, and changes nothing.
    Analytics,
}

impl Role {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Admin => "admin",
            Self::User => "user",
            Self::Analytics => "analytics",
        }
    }
}

impl FromStr for Role {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, &'static str> {
        [Self::Admin, Self::User, Self::Analytics]
            .into_iter()
            .find(|role| role.as_str() == name)
            .ok_or("the roles are admin, user and analytics")
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Permission {
    ReadLinks,
    ChangeLinks,
    Operate,
}

/// An authenticated caller, acting in one workspace. Only the engine makes one.
#[derive(Clone, Copy, Debug)]
pub struct Caller {
    /// `None` for whoever runs a command on the store itself.
    pub(crate) user: Option<UserId>,
    pub(crate) role: Role,
    pub(crate) workspace: WorkspaceId,
}

impl Caller {
    pub(crate) fn require(&self, permission: Permission) -> Result<()> {
        let refusal = match (permission, self.role) {
            (Permission::ChangeLinks, Role::Analytics) => "the analytics role cannot change anything",
            (Permission::Operate, Role::User | Role::Analytics) => "this needs an admin's key",
            _ => return Ok(()),
        };
        Err(Error::new(Code::Forbidden, refusal))
    }

    /// Refuses anyone who may not see how the instance is running.
    pub fn require_operator(&self) -> Result<()> {
        self.require(Permission::Operate)
    }
}
