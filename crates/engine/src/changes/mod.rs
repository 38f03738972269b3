//! The change log: written with each change, followed by every process, and read as the audit trail.

mod audit;
mod entry;
mod events;
mod follow;
mod kind;
mod recent;

use brevi_sql::{Sql, values};
use serde::Serialize;

pub use self::audit::{AuditEntry, AuditQuery};
pub(crate) use self::entry::Mark;
pub(crate) use self::follow::Follower;
pub(crate) use self::kind::Kind;
use crate::access::Actor;
use crate::ids::{DomainId, LinkId, UserId, WorkspaceId};
use crate::store::Codec;
use crate::{Engine, Result, Time};

const HOUR: i64 = 3_600_000_000;

/// One entry of the log. It never holds a secret.
pub(crate) struct Change<'a> {
    pub kind: Kind,
    pub actor: Actor<'a>,
    pub workspace: Option<WorkspaceId>,
    /// The user that it happened to.
    pub user: Option<UserId>,
    pub link: Option<LinkId>,
    /// With a slug, every cache forgets that one. Alone, every node reads the domain again.
    pub domain: Option<DomainId>,
    pub slug: Option<&'a str>,
    /// All the slugs of a link that has others, in their stored form. Every cache forgets them too.
    pub names: Option<String>,
    /// JSON.
    pub old: Option<String>,
    pub new: Option<String>,
}

impl<'a> Change<'a> {
    pub(crate) fn new(kind: Kind, actor: Actor<'a>) -> Self {
        Self {
            kind,
            actor,
            workspace: None,
            user: None,
            link: None,
            domain: None,
            slug: None,
            names: None,
            old: None,
            new: None,
        }
    }

    pub(crate) fn within(self, workspace: impl Into<Option<WorkspaceId>>) -> Self {
        Self { workspace: workspace.into(), ..self }
    }

    pub(crate) fn about(self, user: impl Into<Option<UserId>>) -> Self {
        Self { user: user.into(), ..self }
    }

    /// `()` and `None` stand for no value.
    pub(crate) fn values(self, old: impl Serialize, new: impl Serialize) -> Self {
        let json = |text: serde_json::Result<String>| text.ok().filter(|text| text != "null");
        Self { old: json(serde_json::to_string(&old)), new: json(serde_json::to_string(&new)), ..self }
    }
}

impl Engine {
    pub(crate) fn log(&self, sql: &Sql, change: Change<'_>) -> Result<()> {
        append(sql, &self.codec, self.clock().now(), &[change]).map(drop)
    }
}

/// Adds entries at consecutive positions, and returns the first.
pub(crate) fn append(sql: &Sql, codec: &Codec, now: Time, changes: &[Change<'_>]) -> Result<i64> {
    let first = sql.value::<i64>("SELECT max(position) FROM changes", &[])?.unwrap_or(0) + 1;
    let texts =
        Vec::from_iter(changes.iter().map(|change| {
            [&change.old, &change.new].map(|json| json.as_deref().map(|json| codec.encode(json)))
        }));
    let (mut rows, mut clients) = (Vec::with_capacity(changes.len()), foldhash::HashMap::default());
    for ((position, change), [old, new]) in (first..).zip(changes).zip(&texts) {
        let Actor { user, key, origin } = change.actor;
        let client = match user
            .zip(origin)
            .and_then(|(user, origin)| Some((user, origin.address?, origin.agent.as_str())))
        {
            None => None,
            Some(client) if clients.contains_key(&client) => clients.get(&client).copied(),
            Some(client) => Some(*clients.entry(client).or_insert(client_id(sql, client, position, now)?)),
        };
        let (token, request) = (rand::random::<i64>(), origin.map(|origin| origin.request));
        rows.push(values![
            position,
            token,
            now,
            change.kind,
            user,
            key,
            client,
            request,
            change.workspace,
            change.user,
            change.link,
            change.domain,
            change.slug,
            change.names.as_deref(),
            old.as_deref(),
            new.as_deref()
        ]);
    }
    sql.insert(
        "changes (position, token, made_at, kind, actor_id, key_id, client_id, request_id, workspace_id, user_id, \
         link_id, domain_id, slug, names, old_values, new_values)",
        &rows,
    )?;
    Ok(first)
}

/// A user's address and agent are stored once an hour, apart from the log, so that they can be deleted.
fn client_id(
    sql: &Sql,
    (user, address, agent): (UserId, std::net::IpAddr, &str),
    position: i64,
    now: Time,
) -> Result<i64> {
    let (address, hour) = (address.to_string(), now.0 / HOUR * HOUR);
    let row = values![user, hour, address.as_str(), agent, position];
    let known = sql.value(
        "SELECT id FROM clients WHERE user_id = $1 AND seen_at = $2 AND address = $3 AND agent = $4",
        &row[..4],
    )?;
    if known.is_none() {
        sql.insert("clients (user_id, seen_at, address, agent, id)", &[row])?;
    }
    Ok(known.unwrap_or(position))
}
