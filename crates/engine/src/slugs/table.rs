//! The `slugs` table: which link each domain and slug names.

use brevi_sql::{Row, Sql, Value, values};

use crate::codes::CodeFormat;
use crate::ids::{DomainId, LinkId, WorkspaceId};
use crate::{Code, Error, Result};

/// A slug's primary key. One that has the shape of a code is keyed by a zero byte and its number,
/// so that the codes of a block are inserted side by side. Any other is keyed by its text.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct SlugKey(Vec<u8>);

impl SlugKey {
    pub(crate) fn of(slug: &str, codes: &CodeFormat) -> Self {
        codes.number(slug).map_or_else(|| Self(slug.into()), Self::of_number)
    }

    pub(crate) fn of_number(number: u64) -> Self {
        Self([&[0][..], &number.to_be_bytes()].concat())
    }

    pub(crate) fn number(&self) -> Option<u64> {
        Some(u64::from_be_bytes(self.0.strip_prefix(&[0])?.try_into().ok()?))
    }
}

impl<'a> From<&'a SlugKey> for Value<'a> {
    fn from(key: &'a SlugKey) -> Self {
        Self::Blob(&key.0)
    }
}

/// A slug that has been given out, and the link that has it.
#[derive(Clone)]
pub(crate) struct Holder {
    pub slug: String,
    pub workspace: WorkspaceId,
    pub link: LinkId,
    /// Or erased, or no longer any link's.
    pub is_deleted: bool,
    pub is_erased: bool,
}

impl Holder {
    fn read(row: Row<'_>) -> Result<Self, brevi_sql::Error> {
        let is_erased = row.get::<Option<i64>>(4)?.is_none();
        Ok(Self {
            is_erased,
            slug: row.get(0)?,
            workspace: row.get(1)?,
            link: row.get(2)?,
            is_deleted: row.get::<Option<i64>>(3)?.is_some() || is_erased,
        })
    }

    /// A slug never passes to another workspace, but its own may use it again once it is deleted.
    pub(crate) fn blocks(&self, workspace: WorkspaceId) -> bool {
        self.workspace != workspace || !self.is_deleted
    }
}

const HOLDERS: &str = "SELECT s.slug, s.workspace_id, s.link_id, l.deleted_at, l.id FROM slugs s LEFT JOIN links l ON l.id = s.link_id WHERE s.domain_id = $1";

/// The holders of these exact slugs.
pub(crate) fn exact<'a>(
    sql: &Sql,
    domain: DomainId,
    keys: impl Iterator<Item = &'a SlugKey>,
) -> Result<Vec<Holder>> {
    let keys: Vec<Value<'_>> = keys.map(Value::from).collect();
    Ok(sql.any(&format!("{HOLDERS} AND s.slug_key = ANY($2)"), &values![domain], &keys, Holder::read)?)
}

/// The holders of the custom slugs that have these folded forms.
pub(crate) fn alike<'a>(
    sql: &Sql,
    domain: DomainId,
    folded: impl Iterator<Item = &'a str>,
) -> Result<Vec<Holder>> {
    let folded: Vec<Value<'_>> = folded.map(Value::from).collect();
    Ok(sql.any(&format!("{HOLDERS} AND s.folded = ANY($2)"), &values![domain], &folded, Holder::read)?)
}

/// The refusal for `slug`. It does not spell out the holder's, which may be another workspace's.
pub(crate) fn taken(slug: &str, holder: &str) -> Error {
    let how = if slug == holder { "is taken" } else { "differs only in letter case from one that is taken" };
    Error::new(Code::SlugTaken, format!("the slug `{slug}` {how}; choose another")).in_field("slug")
}

/// A slug that is free for its workspace, on its way to a link.
pub(crate) struct Grant {
    pub key: SlugKey,
    /// Set for a custom slug.
    pub folded: Option<String>,
    /// Whether the workspace has had it before.
    pub is_reused: bool,
}

/// Points each granted slug at its link.
pub(crate) fn assign<'a>(
    sql: &Sql,
    grants: impl Iterator<Item = (&'a Grant, DomainId, &'a str, WorkspaceId, LinkId)>,
) -> Result<()> {
    let (mut new, mut reused) = (Vec::new(), Vec::new());
    for (grant, domain, slug, workspace, link) in grants {
        if grant.is_reused {
            reused.push(values![domain, &grant.key, grant.folded.as_deref(), link]);
        } else {
            new.push(values![domain, &grant.key, slug, grant.folded.as_deref(), workspace, link]);
        }
    }
    // In order, each page of the table is written once.
    new.sort_unstable();
    sql.insert("slugs (domain_id, slug_key, slug, folded, workspace_id, link_id)", &new)?;
    Ok(sql.execute_each(
        "UPDATE slugs SET folded = $3, link_id = $4 WHERE domain_id = $1 AND slug_key = $2",
        &reused,
    )?)
}

/// Leaves a slug as a tombstone.
pub(crate) fn release(sql: &Sql, domain: DomainId, key: &SlugKey) -> Result<()> {
    Ok(sql
        .execute("UPDATE slugs SET link_id = 0 WHERE domain_id = $1 AND slug_key = $2", &values![domain, key])
        .map(drop)?)
}
