//! A link as it is stored: its row in `links`, and its rows in `link_tags`.

use std::borrow::Cow;

use brevi_sql::{Row, Sql, Value, values};
use serde::{Deserialize, Serialize};

use super::create::Draft;
use super::fields::Fields;
use super::{Lifespan, LinkNames, Options};
use crate::abuse::{Flag, Level};
use crate::access::Actor;
use crate::changes::{Change, Kind};
use crate::destinations::Destination;
use crate::error::damaged;
use crate::ids::{LinkId, UserId, WorkspaceId};
use crate::resolve::{LinkRow, Stored};
use crate::store::Codec;
use crate::{Code, Engine, Error, Result, Time};

/// The columns in the order that [`Record::read`] and [`Record::row`] use.
const COLUMNS: &str = "id, workspace_id, slug, custom_slug, names, created_by, created_at, updated_at, version, \
    url, title, notes, tags, metadata, deleted_at, disabled, starts_at, expires_at, permanent, reuse, \
    expiry_imposed, max_clicks, options, spent, \
    verify, title_fetched, broken_at, broken_reason, flag, flag_source, ruling, fingerprint, reusable, position";

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Record {
    pub id: LinkId,
    pub workspace: WorkspaceId,
    pub names: LinkNames,
    pub created_by: Option<UserId>,
    pub created_at: Time,
    pub updated_at: Time,
    pub version: i64,
    pub fields: Fields,
    /// The visits that count against its limit.
    pub spent: i64,
    /// Since when its destination has been failing its checks, and how.
    pub broken: Option<(Time, String)>,
    pub flag: Option<Flag>,
    /// The flag that an admin gave it.
    pub ruling: Option<Level>,
    /// Whether its maker asked for its title, or for none. This is not stored.
    pub wants_title: Option<bool>,
}

/// The columns that are not stored as they are held.
struct Encoded<'a> {
    url: Cow<'a, str>,
    names: Option<String>,
    tags: Option<String>,
    options: Option<String>,
    fingerprint: i64,
}

impl Record {
    pub(super) fn new(id: LinkId, draft: Draft, names: LinkNames, now: Time) -> Self {
        let (Draft { caller, fields, wants_title, .. }, (created_at, updated_at)) = (draft, (now, now));
        let (workspace, created_by) = (caller.workspace, caller.user);
        Self {
            id,
            workspace,
            names,
            created_by,
            created_at,
            updated_at,
            version: 1,
            fields,
            spent: 0,
            broken: None,
            flag: None,
            ruling: None,
            wants_title,
        }
    }

    /// What a lookup will find, for a link that is not in the log yet.
    pub(super) fn stored(&self, codec: &Codec) -> Result<Stored> {
        let (Encoded { url, names, options, .. }, fields) = (self.encode(codec)?, &self.fields);
        let &Fields { permanent, lifespan, is_expiry_imposed, max_clicks, .. } = fields;
        let (spent, url) = (self.spent, url.into_owned());
        let row = LinkRow {
            permanent,
            lifespan,
            is_expiry_imposed,
            max_clicks,
            spent,
            url,
            names,
            options,
            flag: self.flag,
        };
        Ok(Stored { link: self.id, workspace: self.workspace, position: 0, row: Some(row) })
    }

    /// The link `id`. Another workspace's link is as unknown as one that never existed.
    pub(super) fn load(sql: &Sql, codec: &Codec, workspace: WorkspaceId, id: LinkId) -> Result<Self> {
        let statement = format!("SELECT {COLUMNS} FROM links WHERE id = $1");
        let record = sql.optional(&statement, &values![id], |row| Self::read(row, codec))?;
        record.filter(|record| record.workspace == workspace).ok_or_else(no_such_link)
    }

    /// The links for which `condition`, which ends in `= ANY($1)`, holds.
    pub(super) fn load_any(
        sql: &Sql,
        codec: &Codec,
        condition: &str,
        list: &[Value<'_>],
    ) -> Result<Vec<Self>> {
        Ok(sql.any(&format!("SELECT {COLUMNS} FROM links WHERE {condition}"), &[], list, |row| {
            Self::read(row, codec)
        })?)
    }

    /// Stores new links, whose log entries are consecutive from `first_position`.
    pub(super) fn insert(sql: &Sql, codec: &Codec, records: &[Self], first_position: i64) -> Result<()> {
        let encoded: Vec<_> = records.iter().map(|record| record.encode(codec)).collect::<Result<_>>()?;
        let rows: Vec<_> = records
            .iter()
            .zip(&encoded)
            .zip(first_position..)
            .map(|((record, encoded), position)| record.row(encoded, position))
            .collect();
        sql.insert(&format!("links ({COLUMNS})"), &rows)?;
        Self::insert_tags(sql, records)
    }

    /// Stores an edit of `before`, whose log entry is at `position`.
    pub(super) fn update(&self, sql: &Sql, codec: &Codec, before: &Fields, position: i64) -> Result<()> {
        let settings: Vec<_> = COLUMNS
            .split(", ")
            .zip(1..)
            .skip(1)
            .map(|(column, place)| format!("{column} = ${place}"))
            .collect();
        sql.execute(
            &format!("UPDATE links SET {} WHERE id = $1", settings.join(", ")),
            &self.row(&self.encode(codec)?, position),
        )?;
        if before.tags != self.fields.tags {
            self.delete_tags(sql, before)?;
            Self::insert_tags(sql, std::slice::from_ref(self))?;
        }
        Ok(())
    }

    /// The log entry for something that `actor` did to this link.
    pub(super) fn change<'a>(&'a self, kind: Kind, actor: Actor<'a>) -> Change<'a> {
        Change {
            link: Some(self.id),
            domain: Some(self.names.primary().place.id),
            slug: Some(&self.names.primary().slug),
            names: self.names.encode(),
            ..Change::new(kind, actor).within(self.workspace)
        }
    }

    pub(super) fn delete_tags(&self, sql: &Sql, of: &Fields) -> Result<()> {
        let rows: Vec<_> = of.tags.iter().map(|tag| values![self.workspace, tag.as_str(), self.id]).collect();
        Ok(sql.execute_each(
            "DELETE FROM link_tags WHERE workspace_id = $1 AND tag = $2 AND link_id = $3",
            &rows,
        )?)
    }

    fn insert_tags(sql: &Sql, records: &[Self]) -> Result<()> {
        let rows: Vec<_> = records
            .iter()
            .flat_map(|link| {
                link.fields.tags.iter().map(|tag| values![link.workspace, tag.as_str(), link.id])
            })
            .collect();
        Ok(sql.insert("link_tags (workspace_id, tag, link_id)", &rows)?)
    }

    pub(super) fn visits_left(&self) -> Option<i64> {
        self.fields.max_clicks.map(|most| (most - self.spent).max(0))
    }

    fn encode(&self, codec: &Codec) -> Result<Encoded<'_>> {
        let Fields { url, tags, options, .. } = &self.fields;
        Ok(Encoded {
            url: codec.encode(url.as_str()),
            names: self.names.encode(),
            tags: (!tags.is_empty()).then(|| serde_json::json!(tags).to_string()),
            options: (!options.is_empty()).then(|| codec.encode_record(options)).transpose()?,
            fingerprint: codec.fingerprint(self.workspace, url.as_str()),
        })
    }

    #[rustfmt::skip]
    fn row<'a>(&'a self, encoded: &'a Encoded<'_>, position: i64) -> [Value<'a>; 34] {
        let (Self { fields, .. }, name) = (self, self.names.primary());
        let Lifespan { deleted_at, disabled, starts_at, expires_at } = fields.lifespan;
        values![
            self.id, self.workspace, name.slug.as_str(), name.is_custom, encoded.names.as_deref(),
            self.created_by, self.created_at, self.updated_at, self.version,
            &*encoded.url, fields.title.as_deref(), fields.notes.as_deref(), encoded.tags.as_deref(),
            fields.metadata.as_deref(), deleted_at, disabled, starts_at, expires_at,
            fields.permanent, fields.reuse, fields.is_expiry_imposed,
            fields.max_clicks, encoded.options.as_deref(), self.spent,
            fields.verify, fields.is_title_fetched, self.broken.as_ref().map(|(since, _)| *since),
            self.broken.as_ref().map(|(_, reason)| reason.as_str()),
            self.flag.map(|flag| flag.level), self.flag.map(|flag| flag.source), self.ruling,
            encoded.fingerprint, self.names.all.len() == 1 && !name.is_custom && fields.is_plain(), position,
        ]
    }

    fn read(row: Row<'_>, codec: &Codec) -> Result<Self, brevi_sql::Error> {
        Ok(Self {
            id: row.get(0)?,
            workspace: row.get(1)?,
            names: LinkNames::read(row.get(2)?, row.get(3)?, row.get(4)?)?,
            spent: row.get(23)?,
            broken: row.get::<Option<Time>>(26)?.zip(row.get(27)?),
            flag: Flag::read(row, 28)?,
            ruling: row.get(30)?,
            wants_title: None,
            created_by: row.get(5)?,
            created_at: row.get(6)?,
            updated_at: row.get(7)?,
            version: row.get(8)?,
            fields: Fields {
                url: Destination::from_store(codec.decode(row.get(9)?)?.into_owned()),
                title: row.get(10)?,
                is_title_fetched: row.get(25)?,
                verify: row.get(24)?,
                notes: row.get(11)?,
                tags: row
                    .get::<Option<&str>>(12)?
                    .map_or(Ok(Vec::new()), serde_json::from_str)
                    .map_err(damaged)?,
                metadata: row.get(13)?,
                lifespan: Lifespan::read(row, 14)?,
                permanent: row.get(18)?,
                reuse: row.get(19)?,
                is_expiry_imposed: row.get(20)?,
                max_clicks: row.get(21)?,
                options: Options::decode(codec, row.get(22)?)?,
            },
        })
    }
}

impl Engine {
    /// In no set order, and of any workspace.
    pub(super) fn records(&self, sql: &Sql, ids: &[LinkId]) -> Result<Vec<Record>> {
        Record::load_any(
            sql,
            &self.codec,
            "id = ANY($1)",
            &Vec::from_iter(ids.iter().copied().map(Value::from)),
        )
    }
}

pub(super) fn no_such_link() -> Error {
    Error::new(Code::NotFound, "there is no link with this id in this workspace")
}
