//! Makes API keys, and the users that hold them.

use std::sync::Arc;

use brevi_sql::{Sql, values};
use rand::distr::{Alphanumeric, SampleString};

use super::workspaces;
use crate::changes::{self, Change, Kind};
use crate::ids::{UserId, WorkspaceId};
use crate::{Engine, Error, Result, Role, Time};

/// Asks for a key. `role` and `plan` apply to a new user, and must match an existing one's.
#[derive(Clone, Default)]
pub struct KeyRequest {
    pub email: String,
    pub role: Option<Role>,
    pub plan: Option<String>,
    /// A workspace that the user joins. Without it the key is for their own.
    pub workspace: Option<String>,
}

/// A key at the one moment when it can be read.
pub struct NewKey {
    pub key: String,
    pub workspace: String,
    pub is_new_user: bool,
}

/// A key has 238 random bits, so a fast hash is enough to keep it safe.
pub(super) fn hash(key: &str) -> [u8; 32] {
    blake3::hash(key.as_bytes()).into()
}

impl Engine {
    /// Makes a key, and its user if they are new.
    pub async fn create_key(self: &Arc<Self>, request: KeyRequest) -> Result<NewKey> {
        let email = parse_email(&request.email)?;
        self.write(move |engine, sql| {
            let now = engine.clock().now();
            let existing = find_user(sql, &email, &request)?;
            let (user, home) = existing.map_or_else(|| create_user(sql, &email, &request, now), Ok)?;
            let workspace = request.workspace.as_deref().map_or(Ok(home), |name| workspaces::find(sql, name))?;
            sql.execute(
                "INSERT INTO members (workspace_id, user_id, role) VALUES ($1, $2, 'editor') ON CONFLICT DO NOTHING",
                &values![workspace, user],
            )?;
            let key = format!("brv_{}", Alphanumeric.sample_string(&mut rand::rng(), 40));
            sql.insert("api_keys (hash, user_id, workspace_id, created_at)", &[values![&hash(&key)[..], user, workspace, now]])?;
            changes::append(sql, now, &[Change::new(Kind::KeyCreated, workspace, Some(user))])?;
            let workspace = sql.value("SELECT name FROM workspaces WHERE id = $1", &values![workspace])?.unwrap_or_default();
            Ok(NewKey { key, workspace, is_new_user: existing.is_none() })
        })
        .await
    }

    /// Whether anyone can call the API yet.
    pub async fn has_keys(self: &Arc<Self>) -> Result<bool> {
        self.read(|_, sql| Ok(sql.value::<i64>("SELECT user_id FROM api_keys LIMIT 1", &[])?.is_some())).await
    }
}

fn parse_email(text: &str) -> Result<String> {
    let email = text.trim().to_lowercase();
    let has_parts = email
        .split_once('@')
        .is_some_and(|(name, host)| !name.is_empty() && !host.is_empty() && !host.contains('@'));
    if has_parts && email.len() <= 254 && !email.contains(|c: char| c.is_whitespace() || c.is_control()) {
        Ok(email)
    } else {
        Err(Error::invalid("email", "that is not an e-mail address; give one such as you@example.com"))
    }
}

fn find_user(sql: &Sql, email: &str, request: &KeyRequest) -> Result<Option<(UserId, WorkspaceId)>> {
    let found = sql.optional(
        "SELECT id, home_workspace_id, role, plan FROM users WHERE email = $1",
        &values![email],
        |row| Ok((row.get(0)?, row.get(1)?, row.get::<String>(2)?, row.get::<String>(3)?)),
    )?;
    let Some((user, home, role, plan)) = found else { return Ok(None) };
    for (field, asked, held) in
        [("role", request.role.map(Role::as_str), role), ("plan", request.plan.as_deref(), plan)]
    {
        if asked.is_some_and(|asked| asked != held) {
            return Err(Error::invalid(
                field,
                format!(
                    "{email} already has the {field} {held}; leave out the {field} to make a key for them"
                ),
            ));
        }
    }
    Ok(Some((user, home)))
}

fn create_user(sql: &Sql, email: &str, request: &KeyRequest, now: Time) -> Result<(UserId, WorkspaceId)> {
    let plan = request.plan.as_deref().unwrap_or("unlimited");
    let plans: Vec<String> = sql.all("SELECT name FROM plans ORDER BY name", &[], |row| row.get(0))?;
    if !plans.iter().any(|name| name == plan) {
        return Err(Error::invalid(
            "plan",
            format!("there is no plan named `{plan}`; this instance has: {}", plans.join(", ")),
        ));
    }
    let role = request.role.unwrap_or(Role::User);
    let home = if role == Role::Admin {
        WorkspaceId::DEFAULT
    } else {
        workspaces::create_personal(sql, email, now)?
    };
    let last: i64 = sql.value("SELECT max(id) FROM users", &[])?.unwrap_or(0);
    let user = UserId(now.0.max(last + 1));
    sql.insert(
        "users (id, email, role, plan, home_workspace_id, created_at)",
        &[values![user, email, role.as_str(), plan, home, now]],
    )?;
    sql.insert("members (workspace_id, user_id, role)", &[values![home, user, "owner"]])?;
    changes::append(sql, now, &[Change::new(Kind::UserCreated, home, Some(user))])?;
    Ok((user, home))
}
