//! Publishes what happens to links to the broker's topic exchange, at least once and in order.

use std::sync::Arc;
use std::time::Duration;

use backon::Retryable;
use brevi_sql::{Sql, columns, values};
use serde::Serialize;

use super::Kind;
use crate::broker::Message;
use crate::clock::Moment;
use crate::ids::{LinkId, WorkspaceId};
use crate::links::Outline;
use crate::upkeep::pauses;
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
struct Event<'a> {
    version: u8,
    id: String,
    r#type: &'static str,
    sequence: i64,
    time: Moment,
    workspace_id: Option<WorkspaceId>,
    link_id: LinkId,
    /// As it is when the event is sent. `None` once it is erased.
    link: Option<&'a Outline>,
}

fn type_of(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::LinkCreated => Some("url.created"),
        Kind::LinkUpdated | Kind::LinkRestored => Some("url.updated"),
        Kind::LinkDeleted | Kind::LinkErased => Some("url.deleted"),
        Kind::LinkExpired | Kind::LinkUsedUp => Some("url.expired"),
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
            // While one subscriber's queue refuses them, each try gives the others duplicates.
            let pauses =
                pauses().with_min_delay(Duration::from_secs(1)).with_max_delay(Duration::from_secs(60));
            let tell = |error: &Error, _| tracing::warn!("events are waiting: {error}");
            (|| broker.publish(&events))
                .retry(pauses)
                .when(|_| broker.is_up() && self.leads())
                .notify(tell)
                .await?;
            // After a rewind the cursor is elsewhere, and stays there.
            let advance = "UPDATE event_cursor SET position = $2 WHERE position = $1
                AND EXISTS (SELECT 1 FROM changes WHERE position = $2 AND token = $3)";
            self.write(move |_, sql| Ok(sql.execute(advance, &values![first, last.0, last.1])?)).await?;
            if last.0 - first < ENTRIES_A_PAGE {
                break;
            }
        }
        Ok(())
    }

    /// The cursor, the position and token to move it to, and the events in between.
    #[expect(clippy::type_complexity)]
    fn next_events(&self, sql: &Sql) -> Result<Option<(i64, (i64, i64), Vec<Message>)>> {
        let Some(first) = cursor(sql)? else { return Ok(None) };
        let entries = sql.all(
            "SELECT position, token, kind, made_at, workspace_id, link_id FROM changes WHERE position > $1
             ORDER BY position LIMIT $2",
            &values![first, ENTRIES_A_PAGE],
            |row| Ok(columns!(row => Happening { position, token, kind, time, workspace, link })),
        )?;
        let Some(last) = entries.last() else { return Ok(None) };
        let links = self.outlines(sql, entries.iter().filter_map(|entry| entry.link).collect())?;
        let message = |entry: &Happening| {
            let event = Event {
                version: VERSION,
                id: format!("evt_{:016x}{:016x}", entry.position, entry.token),
                r#type: type_of(entry.kind)?,
                sequence: entry.position,
                time: entry.time,
                workspace_id: entry.workspace,
                link_id: entry.link?,
                link: links.get(&entry.link?),
            };
            Some(Message::event(event.r#type, &event.id, serde_json::to_vec(&event).ok()?))
        };
        Ok(Some((first, (last.position, last.token), entries.iter().filter_map(message).collect())))
    }
}

fn cursor(sql: &Sql) -> Result<Option<i64>> {
    Ok(sql.value("SELECT position FROM event_cursor", &[])?)
}
