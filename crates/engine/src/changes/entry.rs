//! The log's entries as caches need them.

use brevi_sql::{Error, Row, Sql, Value, columns, values};
use serde::{Deserialize, Serialize};

use super::Kind;
use crate::error::damaged;
use crate::ids::DomainId;
use crate::links::LinkNames;

pub(super) const PAGE: i64 = 2000;

/// A place in the log. If the entry at `position` has another token, it is a place in another history.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub position: i64,
    pub token: i64,
}

impl Mark {
    /// The query for [`at_most`](Self::at_most), with the position as `$1`.
    pub(crate) const AT_MOST: &str =
        "SELECT position, token FROM changes WHERE position <= $1 ORDER BY position DESC LIMIT 1";

    /// The entry at `position`, or the last if the log ends before it.
    pub(crate) fn at_most(sql: &Sql, position: i64) -> Result<Self, Error> {
        sql.optional(Self::AT_MOST, &values![position], |row| Ok(columns!(row => Self { position, token })))?
            .ok_or_else(|| damaged("the change log is empty"))
    }
}

pub(super) struct Entry {
    pub mark: Mark,
    pub is_creation: bool,
    /// Those whose answers it may have changed.
    pub slugs: Vec<(DomainId, String)>,
    /// One that has itself changed.
    pub domain: Option<DomainId>,
}

pub(super) fn read(sql: &Sql, condition: &str, params: &[Value<'_>]) -> Result<Vec<Entry>, Error> {
    let entry = |row: Row<'_>| {
        let (slugs, domain) = match (row.get(3)?, row.get(4)?, row.get(5)?) {
            (_, _, Some(names)) => (LinkNames::decode(names)?.slugs().collect(), None),
            (Some(domain), Some(slug), _) => (vec![(domain, slug)], None),
            (domain, ..) => (Vec::new(), domain),
        };
        let is_creation = row.get::<&str>(2)? == Kind::LinkCreated.as_str();
        Ok(Entry { mark: columns!(row => Mark { position, token }), is_creation, slugs, domain })
    };
    let statement =
        format!("SELECT position, token, kind, domain_id, slug, names FROM changes WHERE {condition}");
    sql.all(&statement, params, entry)
}
