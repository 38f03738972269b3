//! Workspaces, which own links.

use std::sync::Arc;

use brevi_sql::{Sql, values};

use crate::ids::WorkspaceId;
use crate::{Caller, Code, Engine, Error, Result, Role, Time};

pub(super) fn find(sql: &Sql, name: &str) -> Result<WorkspaceId> {
    lookup(sql, name)?
        .ok_or_else(|| Error::new(Code::NotFound, format!("there is no workspace named `{name}`")))
}

fn lookup(sql: &Sql, name: &str) -> Result<Option<WorkspaceId>> {
    Ok(sql.value("SELECT id FROM workspaces WHERE name = $1", &values![name])?)
}

/// Makes a workspace named after the part of `email` before the `@`.
pub(super) fn create_personal(sql: &Sql, email: &str, now: Time) -> Result<WorkspaceId> {
    let stem: String =
        email.chars().take_while(|&c| c != '@').map(|c| if c.is_alphanumeric() { c } else { '-' }).collect();
    let mut name = stem.clone();
    while lookup(sql, &name)?.is_some() {
        name = format!("{stem}-{:06x}", rand::random_range(0..1 << 24));
    }
    let id = WorkspaceId(sql.value::<i64>("SELECT max(id) FROM workspaces", &[])?.unwrap_or(0) + 1);
    sql.insert("workspaces (id, name, created_at)", &[values![id, name.as_str(), now]])?;
    Ok(id)
}

impl Engine {
    /// The caller for a command that is run on the store itself, in the named workspace.
    pub async fn operator(self: &Arc<Self>, workspace: &str) -> Result<Caller> {
        let name = workspace.to_owned();
        Ok(Caller {
            user: None,
            role: Role::Admin,
            workspace: self.read(move |_, sql| find(sql, &name)).await?,
        })
    }
}
