//! Roles, and the permissions that they give.

use serde::{Deserialize, Serialize};

use crate::named::named;

named! {
    /// A user's standing in the instance. `analytics` reads all links and statistics, and changes nothing.
    pub enum Role {
        Admin = "admin",
        User = "user",
        Analytics = "analytics",
    }
}

named! {
    /// A member's standing in a workspace.
    pub enum MemberRole {
        Owner = "owner",
        Editor = "editor",
        Viewer = "viewer",
    }
}

named! {
    /// Something that a role allows, and that an API key can be limited to.
    pub enum Permission {
        ReadLinks = "links:read",
        ChangeLinks = "links:write",
        ReadStats = "stats:read",
        ManageWorkspace = "workspace:manage",
        ManageAccount = "account:manage",
        ReadEverywhere = "instance:read",
        Administer = "instance:admin",
    }
}

/// A set of permissions. It is stored as their names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Permission>", into = "Vec<Permission>")]
pub(crate) struct Permissions(u8);

impl Permissions {
    pub(crate) const ALL: Self = Self::of(Permission::ALL);
    /// What someone who only reads is left with.
    pub(super) const READING: Self = {
        use Permission::*;
        Self::of(&[ReadLinks, ReadStats, ManageAccount, ReadEverywhere])
    };

    pub(crate) const fn of(permissions: &[Permission]) -> Self {
        match permissions {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u8 | Self::of(rest).0),
        }
    }

    /// What a user may do in a workspace where they are `member`.
    pub(crate) fn granted(role: Role, member: Option<MemberRole>) -> Self {
        use Permission::*;
        match (role, member) {
            (Role::Admin, _) => Self::ALL,
            (Role::Analytics, _) => Self::READING,
            (Role::User, Some(MemberRole::Owner)) => {
                Self::of(&[ReadLinks, ReadStats, ChangeLinks, ManageWorkspace, ManageAccount])
            }
            (Role::User, Some(MemberRole::Editor)) => {
                Self::of(&[ReadLinks, ReadStats, ChangeLinks, ManageAccount])
            }
            (Role::User, Some(MemberRole::Viewer)) => Self::of(&[ReadLinks, ReadStats, ManageAccount]),
            (Role::User, None) => Self::of(&[ManageAccount]),
        }
    }

    pub(crate) fn has(self, permission: Permission) -> bool {
        self.0 & 1 << permission as u8 != 0
    }

    pub(crate) fn reach_everywhere(self) -> bool {
        self.has(Permission::ReadEverywhere) || self.has(Permission::Administer)
    }

    pub(crate) fn within(self, limit: Self) -> Self {
        Self(self.0 & limit.0)
    }

    pub(crate) fn to_text(self) -> String {
        Vec::from_iter(Vec::from(self).into_iter().map(Permission::as_str)).join(" ")
    }
}

impl From<Vec<Permission>> for Permissions {
    fn from(permissions: Vec<Permission>) -> Self {
        Self(permissions.into_iter().fold(0, |bits, permission| bits | 1 << permission as u8))
    }
}

impl From<Permissions> for Vec<Permission> {
    fn from(set: Permissions) -> Self {
        Permission::ALL.iter().copied().filter(|&permission| set.has(permission)).collect()
    }
}

impl brevi_sql::FromValue<'_> for Permissions {
    fn from_value(value: brevi_sql::Value<'_>) -> Option<Self> {
        let names = <&str>::from_value(value)?.split_whitespace();
        names.map(|name| name.parse().ok()).collect::<Option<Vec<_>>>().map(Self::from)
    }
}
