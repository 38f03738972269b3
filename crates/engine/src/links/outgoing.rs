//! Links as an export has them.

use brevi_sql::{Sql, values};
use jiff::Timestamp;
use serde_json::json;

use super::record::Record;
use crate::ids::{LinkId, WorkspaceId};
use crate::transfer::Field;
use crate::{Engine, Result, Time};

/// What a cell holds.
pub(crate) enum Cell {
    Empty,
    Text(String),
    /// Or a number, or `true` or `false`.
    Json(String),
}

pub(crate) type Cells = Vec<(Field, Cell)>;

impl Engine {
    /// Up to `limit` links with ids above `after`, oldest first, but for their clicks. A deleted one is left out.
    pub(crate) fn outgoing_links(
        &self,
        sql: &Sql,
        workspace: WorkspaceId,
        (after, limit): (LinkId, i64),
        shows_hashes: bool,
    ) -> Result<Vec<(LinkId, Cells)>> {
        let select = "SELECT id FROM links WHERE workspace_id = $1 AND id > $2 AND deleted_at IS NULL ORDER BY id LIMIT $3";
        let mut records =
            self.records(sql, &sql.all(select, &values![workspace, after, limit], |row| row.get(0))?)?;
        records.sort_unstable_by_key(|record| record.id);
        Ok(records.into_iter().map(|record| (record.id, self.cells(record, shows_hashes))).collect())
    }

    fn cells(&self, record: Record, shows_hashes: bool) -> Cells {
        fn json(value: Option<impl serde::Serialize>) -> Cell {
            value.and_then(|value| serde_json::to_string(&value).ok()).map_or(Cell::Empty, Cell::Json)
        }
        let text = |text: Option<String>| text.map_or(Cell::Empty, Cell::Text);
        let time = |time: Option<Time>| text(time.map(|time| Timestamp::from(time).to_string()));
        let flag = |flag: bool| json(Some(flag));
        let (own, fields, options) = (record.names.primary(), &record.fields, &record.fields.options);
        let aliases = record.names.live().filter(|name| *name != own);
        let aliases =
            Vec::from_iter(aliases.map(|name| json!({"domain": name.place.host, "slug": name.slug})));
        let hash = options.password.as_ref().map(|password| password.hash.clone());
        vec![
            (Field::Slug, text(Some(own.slug.clone()))),
            // The main domain has no name in a file, so that the file fits an instance at any address.
            (Field::Domain, text(own.place.host.clone())),
            (Field::ShortUrl, text(Some(self.alias(own).short_url))),
            (Field::Url, text(Some(fields.url.as_str().into()))),
            (Field::Title, text(fields.title.clone())),
            (Field::Notes, text(fields.notes.clone())),
            (Field::Tags, json(Some(&fields.tags))),
            (Field::Aliases, json(Some(aliases))),
            (Field::CreatedAt, time(Some(record.created_at))),
            (Field::UpdatedAt, time(Some(record.updated_at))),
            (Field::StartsAt, time(fields.lifespan.starts_at)),
            (Field::ExpiresAt, time(fields.lifespan.expires_at)),
            (Field::ExpiryFromPlan, flag(fields.is_expiry_imposed)),
            (Field::Disabled, flag(fields.lifespan.disabled)),
            (Field::Permanent, flag(fields.permanent)),
            (Field::Reuse, flag(fields.reuse)),
            (Field::Verify, flag(fields.verify)),
            (Field::ForwardQuery, flag(options.forward_query)),
            (Field::MaxClicks, json(fields.max_clicks)),
            (Field::VisitsUsed, json(Some(record.spent))),
            (Field::HasPassword, flag(hash.is_some())),
            (Field::PasswordHash, text(hash.filter(|_| shows_hashes))),
            (Field::FallbackUrl, text(options.fallback_url.as_ref().map(|url| url.as_str().into()))),
            (Field::Rules, json(Some(&options.rules))),
            (Field::Preview, json(options.preview.as_ref())),
            (Field::Metadata, fields.metadata.clone().map_or(Cell::Empty, Cell::Json)),
            (Field::SlugIsCode, flag(!own.is_custom)),
        ]
    }
}
