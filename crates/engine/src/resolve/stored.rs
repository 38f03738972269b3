//! What is stored about one slug, as it comes from SQL and as it is shared through Valkey.

use brevi_sql::{Error, Row, Sql, values};
use serde::{Deserialize, Serialize};

use super::cache::Name;
use crate::abuse::Flag;
use crate::changes::Mark;
use crate::codes::CodeFormat;
use crate::error::damaged;
use crate::ids::{LinkId, WorkspaceId};
use crate::links::Lifespan;
use crate::slugs::table::SlugKey;

const COLUMNS: &str = "s.link_id, s.workspace_id, coalesce(l.position, (SELECT max(position) FROM changes)), \
    l.permanent, l.deleted_at, l.disabled, l.starts_at, l.expires_at, \
    l.expiry_imposed, l.max_clicks, l.spent, l.url, l.names, l.options, l.flag, l.flag_source";

#[derive(Serialize, Deserialize)]
pub(crate) struct Stored {
    pub link: LinkId,
    pub workspace: WorkspaceId,
    /// That of its link's last change in the log. A tombstone does not know its own, and has the log's end.
    pub position: i64,
    /// `None` for a tombstone.
    pub row: Option<LinkRow>,
}

/// Texts are in their stored form.
#[derive(Serialize, Deserialize)]
pub(crate) struct LinkRow {
    pub permanent: bool,
    pub lifespan: Lifespan,
    pub is_expiry_imposed: bool,
    pub max_clicks: Option<i64>,
    pub spent: i64,
    pub url: String,
    pub names: Option<String>,
    pub options: Option<String>,
    pub flag: Option<Flag>,
}

/// What a slug named, if anything, when the log had come to `as_of` or further.
#[derive(Serialize, Deserialize)]
pub(super) struct Copy {
    pub as_of: Mark,
    pub stored: Option<Stored>,
}

impl Stored {
    pub(super) fn load(sql: &Sql, codes: &CodeFormat, name: &Name) -> Result<Option<Self>, Error> {
        let statement = format!(
            "SELECT {COLUMNS} FROM slugs s LEFT JOIN links l ON l.id = s.link_id WHERE s.domain_id = $1 AND s.slug_key = $2"
        );
        Ok(sql
            .optional(&statement, &values![name.domain, &SlugKey::of(&name.slug, codes)], Self::read)?
            .flatten())
    }

    fn read(row: Row<'_>) -> Result<Option<Self>, Error> {
        let Some(link) = row.get(0)? else { return Ok(None) };
        let details = |permanent| {
            Ok::<_, Error>(LinkRow {
                permanent,
                lifespan: Lifespan::read(row, 4)?,
                is_expiry_imposed: row.get(8)?,
                max_clicks: row.get(9)?,
                spent: row.get(10)?,
                url: row.get(11)?,
                names: row.get(12)?,
                options: row.get(13)?,
                flag: Flag::read(row, 14)?,
            })
        };
        Ok(Some(Self {
            link,
            workspace: row.get(1)?,
            position: row.get(2)?,
            row: row.get::<Option<bool>>(3)?.map(details).transpose()?,
        }))
    }

    /// Whether its workspace may give the slug to a new link, which no node waits to hear of.
    pub(super) fn is_vacant(&self) -> bool {
        self.row.as_ref().is_none_or(|row| row.lifespan.deleted_at.is_some())
    }
}

impl Copy {
    /// Reads a slug and, in the same snapshot, how far the log has come on the way to `position`.
    pub(super) fn load(sql: &Sql, codes: &CodeFormat, name: &Name, position: i64) -> Result<Self, Error> {
        let statement = format!(
            "SELECT {COLUMNS}, m.position, m.token FROM ({}) m
             LEFT JOIN slugs s ON s.domain_id = $2 AND s.slug_key = $3 LEFT JOIN links l ON l.id = s.link_id",
            Mark::AT_MOST
        );
        let read = |row: Row<'_>| {
            Ok(Self {
                as_of: Mark { position: row.get(16)?, token: row.get(17)? },
                stored: Stored::read(row)?,
            })
        };
        sql.optional(&statement, &values![position, name.domain, &SlugKey::of(&name.slug, codes)], read)?
            .ok_or_else(|| damaged("the change log is empty"))
    }
}
