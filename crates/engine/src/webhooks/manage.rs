//! Makes, changes and deletes webhooks.

use std::sync::Arc;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use brevi_sql::{Sql, values};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{EventType, WEBHOOKS, Webhook, require_access};
use crate::changes::{Change, Kind};
use crate::clicks::read::journal_end;
use crate::destinations::normalise;
use crate::ids::{self, WebhookId, WorkspaceId};
use crate::{Caller, Code, Engine, Error, Page, Result};

const MAX_WEBHOOKS: usize = 10;

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewWebhook {
    /// An http or https URL on a public host.
    url: String,
    events: Vec<EventType>,
}

/// An absent field stays.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WebhookPatch {
    url: Option<String>,
    events: Option<Vec<EventType>>,
    /// While it is off, link events wait and clicks are not collected.
    enabled: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct MadeWebhook {
    webhook: Webhook,
    /// What its requests are signed with. It is shown only here.
    #[schema(example = "whsec_…")]
    secret: String,
}

impl Webhook {
    /// For the audit trail. The rest of the URL is often a secret.
    pub(super) fn outline(&self) -> Value {
        let host = normalise(&self.url).ok().and_then(|url| Some(url.host_str()?.to_owned()));
        json!({"id": self.id, "host": host, "events": self.events, "enabled": self.enabled})
    }

    fn wants_clicks(&self) -> bool {
        self.enabled && self.events.contains(&EventType::Clicked)
    }
}

fn checked_events(given: &[EventType]) -> Result<Vec<EventType>> {
    let events = Vec::from_iter(EventType::ALL.iter().copied().filter(|event| given.contains(event)));
    if events.is_empty() {
        Err(Error::invalid("events", "a webhook needs at least one type of event"))
    } else {
        Ok(events)
    }
}

impl Engine {
    pub async fn webhooks(self: &Arc<Self>, caller: &Caller) -> Result<Page<Webhook>> {
        require_access(caller)?;
        let workspace = caller.workspace;
        self.read(move |engine, sql| {
            Ok(Page { items: engine.webhooks_of(sql, workspace)?, next_cursor: None })
        })
        .await
    }

    fn webhooks_of(&self, sql: &Sql, workspace: WorkspaceId) -> Result<Vec<Webhook>> {
        let statement = format!("{WEBHOOKS} WHERE workspace_id = $1 ORDER BY id DESC");
        Ok(sql.all(&statement, &values![workspace], |row| self.read_webhook(row))?)
    }

    fn checked_endpoint(&self, typed: &str) -> Result<String> {
        let url = normalise(typed)?;
        let refusal = |why: &str| Error::new(Code::InvalidUrl, format!("the URL {why}")).in_field("url");
        if !url.username().is_empty() || url.password().is_some() {
            return Err(refusal("has a name or password; remove it, and check the signature instead"));
        }
        self.fetcher.guard.check_url(&url).map_err(|failure| refusal(&failure.to_string()))?;
        Ok(url.into())
    }

    pub async fn create_webhook(self: &Arc<Self>, caller: &Caller, new: NewWebhook) -> Result<MadeWebhook> {
        require_access(caller)?;
        let new = NewWebhook { url: self.checked_endpoint(&new.url)?, events: checked_events(&new.events)? };
        let clicks = self.store.click_counts.read(journal_end).await?;
        self.change_once(caller, new, move |engine, sql, caller, NewWebhook { url, events }| {
            if engine.webhooks_of(sql, caller.workspace)?.len() >= MAX_WEBHOOKS {
                return Err(Error::new(
                    Code::QuotaExceeded,
                    format!("a workspace has at most {MAX_WEBHOOKS} webhooks; delete one"),
                ));
            }
            let (now, secret) = (
                engine.clock().now(),
                format!("whsec_{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>())),
            );
            let (id, workspace_id) = (WebhookId(ids::next(sql, "webhooks", now)?), caller.workspace);
            sql.insert(
                "webhooks (id, workspace_id, created_at, secret)",
                &[values![id, workspace_id, now, &*engine.codec.encode(&secret)]],
            )?;
            let webhook = Webhook {
                id,
                workspace_id,
                url,
                events,
                enabled: true,
                disabled_reason: None,
                created_at: now.into(),
            };
            engine.save_webhook(sql, None, &webhook, clicks)?;
            engine.log(
                sql,
                Change::new(Kind::WebhookCreated, caller.actor())
                    .within(workspace_id)
                    .values((), webhook.outline()),
            )?;
            Ok(MadeWebhook { webhook, secret })
        })
        .await
    }

    pub async fn update_webhook(
        self: &Arc<Self>,
        caller: &Caller,
        id: &str,
        patch: WebhookPatch,
    ) -> Result<Webhook> {
        require_access(caller)?;
        let clicks = self.store.click_counts.read(journal_end).await?;
        self.change(caller, (WebhookId::parse(id), patch), move |engine, sql, caller, (id, patch)| {
            let old = engine.own_webhook(sql, caller, id)?;
            let enabled = patch.enabled.unwrap_or(old.enabled);
            let new = Webhook {
                url: patch.url.map_or(Ok(old.url.clone()), |url| engine.checked_endpoint(&url))?,
                events: checked_events(patch.events.as_ref().unwrap_or(&old.events))?,
                disabled_reason: old.disabled_reason.clone().filter(|_| !enabled),
                enabled,
                ..old
            };
            if json!(old) == json!(new) {
                return Ok(new);
            }
            engine.save_webhook(sql, Some(&old), &new, clicks)?;
            let change = Change::new(Kind::WebhookUpdated, caller.actor()).within(caller.workspace);
            engine.log(sql, change.values(old.outline(), new.outline())).map(|()| new)
        })
        .await
    }

    /// It follows link events from when it is made, and clicks from when it wants them. `clicks` is where the journal ends.
    pub(super) fn save_webhook(
        &self,
        sql: &Sql,
        old: Option<&Webhook>,
        new: &Webhook,
        clicks: i64,
    ) -> Result<()> {
        let (url, events) = (self.codec.encode(&new.url), json!(new.events).to_string());
        sql.execute(
            "UPDATE webhooks SET url = $2, events = $3, enabled = $4, disabled_reason = $5, paused_until = 0 WHERE id = $1",
            &values![new.id, &*url, events.as_str(), new.enabled, new.disabled_reason.as_deref()],
        )?;
        if old.is_none() {
            let follow =
                "UPDATE webhooks SET change_position = (SELECT max(position) FROM changes) WHERE id = $1";
            sql.execute(follow, &values![new.id])?;
        }
        if old.is_some_and(Webhook::wants_clicks) != new.wants_clicks() {
            let follow = "UPDATE webhooks SET click_position = $2, skipped_clicks = 0 WHERE id = $1";
            sql.execute(follow, &values![new.id, new.wants_clicks().then_some(clicks)])?;
        }
        Ok(())
    }

    /// Its deliveries go with it.
    pub async fn delete_webhook(self: &Arc<Self>, caller: &Caller, id: &str) -> Result<()> {
        require_access(caller)?;
        self.change(caller, ("delete webhook", WebhookId::parse(id)), |engine, sql, caller, (_, id)| {
            let old = engine.own_webhook(sql, caller, id)?;
            sql.execute("DELETE FROM webhooks WHERE id = $1", &values![old.id])?;
            engine.log(
                sql,
                Change::new(Kind::WebhookDeleted, caller.actor())
                    .within(caller.workspace)
                    .values(old.outline(), ()),
            )
        })
        .await
    }
}
