//! A link as events show it.

use brevi_sql::Sql;
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::value::RawValue;

use super::{Link, Status};
use crate::ids::LinkId;
use crate::{Engine, Result};

#[derive(Clone, Serialize)]
pub(crate) struct Outline {
    pub short_url: String,
    domain: String,
    slug: String,
    /// `None` in the broker, if destinations are encrypted.
    pub url: Option<String>,
    title: Option<String>,
    tags: Vec<String>,
    metadata: Option<Box<RawValue>>,
    status: Status,
    expires_at: Option<Timestamp>,
    version: i64,
}

impl Engine {
    pub(crate) fn outlines(&self, sql: &Sql, links: HashSet<LinkId>) -> Result<HashMap<LinkId, Outline>> {
        let outlines = self.records(sql, &Vec::from_iter(links))?.into_iter().map(|record| {
            let id = record.id;
            let Link {
                short_url, domain, slug, url, title, tags, metadata, status, expires_at, version, ..
            } = self.show(record, self.clock().now());
            (
                id,
                Outline {
                    short_url,
                    domain,
                    slug,
                    url: Some(url),
                    title,
                    tags,
                    metadata,
                    status,
                    expires_at,
                    version,
                },
            )
        });
        Ok(outlines.collect())
    }
}
