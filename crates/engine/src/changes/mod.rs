//! The change log: written with each change, and followed by every process.

mod follow;

use brevi_sql::{Sql, values};

pub(crate) use self::follow::Follower;
use crate::ids::{DomainId, LinkId, UserId, WorkspaceId};
use crate::{Result, Time};

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    InstanceCreated,
    UserCreated,
    KeyCreated,
    LinkCreated,
    LinkUpdated,
    LinkDeleted,
    LinkRestored,
    ClicksErased,
}

impl Kind {
    fn as_str(self) -> &'static str {
        match self {
            Self::InstanceCreated => "instance.created",
            Self::UserCreated => "user.created",
            Self::KeyCreated => "key.created",
            Self::LinkCreated => "link.created",
            Self::LinkUpdated => "link.updated",
            Self::LinkDeleted => "link.deleted",
            Self::LinkRestored => "link.restored",
            Self::ClicksErased => "link.clicks_erased",
        }
    }
}

/// One entry of the log.
pub(crate) struct Change<'a> {
    pub kind: Kind,
    pub workspace: WorkspaceId,
    pub user: Option<UserId>,
    pub link: Option<LinkId>,
    /// The slug whose answer may have changed. Every cache forgets it.
    pub slug: Option<(DomainId, &'a str)>,
    /// What an edit replaced, in the codec's stored form.
    pub previous: Option<&'a str>,
}

impl Change<'_> {
    pub(crate) fn new(kind: Kind, workspace: WorkspaceId, user: Option<UserId>) -> Self {
        Self { kind, workspace, user, link: None, slug: None, previous: None }
    }
}

/// Adds entries at consecutive positions, and returns the first.
pub(crate) fn append(sql: &Sql, now: Time, changes: &[Change<'_>]) -> Result<i64> {
    let first = sql.value::<i64>("SELECT max(position) FROM changes", &[])?.unwrap_or(0) + 1;
    let rows: Vec<_> = (first..)
        .zip(changes)
        .map(|(position, change)| {
            let (domain, slug) = change.slug.unzip();
            let token: i64 = rand::random();
            values![
                position,
                token,
                now,
                change.kind.as_str(),
                change.workspace,
                change.user,
                change.link,
                domain,
                slug,
                change.previous
            ]
        })
        .collect();
    sql.insert(
        "changes (position, token, made_at, kind, workspace_id, user_id, link_id, domain_id, slug, previous)",
        &rows,
    )?;
    Ok(first)
}
