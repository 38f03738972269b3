//! What happens to links as events, and their publishing to the broker, at least once and in order.

use std::sync::Arc;
use std::time::Duration;

use backon::Retryable;
use brevi_sql::{Sql, columns, values};
use serde::Serialize;

use super::{Kind, Mark};
use crate::broker::Message;
use crate::clock::Moment;
use crate::ids::{LinkId, WorkspaceId};
use crate::links::Outline;
use crate::outage::pauses;
use crate::webhooks::EventType;
use crate::{Engine, Error, Result};

const VERSION: u8 = 1;
const ENTRIES_A_PAGE: i64 = 1000;

struct Happening {
    position: i64,
    token: i64,
    kind: Kind,
    time: Moment,
    workspace: Option<WorkspaceId>,
    link: Option<LinkId>,
}

#[derive(Serialize)]
pub(crate) struct Event {
    version: u8,
    id: String,
    pub r#type: EventType,
    pub time: Moment,
    #[serde(flatten)]
    pub data: EventData,
}

#[derive(Serialize)]
pub(crate) struct EventData {
    sequence: i64,
    workspace_id: Option<WorkspaceId>,
    pub link_id: LinkId,
    /// As it is when the event is made. `None` once it is erased.
    link: Option<Outline>,
}

fn type_of(kind: Kind) -> Option<EventType> {
    match kind {
        Kind::LinkCreated => Some(EventType::Created),
        Kind::LinkUpdated | Kind::LinkRestored | Kind::LinkBlocked | Kind::LinkWarned | Kind::LinkCleared => {
            Some(EventType::Updated)
        }
        Kind::LinkDeleted | Kind::LinkErased => Some(EventType::Deleted),
        Kind::LinkExpired | Kind::LinkUsedUp => Some(EventType::Expired),
        _ => None,
    }
}

impl Engine {
    /// Events begin with the first start that names a broker, and not with the instance's past.
    pub(crate) async fn begin_events(self: &Arc<Self>) -> Result<()> {
        let begin =
            "INSERT INTO event_cursor SELECT 1, max(position) FROM changes WHERE true ON CONFLICT DO NOTHING";
        if self.read(|_, sql| cursor(sql)).await?.is_none() {
            self.write(move |_, sql| Ok(sql.execute(begin, &[])?)).await?;
        }
        Ok(())
    }

    pub(crate) async fn publish_events(self: Arc<Self>) -> Result<()> {
        let Some(broker) = self.broker.as_ref().filter(|broker| broker.is_up()) else { return Ok(()) };
        self.begin_events().await?;
        while self.leads()
            && let Some((first, last, events)) = self.read(Self::next_events).await?
        {
            // While one subscriber's queue refuses them or does not confirm, each try gives the others duplicates.
            let pauses =
                pauses().with_min_delay(Duration::from_secs(1)).with_max_delay(Duration::from_secs(60));
            let tell = |error: &Error, _| tracing::warn!("events are waiting: {error}");
            (|| broker.publish(&events))
                .retry(pauses)
                .when(|error| {
                    (broker.is_up() || error.message.ends_with(crate::broker::UNCONFIRMED)) && self.leads()
                })
                .notify(tell)
                .await?;
            // After a rewind the cursor is elsewhere, and stays there.
            let advance = "UPDATE event_cursor SET position = $2 WHERE position = $1
                AND EXISTS (SELECT 1 FROM changes WHERE position = $2 AND token = $3)";
            self.write(move |_, sql| Ok(sql.execute(advance, &values![first, last.position, last.token])?))
                .await?;
            if last.position - first < ENTRIES_A_PAGE {
                break;
            }
        }
        Ok(())
    }

    /// The cursor, the place to move it to, and the events in between.
    fn next_events(&self, sql: &Sql) -> Result<Option<(i64, Mark, Vec<Message>)>> {
        let Some(first) = cursor(sql)? else { return Ok(None) };
        let message = |mut event: Event| {
            event
                .data
                .link
                .iter_mut()
                .filter(|_| self.codec.keyring.seals())
                .for_each(|link| link.url = None);
            Some(Message::event(event.r#type.as_str(), &event.id, serde_json::to_vec(&event).ok()?))
        };
        Ok(self
            .events_after(sql, first, None)?
            .map(|(last, events)| (first, last, events.into_iter().filter_map(message).collect())))
    }

    /// The events of the log's next page, of one workspace or all, and where that page ends.
    pub(crate) fn events_after(
        &self,
        sql: &Sql,
        position: i64,
        workspace: Option<WorkspaceId>,
    ) -> Result<Option<(Mark, Vec<Event>)>> {
        let statement = format!(
            "SELECT position, token, kind, made_at, workspace_id, link_id FROM changes WHERE position > $1 {}
             ORDER BY position LIMIT $2",
            if workspace.is_some() { "AND workspace_id = $3" } else { "" }
        );
        let params =
            Vec::from_iter(values![position, ENTRIES_A_PAGE].into_iter().chain(workspace.map(Into::into)));
        let entries = sql.all(&statement, &params, |row| {
            Ok(columns!(row => Happening { position, token, kind, time, workspace, link }))
        })?;
        let Some(&Happening { position, token, .. }) = entries.last() else { return Ok(None) };
        let links = self.outlines(sql, entries.iter().filter_map(|entry| entry.link).collect())?;
        let event = |entry: &Happening| {
            let (sequence, workspace_id, link_id) = (entry.position, entry.workspace, entry.link?);
            Some(Event {
                version: VERSION,
                id: format!("evt_{sequence:016x}{:016x}", entry.token),
                r#type: type_of(entry.kind)?,
                time: entry.time,
                data: EventData { sequence, workspace_id, link_id, link: links.get(&link_id).cloned() },
            })
        };
        Ok(Some((Mark { position, token }, entries.iter().filter_map(event).collect())))
    }
}

fn cursor(sql: &Sql) -> Result<Option<i64>> {
    Ok(sql.value("SELECT position FROM event_cursor", &[])?)
}
