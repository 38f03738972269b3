//! A link's versions. Each edit's log entry holds the one before it and the one that it made.

use brevi_sql::{Sql, values};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::fields::Fields;
use super::record::Record;
use crate::clock::Moment;
use crate::ids::LinkId;
use crate::{Code, Engine, Error, Result};

#[derive(Serialize, Deserialize)]
pub(super) struct Version {
    pub version: i64,
    #[serde(flatten)]
    pub fields: Fields,
}

impl Version {
    pub(super) fn of(record: &Record) -> Self {
        Self { version: record.version, fields: record.fields.clone() }
    }

    /// With the names and forms that a link is read with.
    fn show(self) -> Map<String, Value> {
        let Fields { url, title, notes, tags, metadata, lifespan, permanent, reuse, is_expiry_imposed: _ } =
            self.fields;
        let shown = json!({
            "version": self.version, "url": url, "title": title, "notes": notes, "tags": tags,
            "metadata": metadata.and_then(|text| serde_json::from_str::<Value>(&text).ok()),
            "starts_at": lifespan.starts_at.map(Moment::from), "expires_at": lifespan.expires_at.map(Moment::from),
            "disabled": lifespan.disabled, "deleted": lifespan.deleted_at.is_some(), "permanent": permanent, "reuse": reuse,
        });
        if let Value::Object(shown) = shown { shown } else { Map::new() }
    }
}

impl Engine {
    pub(super) fn version(&self, sql: &Sql, record: &Record, version: i64) -> Result<Version> {
        if version == record.version {
            return Ok(Version::of(record));
        }
        let replaced = sql.value::<String>(
            "SELECT old_values FROM changes WHERE link_id = $1 AND old_values IS NOT NULL ORDER BY position LIMIT 1 OFFSET $2",
            &values![record.id, if version > 0 { version - 1 } else { record.version }],
        )?;
        let missing =
            || Error::new(Code::NotFound, format!("the link has the versions 1 to {}", record.version));
        Ok(self.codec.decode_record(&replaced.ok_or_else(missing)?)?)
    }

    pub(crate) fn show_version(&self, stored: &str) -> Result<Map<String, Value>> {
        Ok(self.codec.decode_record::<Version>(stored)?.show())
    }

    /// A creation's entry holds no values, so that a create stores them once. `None` if the link is erased.
    pub(crate) fn show_first_version(&self, sql: &Sql, link: LinkId) -> Result<Option<Map<String, Value>>> {
        self.records(sql, &[link])?.first().map(|record| Ok(self.version(sql, record, 1)?.show())).transpose()
    }
}
