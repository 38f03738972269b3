//! A link's versions. Each edit's log entry holds the one before it and the one that it made.

use brevi_sql::{Sql, values};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::record::Record;
use super::{Fields, LinkNames, LinkPatch, Options};
use crate::clock::Moment;
use crate::destinations::Destination;
use crate::ids::LinkId;
use crate::{Code, Engine, Error, Result, Time};

#[derive(Serialize, Deserialize)]
pub(super) struct Version {
    version: i64,
    names: LinkNames,
    fields: Fields,
}

impl Version {
    /// It does not hold the password's hash.
    pub(super) fn of(record: &Record) -> Self {
        let mut fields = record.fields.clone();
        fields.options.password.iter_mut().for_each(|password| password.hash.clear());
        Self { version: record.version, names: record.names.clone(), fields }
    }

    /// With the names and forms that a link is read with.
    fn show(self, engine: &Engine) -> Map<String, Value> {
        let Fields {
            url,
            title,
            notes,
            tags,
            metadata,
            lifespan,
            permanent,
            reuse,
            verify,
            max_clicks,
            options,
            ..
        } = self.fields;
        let (own, moment) = (self.names.primary(), |time: Option<Time>| time.map(Moment::from));
        let aliases = Vec::from_iter(
            self.names.live().filter(|name| *name != own).map(|name| engine.alias(name).short_url),
        );
        let shown = json!({
            "version": self.version, "url": url, "title": title, "notes": notes, "tags": tags,
            "slug": own.slug, "domain": engine.alias(own).domain, "aliases": aliases,
            "metadata": metadata.and_then(|text| serde_json::from_str::<Value>(&text).ok()),
            "starts_at": moment(lifespan.starts_at), "expires_at": moment(lifespan.expires_at),
            "disabled": lifespan.disabled, "deleted": lifespan.deleted_at.is_some(),
            "permanent": permanent, "reuse": reuse, "verify": verify, "max_clicks": max_clicks,
            "password_set_at": moment(options.password.map(|password| password.set_at)),
            "forward_query": options.forward_query, "rules": options.rules,
            "fallback_url": options.fallback_url, "preview": options.preview,
        });
        if let Value::Object(shown) = shown { shown } else { Map::new() }
    }
}

impl Engine {
    /// The fields of an earlier version, under the settings and the plan of today. The password stays as it is.
    pub(super) fn reverted(&self, sql: &Sql, record: &Record, version: i64) -> Result<Fields> {
        let mut fields = self.version(sql, record, version)?.fields;
        fields.lifespan.expires_at.take_if(|_| fields.is_expiry_imposed);
        let Options { rules, fallback_url, preview, .. } = fields.options.clone();
        fields.options.password.clone_from(&record.fields.options.password);
        let (url, fallback_url) =
            (Some(Some(fields.url.as_str().into())), Some(fallback_url.map(|url| url.into_string())));
        fields.patched(
            LinkPatch {
                url,
                rules: Some(Some(rules)),
                fallback_url,
                preview: Some(preview),
                ..LinkPatch::default()
            },
            self,
        )
    }

    fn version(&self, sql: &Sql, record: &Record, version: i64) -> Result<Version> {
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

    pub(super) fn first_url(&self, sql: &Sql, record: &Record) -> Result<Destination> {
        Ok(self.version(sql, record, 1)?.fields.url)
    }

    pub(crate) fn show_version(&self, stored: &str) -> Result<Map<String, Value>> {
        Ok(self.codec.decode_record::<Version>(stored)?.show(self))
    }

    /// A creation's entry holds no values, so that a create stores them once. `None` if the link is erased.
    pub(crate) fn show_first_version(&self, sql: &Sql, link: LinkId) -> Result<Option<Map<String, Value>>> {
        self.records(sql, &[link])?
            .first()
            .map(|record| Ok(self.version(sql, record, 1)?.show(self)))
            .transpose()
    }
}
