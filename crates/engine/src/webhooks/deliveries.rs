//! The log of deliveries: reading it, sending one again, and taking erased links out of it.

use std::sync::Arc;

use brevi_sql::{Row, Sql, columns, values};
use foldhash::HashSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};

use super::{EventType, Webhook, require_access};
use crate::clock::Moment;
use crate::idempotency::Replayable;
use crate::ids::{DeliveryId, WebhookId, WorkspaceId};
use crate::listing::Listing;
use crate::named::named;
use crate::{Caller, Code, Engine, Error, Page, Paging, Result};

named! {
    #[schema(as = DeliveryState)]
    pub enum State {
        Pending = "pending",
        Delivered = "delivered",
        Failed = "failed",
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Delivery {
    /// It is sent as `webhook-id`, the same on every try.
    id: DeliveryId,
    webhook_id: WebhookId,
    event: EventType,
    state: State,
    attempts: i64,
    /// The HTTP status of the last try, if it got one.
    #[schema(required)]
    status: Option<i64>,
    #[schema(required)]
    error: Option<String>,
    created_at: Moment,
    #[schema(required)]
    last_attempt_at: Option<Moment>,
    #[schema(required)]
    next_attempt_at: Option<Moment>,
}

impl Replayable for Delivery {}

#[derive(Serialize, ToSchema)]
pub struct DeliveryDetail {
    delivery: Delivery,
    #[schema(value_type = Object)]
    payload: Box<RawValue>,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct DeliveryQuery {
    #[param(inline)]
    state: Option<State>,
    #[param(minimum = 1, maximum = 1000, default = 50)]
    limit: Option<usize>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
}

const DELIVERIES: &str = "SELECT id, webhook_id, event, state, attempts, status, error, created_at, tried_at, due_at FROM (
    SELECT *, CASE WHEN due_at IS NOT NULL THEN 'pending' WHEN error IS NULL THEN 'delivered' ELSE 'failed' END AS state
    FROM deliveries) AS d";

fn read(row: Row<'_>) -> Result<Delivery, brevi_sql::Error> {
    Ok(
        columns!(row => Delivery { id, webhook_id, event, state, attempts, status, error, created_at, last_attempt_at, next_attempt_at }),
    )
}

impl Engine {
    pub async fn deliveries(
        self: &Arc<Self>,
        caller: &Caller,
        webhook: &str,
        query: DeliveryQuery,
    ) -> Result<Page<Delivery>> {
        require_access(caller)?;
        let (caller, id, DeliveryQuery { state, limit, cursor }) =
            (caller.clone(), WebhookId::parse(webhook), query);
        self.read(move |engine, sql| {
            let listing =
                Listing::new(DELIVERIES).with("webhook_id = ?", engine.own_webhook(sql, &caller, id)?.id);
            listing.with("state = ?", state).page(sql, &Paging { limit, cursor }, read)
        })
        .await
    }

    fn own_delivery(
        &self,
        sql: &Sql,
        caller: &Caller,
        id: Option<DeliveryId>,
    ) -> Result<(Webhook, Delivery)> {
        let delivery = sql.optional(&format!("{DELIVERIES} WHERE id = $1"), &values![id], read)?;
        let webhook = self.own_webhook(sql, caller, delivery.as_ref().map(|delivery| delivery.webhook_id))?;
        Ok((webhook, delivery.expect("it named its webhook")))
    }

    pub async fn delivery(self: &Arc<Self>, caller: &Caller, id: &str) -> Result<DeliveryDetail> {
        require_access(caller)?;
        let (caller, id) = (caller.clone(), DeliveryId::parse(id));
        self.read(move |engine, sql| {
            let (_, delivery) = engine.own_delivery(sql, &caller, id)?;
            let body = sql.value::<String>("SELECT body FROM deliveries WHERE id = $1", &values![id])?;
            Ok(DeliveryDetail { delivery, payload: engine.codec.decode_record(&body.unwrap_or_default())? })
        })
        .await
    }

    /// It is due at once, and gets all its tries anew.
    pub async fn replay_delivery(self: &Arc<Self>, caller: &Caller, id: &str) -> Result<Delivery> {
        require_access(caller)?;
        self.change(caller, ("replay", DeliveryId::parse(id)), |engine, sql, caller, (_, id)| {
            let (webhook, _) = engine.own_delivery(sql, caller, id)?;
            sql.execute("UPDATE webhooks SET paused_until = 0 WHERE id = $1", &values![webhook.id])?;
            if !webhook.enabled {
                return Err(Error::new(Code::Conflict, "its webhook is off; turn that on first"));
            }
            sql.execute(
                "UPDATE deliveries SET due_at = $2, failures = 0 WHERE id = $1",
                &values![id, engine.clock().now()],
            )?;
            Ok(engine.own_delivery(sql, caller, id)?.1)
        })
        .await
    }

    /// Takes the clicks of links that have been erased, by their ids, out of a workspace's batches.
    pub(crate) async fn strip_deliveries(
        self: &Arc<Self>,
        workspace: WorkspaceId,
        links: Arc<HashSet<String>>,
    ) -> Result<()> {
        let batches = "SELECT d.id FROM webhooks w JOIN deliveries d ON d.webhook_id = w.id WHERE w.workspace_id = $1 AND event = $2";
        let list = move |_: &Self, sql: &Sql| {
            Ok(sql.all(batches, &values![workspace, EventType::Clicked], |row| row.get(0))?)
        };
        for ids in self.read(list).await?.chunks(20).map(<[DeliveryId]>::to_vec) {
            let links = links.clone();
            self.write(move |engine, sql| ids.into_iter().try_for_each(|id| engine.strip(sql, id, &links)))
                .await?;
        }
        Ok(())
    }

    fn strip(&self, sql: &Sql, id: DeliveryId, links: &HashSet<String>) -> Result<()> {
        let Some(body) = sql.value::<String>("SELECT body FROM deliveries WHERE id = $1", &values![id])?
        else {
            return Ok(());
        };
        let mut payload: Value = self.codec.decode_record(&body)?;
        let is_erased = |click: &Value| click["link_id"].as_str().is_some_and(|link| links.contains(link));
        if let Some(clicks) =
            payload["data"]["clicks"].as_array_mut().filter(|clicks| clicks.iter().any(is_erased))
        {
            clicks.retain(|click| !is_erased(click));
            sql.execute(
                "UPDATE deliveries SET body = $2 WHERE id = $1",
                &values![id, self.codec.encode_record(&payload)?.as_str()],
            )?;
        }
        Ok(())
    }
}
