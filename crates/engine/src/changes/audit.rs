//! Reads the change log as an audit trail.

use std::sync::Arc;

use brevi_sql::{Sql, columns};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::{IntoParams, ToSchema};

use super::Kind;
use crate::accounts::users;
use crate::clock::Moment;
use crate::ids::{ChangeId, KeyId, LinkId, RequestId, UserId, WorkspaceId};
use crate::listing::Listing;
use crate::{Caller, Engine, Page, Paging, Permission, Result};

/// Every filter that is given must hold.
#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AuditQuery {
    kind: Option<Kind>,
    /// The id or e-mail address of who did it.
    actor: Option<String>,
    /// The id or e-mail address of who it happened to.
    user: Option<String>,
    workspace: Option<WorkspaceId>,
    link: Option<LinkId>,
    #[param(minimum = 1, maximum = 1000, default = 50)]
    limit: Option<usize>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct AuditEntry {
    id: ChangeId,
    kind: Kind,
    time: Moment,
    /// Who did it. Null for a command, someone who was not signed in, and Brevi's own upkeep.
    actor_id: Option<UserId>,
    actor_email: Option<String>,
    /// The API key that was used.
    key_id: Option<KeyId>,
    request_id: Option<RequestId>,
    /// Kept for 90 days, and shown to admins and to the actor.
    address: Option<String>,
    agent: Option<String>,
    workspace_id: Option<WorkspaceId>,
    /// Who it happened to.
    user_id: Option<UserId>,
    user_email: Option<String>,
    link_id: Option<LinkId>,
    slug: Option<String>,
    /// The values that were replaced. For a link, those that changed and its `version`.
    #[schema(value_type = Option<Object>)]
    old: Option<Value>,
    #[schema(value_type = Option<Object>)]
    new: Option<Value>,
}

/// Stored values, which the codec has yet to read.
struct Stored(Option<String>, Option<String>);

impl AuditQuery {
    pub fn of_user(user: Option<String>, Paging { limit, cursor }: Paging) -> Self {
        Self { user, limit, cursor, ..Self::default() }
    }
}

impl Engine {
    /// The whole instance's trail.
    pub async fn audit(self: &Arc<Self>, caller: &Caller, query: AuditQuery) -> Result<Page<AuditEntry>> {
        caller.require(Permission::Administer)?;
        self.entries(caller, query).await
    }

    pub async fn workspace_audit(
        self: &Arc<Self>,
        caller: &Caller,
        query: AuditQuery,
    ) -> Result<Page<AuditEntry>> {
        caller.require(Permission::ManageWorkspace)?;
        self.entries(caller, AuditQuery { workspace: Some(caller.workspace), ..query }).await
    }

    /// What has happened to the caller's own account.
    pub async fn account_audit(
        self: &Arc<Self>,
        caller: &Caller,
        paging: Paging,
    ) -> Result<Page<AuditEntry>> {
        self.entries(caller, AuditQuery::of_user(Some(caller.account()?.to_string()), paging)).await
    }

    pub async fn link_history(
        self: &Arc<Self>,
        caller: &Caller,
        id: &str,
        Paging { limit, cursor }: Paging,
    ) -> Result<Page<AuditEntry>> {
        let (caller, link) = self.find_link(caller, id, Permission::ReadLinks).await?;
        self.entries(&caller, AuditQuery { link: Some(link), limit, cursor, ..AuditQuery::default() }).await
    }

    async fn entries(self: &Arc<Self>, caller: &Caller, query: AuditQuery) -> Result<Page<AuditEntry>> {
        let (reader, sees_addresses) = (caller.user, caller.permissions.has(Permission::Administer));
        self.read(move |engine, sql| {
            stored_entries(sql, query)?.try_map(|(mut entry, Stored(old, new))| {
                if !sees_addresses && entry.actor_id != reader {
                    (entry.address, entry.agent) = (None, None);
                }
                let read = |stored: Option<String>| match stored {
                    Some(stored) if entry.link_id.is_some() => engine.show_version(&stored).map(Some),
                    stored => Ok(stored
                        .map(|stored| engine.codec.decode_record::<Map<_, _>>(&stored))
                        .transpose()?),
                };
                let (mut old, mut new) = (read(old)?, read(new)?);
                match (entry.link_id, &mut old, &mut new) {
                    (Some(link), ..) if entry.kind == Kind::LinkCreated => {
                        new = engine.show_first_version(sql, link)?
                    }
                    (Some(_), Some(old), Some(new)) => {
                        old.retain(|name, value| new.get(name) != Some(value));
                        new.retain(|name, _| old.contains_key(name));
                    }
                    _ => {}
                }
                Ok(AuditEntry { old: old.map(Value::Object), new: new.map(Value::Object), ..entry })
            })
        })
        .await
    }
}

fn stored_entries(sql: &Sql, query: AuditQuery) -> Result<Page<(AuditEntry, Stored)>> {
    let AuditQuery { kind, actor, user, workspace, link, limit, cursor } = query;
    // No user has the id 0, so a filter by someone unknown finds nothing.
    let find = |who: Option<String>| {
        who.map(|who| users::lookup(sql, &who).map(|user| user.unwrap_or(UserId(0)))).transpose()
    };
    let (actor, user) = (find(actor)?, find(user)?);
    // `+ 0` keeps the planner off a wide index where a narrower one leads.
    let is_rare = kind.is_some_and(|kind| kind != Kind::LinkCreated);
    let wide = if link.is_some() || user.is_some() || is_rare { " + 0" } else { "" };
    Listing::new(
        "SELECT c.position, c.kind, c.made_at, c.actor_id, a.email, c.key_id, c.request_id, k.address, k.agent, c.workspace_id,
         c.user_id, u.email, c.link_id, c.slug, c.old_values, c.new_values FROM changes c LEFT JOIN users a ON a.id = c.actor_id
         LEFT JOIN users u ON u.id = c.user_id LEFT JOIN clients k ON k.id = c.client_id",
    )
    .with("c.kind = ?", kind)
    .only(is_rare.then_some("c.kind <> 'link.created'"))
    .with(&format!("c.actor_id{wide} = ?"), actor)
    .with(&format!("c.workspace_id{wide} = ?"), workspace)
    .with("c.user_id = ?", user)
    .with("c.link_id = ?", link)
    .page(sql, &Paging { limit, cursor }, |row| {
        let entry = columns!(row => AuditEntry {
            id, kind, time, actor_id, actor_email, key_id, request_id, address, agent, workspace_id, user_id, user_email, link_id, slug;
            old: None, new: None
        });
        Ok((entry, Stored(row.get(14)?, row.get(15)?)))
    })
}
