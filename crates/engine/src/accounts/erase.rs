//! Erases an account, with the workspaces in which it is alone. Its links in shared ones stay.

use std::sync::Arc;

use brevi_sql::{Sql, values};

use super::users::{self, User};
use crate::access::Actor;
use crate::changes::{Change, Kind};
use crate::erasure::{self, Trace};
use crate::ids::WorkspaceId;
use crate::{Caller, Confirmation, Engine, Permission, Result};

impl Engine {
    pub async fn erase_own_account(
        self: &Arc<Self>,
        caller: &Caller,
        confirmation: Confirmation,
    ) -> Result<()> {
        let user = self.confirm(caller, confirmation).await?;
        self.erase_account(caller, user.id.to_string()).await
    }

    pub async fn erase_user(self: &Arc<Self>, caller: &Caller, who: String) -> Result<()> {
        caller.require(Permission::Administer)?;
        self.erase_account(caller, who).await
    }

    async fn erase_account(self: &Arc<Self>, caller: &Caller, who: String) -> Result<()> {
        let erase = |engine: &Self, sql: &Sql, caller: &Caller, (_, who): (_, String)| {
            engine.delete_user(sql, caller.actor(), &users::find(sql, &who)?)
        };
        self.change(caller, ("erase user", who), erase).await?;
        self.sweep_traces().await
    }

    fn delete_user(&self, sql: &Sql, actor: Actor<'_>, user: &User) -> Result<()> {
        users::spare_last_admin(sql, user)?;
        let (id, email) = (values![user.id], values![user.email.as_str()]);
        let seats = "SELECT workspace_id, (SELECT count(*) FROM members o WHERE o.workspace_id = m.workspace_id) FROM members m WHERE user_id = $1";
        for (workspace, members) in
            sql.all(seats, &id, |row| Ok((row.get::<WorkspaceId>(0)?, row.get::<i64>(1)?)))?
        {
            if members == 1 && !workspace.is_instances_own() {
                self.close_workspace(sql, actor, workspace)?;
            } else {
                self.vacate(sql, actor, workspace, user.id)?;
                self.unname_after(sql, workspace, user)?;
            }
        }
        self.log(sql, Change::new(Kind::UserErased, actor).about(user.id))?;
        for table in ["api_keys", "sessions", "identities", "recovery_codes", "notices", "clients"] {
            sql.execute(&format!("DELETE FROM {table} WHERE user_id = $1"), &id)?;
        }
        for (table, column) in [("tickets", "email"), ("invitations", "email"), ("outbox", "recipient")] {
            sql.execute(&format!("DELETE FROM {table} WHERE {column} = $1"), &email)?;
        }
        sql.execute("DELETE FROM invitations WHERE invited_by = $1", &id)?;
        sql.execute("DELETE FROM users WHERE id = $1", &id)?;
        sql.execute("UPDATE changes SET old_values = NULL, new_values = NULL WHERE user_id = $1", &id)?;
        self.forget_mentions(sql, &user.email)?;
        erasure::note(sql, self.clock().now(), [Trace::User(user.id)])
    }

    /// Takes an address out of what was written of it without its user's id.
    fn forget_mentions(&self, sql: &Sql, email: &str) -> Result<()> {
        let mut entries = Vec::new();
        for kind in [Kind::InvitationCreated, Kind::InvitationRevoked] {
            let statement = "SELECT position, coalesce(old_values, new_values, '') FROM changes WHERE kind = $1 AND kind <> 'link.created'";
            sql.for_each(statement, &values![kind], |row| {
                let is_about = self.codec.decode(row.get(1)?)?.contains(&format!("\"{email}\""));
                entries.extend(is_about.then_some(values![row.get::<i64>(0)?]));
                Ok(())
            })?;
        }
        sql.execute_each(
            "UPDATE changes SET old_values = NULL, new_values = NULL WHERE position = $1",
            &entries,
        )?;
        let mention = crate::listing::pattern(Some(email))?.map(|pattern| pattern.replacen('%', "% ", 1));
        let notices = "DELETE FROM notices WHERE user_id IN (SELECT id FROM users WHERE role = 'admin') AND body LIKE $1 ESCAPE '!'";
        Ok(sql.execute(notices, &values![mention.as_deref()]).map(drop)?)
    }
}
