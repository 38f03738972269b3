//! Signs and posts the deliveries that are due, and plans the next try at those that fail.

use std::sync::Arc;
use std::time::{Duration, Instant};

use aws_lc_rs::hmac;
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use brevi_sql::{Sql, columns, values};
use futures_util::future::join_all;
use rand::seq::SliceRandom;
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};

use super::Webhook;
use crate::access::Actor;
use crate::changes::{Change, Kind};
use crate::clock::DAY;
use crate::error::damaged;
use crate::fetch::{Failure, Lane};
use crate::ids::{DeliveryId, WebhookId};
use crate::mail::{Letter, Topic};
use crate::{Engine, Result, Time};

/// The seconds after each failure, as the specification suggests. Each is cut by up to a quarter at random.
const PAUSES: [u64; 9] = [5, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400];
const AT_ONCE: i64 = 3;
/// After this a webhook gives up its place, so that others get their turn.
const TURN: Duration = Duration::from_secs(2);
/// A delivery whose outcome could not be stored is sent again after this.
const CLAIM: Duration = Duration::from_secs(30);
/// The least that an endpoint is left alone when it says that it is overloaded.
const RESPITE: Duration = Duration::from_secs(5);
const DELIVERED_KEPT: i64 = 200;

struct Due {
    id: DeliveryId,
    failures: i64,
    created_at: Time,
    body: String,
}

/// The status, and how long the endpoint asked to be left alone.
type Outcome = Result<(u16, Duration), Failure>;

fn signature(secret: &str, id: DeliveryId, second: u32, body: &str) -> Result<String> {
    let key = BASE64_STANDARD.decode(secret.trim_start_matches("whsec_")).map_err(damaged)?;
    let mac =
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), format!("{id}.{second}.{body}").as_bytes());
    Ok(format!("v1,{}", BASE64_STANDARD.encode(mac)))
}

impl Engine {
    /// Each webhook has a task of its own, so a slow one holds up only its account's.
    pub(crate) async fn send_webhooks(self: Arc<Self>) -> Result<()> {
        let waiting = |engine: &Self, sql: &Sql| {
            let statement =
                "SELECT id, (SELECT sponsor_id FROM workspaces WHERE id = w.workspace_id) FROM webhooks w
                WHERE enabled = 1 AND paused_until <= $1
                AND EXISTS (SELECT 1 FROM deliveries WHERE webhook_id = w.id AND due_at <= $1)";
            Ok(sql.all(statement, &values![engine.clock().now()], |row| Ok((row.get(0)?, row.get(1)?)))?)
        };
        let mut webhooks = self.read(waiting).await?;
        webhooks.shuffle(&mut rand::rng());
        for (webhook, sponsor) in webhooks {
            let (Some(place), engine) = (self.senders.enter(webhook, sponsor), self.clone()) else {
                continue;
            };
            self.spawn_until_stop(async move {
                if let Err(error) = engine.send_to(webhook).await {
                    tracing::warn!(
                        "sending a webhook failed and will be tried again: {}",
                        error.for_operator()
                    );
                }
                drop(place);
            });
        }
        Ok(())
    }

    /// Its turn also ends with the first failure.
    async fn send_to(self: &Arc<Self>, id: WebhookId) -> Result<()> {
        let (start, mut next) =
            (Instant::now(), self.write(move |engine, sql| engine.claim_group(sql, id)).await?);
        while let Some((url, secret, group)) = next {
            let sends = group.iter().map(|due| self.post_delivery(&url, &secret, due));
            let outcomes = join_all(sends).await.into_iter().collect::<Result<Vec<_>>>()?;
            let goes_on =
                start.elapsed() < TURN && outcomes.iter().all(|outcome| matches!(outcome, Ok((200..300, _))));
            let settle = move |engine: &Self, sql: &Sql| {
                group
                    .iter()
                    .zip(outcomes)
                    .try_for_each(|(due, outcome)| engine.note_outcome(sql, id, due, outcome))?;
                if goes_on { engine.claim_group(sql, id) } else { Ok(None) }
            };
            next = self.write(settle).await?;
        }
        Ok(())
    }

    /// The URL, the secret and some deliveries, unless there is nothing to send.
    fn claim_group(&self, sql: &Sql, id: WebhookId) -> Result<Option<(String, String, Vec<Due>)>> {
        let (now, text) = (self.clock().now(), |stored: &str| self.codec.decode(stored).map(String::from));
        let endpoint = "SELECT url, secret FROM webhooks WHERE id = $1 AND enabled = 1";
        let Some((url, secret)) =
            sql.optional(endpoint, &values![id], |row| Ok((text(row.get(0)?)?, text(row.get(1)?)?)))?
        else {
            return Ok(None);
        };
        let group = sql.all(
            "UPDATE deliveries SET due_at = $4 WHERE id IN
             (SELECT id FROM deliveries WHERE webhook_id = $1 AND due_at <= $2 ORDER BY due_at, id LIMIT $3)
             RETURNING id, failures, created_at, body",
            &values![id, now, AT_ONCE, now.plus(CLAIM)],
            |row| Ok(columns!(row => Due { id, failures, created_at; body: text(row.get(3)?)? })),
        )?;
        Ok((!group.is_empty()).then_some((url, secret, group)))
    }

    async fn post_delivery(&self, url: &str, secret: &str, due: &Due) -> Result<Outcome> {
        let second = self.clock().now().second();
        let signature = signature(secret, due.id, second, &due.body)?;
        let response = self.send_once(Lane::Webhook, url, |client, url| {
            let request = client
                .post(url)
                .header(CONTENT_TYPE, "application/json")
                .header("webhook-id", due.id.to_string());
            request
                .header("webhook-timestamp", second)
                .header("webhook-signature", signature)
                .body(due.body.clone())
        });
        Ok(response.await.map(|response| {
            let wait = response.headers().get(RETRY_AFTER).and_then(|wait| wait.to_str().ok()?.parse().ok());
            (response.status().as_u16(), Duration::from_secs(wait.unwrap_or(0)).min(DAY))
        }))
    }

    fn note_outcome(&self, sql: &Sql, id: WebhookId, due: &Due, outcome: Outcome) -> Result<()> {
        let (now, status) = (self.clock().now(), outcome.as_ref().ok().map(|(status, _)| i64::from(*status)));
        let (failure, wait) = match outcome {
            Ok((200..300, _)) => (None, Duration::ZERO),
            Ok((status, wait)) => (Some(Failure::Status(status)), wait),
            Err(failure) => (Some(failure), Duration::ZERO),
        };
        let is_gone = failure == Some(Failure::Status(410));
        let pause = PAUSES.get(due.failures as usize).filter(|_| failure.is_some() && !is_gone);
        let due_at = pause.map(|&pause| {
            now.plus(Duration::from_secs(pause).mul_f64(rand::random_range(0.75..1.0)).max(wait))
        });
        let error = failure.map(|failure| format!("the endpoint {failure}"));
        sql.execute(
            "UPDATE deliveries SET attempts = attempts + 1, failures = failures + 1, tried_at = $2, due_at = $3, status = $4, error = $5 WHERE id = $1",
            &values![due.id, now, due_at, status, error.as_deref()],
        )?;
        let Some(error) = error else {
            sql.execute("UPDATE webhooks SET delivered_at = $2 WHERE id = $1", &values![id, now])?;
            let delivered = "FROM deliveries WHERE webhook_id = $1 AND due_at IS NULL AND error IS NULL";
            let prune = format!(
                "DELETE FROM deliveries WHERE id IN (SELECT id {delivered} ORDER BY tried_at DESC LIMIT 100 OFFSET $2)"
            );
            return Ok(sql.execute(&prune, &values![id, DELIVERED_KEPT]).map(drop)?);
        };
        if matches!(status, Some(429 | 502 | 504)) || !wait.is_zero() {
            sql.execute(
                "UPDATE webhooks SET paused_until = $2 WHERE id = $1",
                &values![id, now.plus(wait.max(RESPITE))],
            )?;
        }
        let delivered_at =
            sql.value::<Time>("SELECT delivered_at FROM webhooks WHERE id = $1", &values![id])?;
        if is_gone || due_at.is_none() && delivered_at < Some(due.created_at) {
            self.turn_off(sql, id, error)?;
        }
        Ok(())
    }

    fn turn_off(&self, sql: &Sql, id: WebhookId, reason: String) -> Result<()> {
        let Some(old) = self.find_webhook(sql, id)?.filter(|webhook| webhook.enabled) else { return Ok(()) };
        let text = format!(
            "The webhook to {} was turned off, because {reason}.\n\nOnce the endpoint works, turn it on again, and replay what it missed.",
            old.outline()["host"].as_str().unwrap_or_default()
        );
        let new = Webhook { enabled: false, disabled_reason: Some(reason), ..old.clone() };
        self.save_webhook(sql, Some(&old), &new, 0)?;
        let letter = Letter::new("A webhook was turned off", text);
        self.notify_owners(sql, old.workspace_id, Topic::Webhooks, &letter)?;
        self.log(
            sql,
            Change::new(Kind::WebhookUpdated, Actor::default())
                .within(old.workspace_id)
                .values(old.outline(), new.outline()),
        )
    }
}
