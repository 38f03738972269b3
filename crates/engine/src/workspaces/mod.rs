//! Workspaces, which own links, and the people in them.

mod accept;
mod home;
mod invitations;
mod manage;
pub(crate) mod members;
mod settings;
mod usage;

use brevi_sql::{Row, Sql, columns, values};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::accept::{InvitationPreview, InvitationToken};
pub use self::invitations::{Invitation, MemberInvitation, NewInvitation, UserInvitation};
pub use self::manage::{WorkspaceName, WorkspaceQuery};
pub use self::members::{Member, MemberPatch};
pub use self::settings::WorkspaceSettings;
pub use self::usage::Usage;
use crate::clock::Moment;
use crate::idempotency::Replayable;
use crate::ids::{UserId, WorkspaceId};
use crate::{Code, Error, MemberRole, Result, text};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Workspace {
    pub(crate) id: WorkspaceId,
    pub(crate) name: String,
    /// Those that are not deleted.
    links: i64,
    /// The owner whose plan it has. Null for `default`, which has the plan `unlimited`, and for `(anonymous)`.
    sponsor_id: Option<UserId>,
    created_at: Moment,
    /// The caller's, if they are a member.
    role: Option<MemberRole>,
}

impl Replayable for Workspace {}

impl Workspace {
    const ALL: &str = "SELECT id, name, links, sponsor_id, created_at FROM workspaces";

    pub(crate) fn load(sql: &Sql, id: WorkspaceId, user: Option<UserId>) -> Result<Self> {
        let workspace = sql.optional(
            &format!("{} WHERE id = $1 AND name IS NOT NULL", Self::ALL),
            &values![id],
            Self::read,
        )?;
        workspace.ok_or_else(no_such_workspace)?.seen_by(sql, user)
    }

    fn read(row: Row<'_>) -> Result<Self, brevi_sql::Error> {
        Ok(columns!(row => Self { id, name, links, sponsor_id, created_at; role: None }))
    }

    fn seen_by(self, sql: &Sql, user: Option<UserId>) -> Result<Self> {
        Ok(Self { role: user.map_or(Ok(None), |user| members::role(sql, self.id, user))?, ..self })
    }
}

/// It is the same for a workspace that the caller is not in.
pub(crate) fn no_such_workspace() -> Error {
    Error::new(Code::NotFound, "there is no such workspace, or you are not a member of it")
}

/// The workspace whose id or name is `which`.
pub(crate) fn lookup(sql: &Sql, which: &str) -> Result<Option<WorkspaceId>> {
    Ok(match WorkspaceId::parse(which) {
        Some(id) => {
            sql.value("SELECT id FROM workspaces WHERE id = $1 AND name IS NOT NULL", &values![id])?
        }
        None if text::check_name("", which).is_ok() => {
            sql.value("SELECT id FROM workspaces WHERE name = $1", &values![which])?
        }
        None => None,
    })
}

pub(crate) fn find(sql: &Sql, which: &str) -> Result<WorkspaceId> {
    lookup(sql, which)?.ok_or_else(no_such_workspace)
}
