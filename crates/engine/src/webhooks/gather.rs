//! Turns what has happened into deliveries. Each webhook has its own place in the change log and in the journal.

use std::sync::Arc;

use brevi_sql::{Sql, values};
use serde::Serialize;

use super::EventType;
use crate::ids::{self, LinkId, WebhookId, WorkspaceId};
use crate::stats::view::ClickView;
use crate::{Caller, Engine, Origin, Result, Time};

/// With this many unsent, link events wait in the log and clicks are skipped.
const MAX_PENDING: i64 = 1000;
/// About 90 kB, which servers take by default.
const CLICKS_A_BATCH: usize = 250;
const CLICKS_A_ROUND: usize = 5000;

#[derive(Serialize)]
struct Payload<T> {
    r#type: EventType,
    timestamp: crate::clock::Moment,
    data: T,
}

#[derive(Serialize)]
struct Clicks<'a> {
    workspace_id: WorkspaceId,
    clicks: &'a [ClickView],
    /// How many came before these and were not sent.
    skipped: i64,
}

fn has_room(sql: &Sql, webhook: WebhookId) -> Result<bool> {
    let pending = "SELECT count(*) FROM deliveries WHERE webhook_id = $1 AND due_at IS NOT NULL";
    Ok(sql.value(pending, &values![webhook])? < Some(MAX_PENDING))
}

impl Engine {
    fn add_deliveries<T: Serialize>(
        &self,
        sql: &Sql,
        webhook: WebhookId,
        payloads: impl Iterator<Item = (Option<LinkId>, Payload<T>)>,
    ) -> Result<()> {
        let encode = |(link, payload): (_, Payload<T>)| {
            Ok((link, payload.r#type, self.codec.encode_record(&payload)?))
        };
        let (payloads, now) = (payloads.map(encode).collect::<Result<Vec<_>>>()?, self.clock().now());
        let rows = (ids::next(sql, "deliveries", now)?..).zip(&payloads);
        let rows = rows
            .map(|(id, (link, event, body))| values![id, webhook, *event, *link, now, now, body.as_str()]);
        Ok(sql.insert(
            "deliveries (id, webhook_id, event, link_id, created_at, due_at, body)",
            &Vec::from_iter(rows),
        )?)
    }

    pub(crate) async fn gather_link_events(self: Arc<Self>) -> Result<()> {
        let behind = |_: &Self, sql: &Sql| {
            let statement = "SELECT id FROM webhooks w WHERE enabled = 1
                AND EXISTS (SELECT 1 FROM changes WHERE workspace_id = w.workspace_id AND position > w.change_position)
                AND (SELECT count(*) FROM deliveries WHERE webhook_id = w.id AND due_at IS NOT NULL) < $1";
            Ok(sql.all(statement, &values![MAX_PENDING], |row| row.get(0))?)
        };
        let mut outcome = Ok(());
        for webhook in self.read(behind).await? {
            outcome = outcome.and(self.write(move |engine, sql| engine.add_link_events(sql, webhook)).await);
        }
        outcome
    }

    fn add_link_events(&self, sql: &Sql, id: WebhookId) -> Result<()> {
        let Some(webhook) = self.find_webhook(sql, id)?.filter(|webhook| webhook.enabled) else {
            return Ok(());
        };
        let position =
            sql.value("SELECT change_position FROM webhooks WHERE id = $1", &values![id])?.unwrap_or(0);
        let Some((last, events)) = self.events_after(sql, position, Some(webhook.workspace_id))? else {
            return Ok(());
        };
        let wanted = events.iter().filter(|event| webhook.events.contains(&event.r#type));
        let payloads = wanted.map(|event| {
            (
                Some(event.data.link_id),
                Payload { r#type: event.r#type, timestamp: event.time, data: &event.data },
            )
        });
        self.add_deliveries(sql, id, payloads)?;
        Ok(sql
            .execute("UPDATE webhooks SET change_position = $2 WHERE id = $1", &values![id, last.position])
            .map(drop)?)
    }

    /// The journal position that the slowest webhook has yet to pass.
    pub(crate) async fn clicks_awaited_after(self: &Arc<Self>) -> Result<Option<i64>> {
        self.read(|_, sql| Ok(sql.value("SELECT min(click_position) FROM webhooks", &[])?)).await
    }

    pub(crate) async fn gather_clicks(self: Arc<Self>) -> Result<()> {
        let followers = |_: &Self, sql: &Sql| {
            let statement =
                "SELECT id, workspace_id, click_position FROM webhooks WHERE click_position IS NOT NULL";
            Ok(sql
                .all(statement, &[], |row| Ok((row.get::<WebhookId>(0)?, row.get(1)?, row.get::<i64>(2)?)))?)
        };
        let (mut idle, mut outcome) = (Vec::new(), Ok(()));
        for (webhook, workspace, position) in self.read(followers).await? {
            let gather = async {
                // As a member sees them, so the plan's allowance holds.
                let (caller, selection, period) =
                    self.select(&Caller::guest(workspace, Origin::of_command()), Default::default()).await?;
                let (mut update, end) =
                    self.clicks_after(&caller, &selection, &period, position, CLICKS_A_ROUND).await?;
                // One with no slug is of a link that has been erased.
                update.clicks.retain(|click| !click.slug.is_empty());
                if update.clicks.is_empty() {
                    idle.extend((end != position).then(|| values![webhook, position, end]));
                    return Ok(());
                }
                self.write(move |engine, sql| {
                    engine.add_clicks(sql, (webhook, workspace), (position, end), update)
                })
                .await
            };
            outcome = outcome.and(gather.await);
        }
        if !idle.is_empty() {
            self.write(move |_, sql| Ok(sql.execute_each(ADVANCE, &idle)?)).await?;
        }
        outcome
    }

    fn add_clicks(
        &self,
        sql: &Sql,
        (webhook, workspace_id): (WebhookId, WorkspaceId),
        (position, end): (i64, i64),
        update: crate::LiveUpdate,
    ) -> Result<()> {
        if sql.execute(ADVANCE, &values![webhook, position, end])? == 0 {
            return Ok(());
        }
        let earlier =
            sql.value::<i64>("SELECT skipped_clicks FROM webhooks WHERE id = $1", &values![webhook])?;
        let (mut skipped, now): (_, Time) =
            (earlier.unwrap_or(0) + update.skipped as i64, self.clock().now());
        if has_room(sql, webhook)? {
            let batches = update.clicks.chunks(CLICKS_A_BATCH).map(|clicks| {
                let data = Clicks { workspace_id, clicks, skipped: std::mem::take(&mut skipped) };
                (None, Payload { r#type: EventType::Clicked, timestamp: now.into(), data })
            });
            self.add_deliveries(sql, webhook, batches)?;
        } else {
            skipped += update.clicks.len() as i64;
        }
        Ok(sql
            .execute("UPDATE webhooks SET skipped_clicks = $2 WHERE id = $1", &values![webhook, skipped])
            .map(drop)?)
    }
}

const ADVANCE: &str = "UPDATE webhooks SET click_position = $3 WHERE id = $1 AND click_position = $2";
