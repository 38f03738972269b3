//! The admins' own list: hosts, URLs and users to block, warn of or allow, and the names of brands.

use std::sync::Arc;

use brevi_sql::{Row, Sql, columns, values};
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Host;
use utoipa::{IntoParams, ToSchema};

use super::canonical::Canonical;
use super::{Level, brands, lists};
use crate::accounts::users;
use crate::changes::{Change, Kind};
use crate::clock::Moment;
use crate::idempotency::Replayable;
use crate::ids::{self, EntryId, UserId};
use crate::listing::Listing;
use crate::named::named;
use crate::text::check_line;
use crate::{Caller, Code, Engine, Error, Page, Paging, Permission, Result, destinations};

const MAX_ENTRIES: i64 = 100_000;
const MAX_A_REQUEST: usize = 1000;
const ENTRIES: &str =
    "SELECT e.id, e.subject, e.action, e.created_at, e.value, e.note, u.email FROM list_entries e
    LEFT JOIN users u ON e.subject = 'user' AND u.id = e.key";

named! {
    /// A `host` covers its subdomains, a `url` only itself, and a `user` every link that they made.
    /// Only admins may have a slug that looks like a `brand`.
    #[schema(as = ListSubject)]
    pub enum Subject {
        Host = "host",
        Url = "url",
        User = "user",
        Brand = "brand",
    }
}

named! {
    /// `allow` outranks feeds, outside services and wider entries.
    #[schema(as = ListAction)]
    pub enum Action {
        Block = "block",
        Warn = "warn",
        Allow = "allow",
    }
}

impl Action {
    pub(super) fn level(self) -> Option<Level> {
        match self {
            Self::Block => Some(Level::Blocked),
            Self::Warn => Some(Level::Warned),
            Self::Allow => None,
        }
    }
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = ListEntry)]
pub struct Entry {
    id: EntryId,
    subject: Subject,
    action: Action,
    /// A host, a URL in canonical form and without its scheme, a user's id, or a name.
    value: String,
    /// The address of a user who is not erased.
    #[schema(required)]
    email: Option<String>,
    note: String,
    created_at: Moment,
}

impl Replayable for Vec<Entry> {}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = NewListEntries)]
pub struct NewEntries {
    pub(super) subject: Subject,
    /// A user cannot be allowed, and a brand can only be blocked.
    pub(super) action: Action,
    /// Up to 1,000. A user is an id or an e-mail address. One that is listed already gets this action and note.
    pub(super) values: Vec<String>,
    /// Up to 1,000 characters, for other admins.
    #[serde(default)]
    pub(super) note: String,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct EntryQuery {
    #[param(inline)]
    subject: Option<Subject>,
    #[param(inline)]
    action: Option<Action>,
    #[param(minimum = 1, maximum = 1000, default = 50)]
    limit: Option<usize>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
}

/// A host as the lists hold it. It may be typed with a wildcard before it.
pub(super) fn host(typed: &str) -> Option<String> {
    let name = typed.trim().trim_start_matches("*.");
    let parsed = Host::parse(name).or_else(|_| Host::parse(&format!("[{name}]"))).ok()?;
    let host = Canonical::of(&format!("http://{parsed}/")).host().to_owned();
    let is_name = host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.[:]".contains(&byte));
    (is_name && (1..=253).contains(&host.len())).then_some(host)
}

impl Engine {
    pub async fn list_entries(self: &Arc<Self>, caller: &Caller, query: EntryQuery) -> Result<Page<Entry>> {
        caller.require(Permission::Administer)?;
        let EntryQuery { subject, action, limit, cursor } = query;
        self.read(move |engine, sql| {
            let listing = Listing::new(ENTRIES).with("subject = ?", subject).with("action = ?", action);
            listing.page(sql, &Paging { limit, cursor }, |row| engine.read_entry(row))
        })
        .await
    }

    /// Every link has been screened anew before the reply.
    pub async fn add_entries(self: &Arc<Self>, caller: &Caller, new: NewEntries) -> Result<Page<Entry>> {
        caller.require(Permission::Administer)?;
        if !(1..=MAX_A_REQUEST).contains(&new.values.len()) {
            return Err(Error::invalid("values", format!("give 1 to {MAX_A_REQUEST} values")));
        }
        if let (Subject::User, Action::Allow) | (Subject::Brand, Action::Allow | Action::Warn) =
            (new.subject, new.action)
        {
            return Err(Error::invalid(
                "action",
                "a user cannot be allowed, and a brand can only be blocked",
            ));
        }
        check_line("note", &new.note, 1000)?;
        let items = self
            .change(caller, new, |engine, sql, caller, new| {
                engine.store_entries(sql, caller, &new, |value| value)
            })
            .await?;
        self.rescan_now().await.map(|()| Page { items, next_cursor: None })
    }

    pub async fn remove_entry(self: &Arc<Self>, caller: &Caller, id: String) -> Result<()> {
        caller.require(Permission::Administer)?;
        self.change(caller, ("remove entry", id), |engine, sql, caller, (_, id)| {
            let entry = EntryId::parse(&id).map(|id| engine.entry(sql, id)).transpose()?.flatten();
            let Entry { id, subject, action, value, .. } =
                entry.ok_or_else(|| Error::new(Code::NotFound, "the list has no such entry"))?;
            sql.execute("DELETE FROM list_entries WHERE id = $1", &values![id])?;
            let old = json!({"subject": subject, "action": action, "values": [value]});
            engine.log(sql, Change::new(Kind::Unlisted, caller.actor()).values(old, ()))?;
            lists::touch(sql)
        })
        .await?;
        self.rescan_now().await
    }

    /// `shown` gives what is kept of each value for people to read. Only its key is matched.
    pub(super) fn store_entries(
        &self,
        sql: &Sql,
        caller: &Caller,
        new: &NewEntries,
        shown: fn(String) -> String,
    ) -> Result<Vec<Entry>> {
        let (&NewEntries { subject, action, .. }, now) = (new, self.clock().now());
        let (first, note, mut ids) =
            (ids::next(sql, "list_entries", now)?, self.codec.encode(&new.note), Vec::new());
        for (typed, index) in new.values.iter().zip(0..) {
            let (key, value) = self.listed_form(sql, subject, typed).map_err(|error| match error.cause {
                None => Error::invalid(format!("values[{index}]"), format!("`{typed:.80}`: {error}")),
                Some(_) => error,
            })?;
            let upsert = "INSERT INTO list_entries (id, subject, key, action, created_at, value, note) VALUES ($1, $2, $3, $4, $5, $6, $7)
                ON CONFLICT (key, subject) DO UPDATE SET action = $4, note = $7 RETURNING id";
            let id = sql.value(
                upsert,
                &values![
                    first + index,
                    subject,
                    key,
                    action,
                    now,
                    &*self.codec.encode(&shown(value)),
                    &*note
                ],
            )?;
            ids.extend(id.filter(|id| !ids.contains(id)));
        }
        if sql.value("SELECT count(*) FROM list_entries", &[])? > Some(MAX_ENTRIES) {
            let message =
                format!("the list has at most {MAX_ENTRIES} entries; give longer ones as BREVI_THREAT_FEEDS");
            return Err(Error::new(Code::Conflict, message));
        }
        let entries: Vec<_> =
            ids.into_iter().filter_map(|id| self.entry(sql, id).transpose()).collect::<Result<_>>()?;
        let values = Vec::from_iter(entries.iter().map(|entry| &entry.value));
        let new = json!({"subject": subject, "action": action, "values": values});
        self.log(sql, Change::new(Kind::Listed, caller.actor()).values((), new))?;
        // A brand's name bears on no link that exists, so it calls for no rescan.
        let is_scanned = subject == Subject::Brand && self.unscanned_lists(sql)?.is_none();
        lists::touch(sql)?;
        if is_scanned {
            sql.execute("UPDATE instance SET scanned_token = lists_token", &[])?;
        }
        Ok(entries)
    }

    /// The key and the value of an entry.
    fn listed_form(&self, sql: &Sql, subject: Subject, typed: &str) -> Result<(i64, String)> {
        let (keys, invalid) = (self.list_keys(), |why| Error::new(Code::InvalidRequest, why));
        let canonical = || destinations::normalise(typed).map(|url| Canonical::of(url.as_str()));
        let value = match subject {
            Subject::Url => canonical()?.as_str().to_owned(),
            Subject::Host => host(typed)
                .or_else(|| canonical().ok()?.as_str().strip_suffix('/').and_then(host))
                .ok_or_else(|| invalid("this is not a host such as example.com; list a page as a URL"))?,
            Subject::User => {
                let user =
                    UserId::parse(typed).map_or_else(|| users::find(sql, typed).map(|user| user.id), Ok)?;
                return Ok((user.0, user.to_string()));
            }
            Subject::Brand => {
                check_line("a name", typed, 100)?;
                let shape = Some(brands::shape(typed)).filter(|shape| !shape.is_empty());
                return Ok((
                    keys.of(&shape.ok_or_else(|| invalid("a name needs a letter or a digit"))?),
                    typed.trim().into(),
                ));
            }
        };
        Ok((keys.of(&value), value))
    }

    pub(super) fn entry(&self, sql: &Sql, id: EntryId) -> Result<Option<Entry>> {
        Ok(sql.optional(&format!("{ENTRIES} WHERE e.id = $1"), &values![id], |row| self.read_entry(row))?)
    }

    fn read_entry(&self, row: Row<'_>) -> Result<Entry, brevi_sql::Error> {
        let (value, note, email) =
            (self.codec.decode(row.get(4)?)?.into(), self.codec.decode(row.get(5)?)?.into(), row.get(6)?);
        Ok(columns!(row => Entry { id, subject, action, created_at; value: value, note: note, email: email }))
    }
}
