//! Makes, lists, renames and closes workspaces.

use std::sync::Arc;

use brevi_sql::{Sql, values};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::{IntoParams, ToSchema};

use super::{Workspace, lookup};
use crate::access::{Actor, Permissions};
use crate::changes::{Change, Kind};
use crate::erasure::{self, Trace};
use crate::ids::{UserId, WorkspaceId};
use crate::listing::{Listing, pattern};
use crate::{Caller, Code, Engine, Error, MemberRole, Page, Paging, Permission, Result, text};

const MAX_SPONSORED: i64 = 100;

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkspaceName {
    /// 1 to 64 small letters, digits and hyphens, unique in the instance.
    name: String,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct WorkspaceQuery {
    /// Text within the name.
    pub q: Option<String>,
    #[param(minimum = 1, maximum = 1000, default = 50)]
    pub limit: Option<usize>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
}

fn check_free(sql: &Sql, name: &str) -> Result<()> {
    text::check_name("name", name)?;
    lookup(sql, name)?.map_or(Ok(()), |_| {
        Err(Error::new(Code::Conflict, "this name is taken; choose another").in_field("name"))
    })
}

fn spare_default(workspace: WorkspaceId) -> Result<()> {
    match workspace.is_instances_own() {
        true => Err(Error::new(
            Code::Conflict,
            "this workspace is the instance's own, and cannot be renamed or erased",
        )),
        false => Ok(()),
    }
}

impl Engine {
    /// The caller's own, or with `everyones` those of the whole instance.
    pub async fn workspaces(
        self: &Arc<Self>,
        caller: &Caller,
        everyones: bool,
        query: WorkspaceQuery,
    ) -> Result<Page<Workspace>> {
        caller.require(if everyones { Permission::ReadEverywhere } else { Permission::ManageAccount })?;
        let (user, WorkspaceQuery { q, limit, cursor }) = (caller.user, query);
        self.read(move |_, sql| {
            Listing::new(Workspace::ALL)
                .only(Some("name IS NOT NULL"))
                .containing("name", pattern(q.as_deref())?.as_deref())
                .with(
                    "id IN (SELECT workspace_id FROM members WHERE user_id = ?)",
                    user.filter(|_| !everyones),
                )
                .page(sql, &Paging { limit, cursor }, Workspace::read)?
                .try_map(|workspace| workspace.seen_by(sql, user))
        })
        .await
    }

    pub async fn workspace(self: &Arc<Self>, caller: &Caller) -> Result<Workspace> {
        let (workspace, user) = (caller.workspace, caller.user);
        self.read(move |_, sql| Workspace::load(sql, workspace, user)).await
    }

    pub async fn create_workspace(
        self: &Arc<Self>,
        caller: &Caller,
        name: WorkspaceName,
    ) -> Result<Workspace> {
        let user = caller.account()?;
        if !Permissions::granted(caller.role, Some(MemberRole::Owner)).has(Permission::ManageWorkspace) {
            caller.require(Permission::ManageWorkspace)?;
        }
        self.change(
            caller,
            ("create workspace", name),
            move |engine, sql, caller, (_, WorkspaceName { name })| {
                check_free(sql, &name)?;
                if sql.value("SELECT count(*) FROM workspaces WHERE sponsor_id = $1", &values![user])?
                    >= Some(MAX_SPONSORED)
                {
                    return Err(Error::new(
                        Code::QuotaExceeded,
                        format!("a user has at most {MAX_SPONSORED} workspaces"),
                    ));
                }
                Workspace::load(sql, engine.insert_workspace(sql, caller.actor(), &name, user)?, Some(user))
            },
        )
        .await
    }

    pub async fn rename_workspace(
        self: &Arc<Self>,
        caller: &Caller,
        name: WorkspaceName,
    ) -> Result<Workspace> {
        caller.require(Permission::ManageWorkspace)?;
        self.change(caller, ("rename workspace", name), |engine, sql, caller, (_, new)| {
            let old = Workspace::load(sql, caller.workspace, caller.user)?;
            if old.name != new.name {
                spare_default(old.id)?;
                check_free(sql, &new.name)?;
                sql.execute(
                    "UPDATE workspaces SET name = $2 WHERE id = $1",
                    &values![old.id, new.name.as_str()],
                )?;
                engine.log(
                    sql,
                    Change::new(Kind::WorkspaceUpdated, caller.actor())
                        .within(old.id)
                        .values(json!({"name": old.name}), &new),
                )?;
            }
            Ok(Workspace { name: new.name, ..old })
        })
        .await
    }

    /// Erases a workspace whose links are all deleted.
    pub async fn erase_workspace(self: &Arc<Self>, caller: &Caller) -> Result<()> {
        caller.require(Permission::ManageWorkspace)?;
        self.pin_allowance(caller.workspace).await?;
        self.change(caller, "erase workspace", |engine, sql, caller, _| {
            spare_default(caller.workspace)?;
            if Workspace::load(sql, caller.workspace, None)?.links > 0 {
                return Err(Error::new(Code::Conflict, "the workspace still has links; delete them first"));
            }
            let members = sql.all(
                "SELECT user_id FROM members WHERE workspace_id = $1",
                &values![caller.workspace],
                |row| row.get(0),
            )?;
            engine.close_workspace(sql, caller.actor(), caller.workspace)?;
            members.into_iter().try_for_each(|user| engine.rehome(sql, caller.actor(), user))
        })
        .await?;
        self.sweep_traces().await
    }

    /// Its row stays, without a name, so that its number and its slugs never pass to another.
    pub(crate) fn close_workspace(&self, sql: &Sql, actor: Actor<'_>, workspace: WorkspaceId) -> Result<()> {
        self.revoke_keys(sql, actor, "workspace_id = $1", &values![workspace])?;
        for table in ["members", "invitations", "utm_presets", "webhooks", "untold_breakages"] {
            sql.execute(&format!("DELETE FROM {table} WHERE workspace_id = $1"), &values![workspace])?;
        }
        sql.execute(
            "UPDATE workspaces SET name = NULL, sponsor_id = NULL, checks_due_at = NULL WHERE id = $1",
            &values![workspace],
        )?;
        self.remove_domains_of(sql, actor, workspace)?;
        self.log(sql, Change::new(Kind::WorkspaceErased, actor).within(workspace))?;
        erasure::note(sql, self.clock().now(), [Trace::Workspace(workspace)])
    }

    /// Workspaces are counted upward, since a click has 32 bits for one.
    pub(super) fn insert_workspace(
        &self,
        sql: &Sql,
        actor: Actor<'_>,
        name: &str,
        owner: UserId,
    ) -> Result<WorkspaceId> {
        let last = sql.value("SELECT max(id) FROM workspaces", &[])?.unwrap_or(0);
        let id = WorkspaceId(WorkspaceId::ANONYMOUS.0.max(last) + 1);
        sql.insert(
            "workspaces (id, name, sponsor_id, created_at)",
            &[values![id, name, owner, self.clock().now()]],
        )?;
        self.log(
            sql,
            Change::new(Kind::WorkspaceCreated, actor).within(id).values((), json!({"name": name})),
        )?;
        self.seat(sql, actor, id, owner, MemberRole::Owner).map(|()| id)
    }
}
