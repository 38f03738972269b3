//! Webhooks: a workspace's link events and clicks, posted to its own endpoints as Standard Webhooks specifies.

mod deliveries;
mod gather;
mod manage;
mod send;

use brevi_sql::{Row, Sql, columns, values};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::deliveries::{Delivery, DeliveryDetail, DeliveryQuery};
pub use self::manage::{MadeWebhook, NewWebhook, WebhookPatch};
use crate::clock::Moment;
use crate::error::damaged;
use crate::idempotency::Replayable;
use crate::ids::{WebhookId, WorkspaceId};
use crate::named::named;
use crate::{Caller, Code, Engine, Error, Permission, Result};

named! {
    pub enum EventType {
        Created = "url.created",
        Updated = "url.updated",
        Deleted = "url.deleted",
        Expired = "url.expired",
        Clicked = "url.clicked",
    }
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Webhook {
    id: WebhookId,
    workspace_id: WorkspaceId,
    url: String,
    events: Vec<EventType>,
    enabled: bool,
    /// Why Brevi turned it off, if it did.
    #[schema(required)]
    disabled_reason: Option<String>,
    created_at: Moment,
}

impl Replayable for Webhook {}

const WEBHOOKS: &str =
    "SELECT id, workspace_id, enabled, disabled_reason, created_at, url, events FROM webhooks";

impl Engine {
    fn read_webhook(&self, row: Row<'_>) -> Result<Webhook, brevi_sql::Error> {
        let (url, events) =
            (self.codec.decode(row.get(5)?)?.into(), serde_json::from_str(row.get(6)?).map_err(damaged)?);
        Ok(
            columns!(row => Webhook { id, workspace_id, enabled, disabled_reason, created_at; url: url, events: events }),
        )
    }

    fn find_webhook(&self, sql: &Sql, id: WebhookId) -> Result<Option<Webhook>> {
        Ok(sql.optional(&format!("{WEBHOOKS} WHERE id = $1"), &values![id], |row| self.read_webhook(row))?)
    }

    fn own_webhook(&self, sql: &Sql, caller: &Caller, id: Option<WebhookId>) -> Result<Webhook> {
        let webhook = id.map(|id| self.find_webhook(sql, id)).transpose()?.flatten();
        webhook
            .filter(|webhook| webhook.workspace_id == caller.workspace)
            .ok_or_else(|| Error::new(Code::NotFound, "this workspace has no such webhook or delivery"))
    }
}

/// A webhook is a way to read links and clicks, so a key that may not do that has no use of one.
fn require_access(caller: &Caller) -> Result<()> {
    [Permission::ManageWorkspace, Permission::ReadLinks, Permission::ReadStats]
        .into_iter()
        .try_for_each(|permission| caller.require(permission))
}
