//! Changes a link: edits, deletes and restores.

use std::sync::Arc;

use brevi_sql::Sql;
use serde::Serialize;

use super::naming::Namespace;
use super::record::{Record, no_such_link};
use super::{Link, LinkPatch, search};
use crate::accounts::Permission;
use crate::changes::{self, Change, Kind};
use crate::idempotency::Attempt;
use crate::ids::{DomainId, LinkId};
use crate::slugs::table;
use crate::{Caller, Code, Engine, Error, IdempotencyKey, Result};

/// When a change may go ahead.
#[derive(Clone, Debug, Default)]
pub struct Precondition {
    /// Only if the link is at one of these versions.
    pub versions: Option<Vec<i64>>,
    /// Only if this key has not been used.
    pub key: Option<IdempotencyKey>,
}

#[derive(Serialize)]
enum Edit {
    Patch(Box<LinkPatch>),
    Delete,
    Restore,
}

impl Engine {
    pub async fn update_link(
        self: &Arc<Self>,
        caller: Caller,
        id: &str,
        patch: LinkPatch,
        only_if: Precondition,
    ) -> Result<Link> {
        self.edit(caller, id, Edit::Patch(Box::new(patch)), only_if).await
    }

    /// Makes a link answer 410 and hides it from lists. It keeps its clicks, and can be restored.
    pub async fn delete_link(
        self: &Arc<Self>,
        caller: Caller,
        id: &str,
        only_if: Precondition,
    ) -> Result<()> {
        self.edit(caller, id, Edit::Delete, only_if).await.map(drop)
    }

    /// Brings a deleted link back, unless its slug has gone to another link.
    pub async fn restore_link(
        self: &Arc<Self>,
        caller: Caller,
        id: &str,
        only_if: Precondition,
    ) -> Result<Link> {
        self.edit(caller, id, Edit::Restore, only_if).await
    }

    async fn edit(
        self: &Arc<Self>,
        caller: Caller,
        id: &str,
        edit: Edit,
        only_if: Precondition,
    ) -> Result<Link> {
        caller.require(Permission::ChangeLinks)?;
        let id = LinkId::parse(id).ok_or_else(no_such_link)?;
        let attempt = Attempt::new(&caller, only_if.key.as_ref(), &(id, &edit, &only_if.versions))?;
        // Counted first, so that nothing can fail between the commit and the reply.
        let count = self.click_counts(caller.workspace, vec![id]).await?[0];
        let change = move |engine: &Self, sql: &Sql| {
            let record = Record::load(sql, &engine.codec, caller.workspace, id)?;
            if only_if.versions.is_some_and(|versions| !versions.contains(&record.version)) {
                let message =
                    format!("the link has changed and is now at version {}; read it again", record.version);
                return Err(Error::new(Code::VersionMismatch, message));
            }
            let mut link = engine.show(engine.apply(sql, caller, record, edit)?, engine.clock().now());
            link.set_count(count);
            Ok(link)
        };
        let link = self.write(move |engine, sql| engine.once(sql, attempt, || change(engine, sql))).await?;
        self.cache.forget(DomainId::MAIN, &link.slug);
        Ok(link)
    }

    /// An edit that changes nothing is not logged and does not raise the version.
    fn apply(&self, sql: &Sql, caller: Caller, mut record: Record, edit: Edit) -> Result<Record> {
        let now = self.clock().now();
        let before = record.fields.clone();
        let kind = match (edit, before.lifespan.deleted_at) {
            (Edit::Patch(_), Some(_)) => {
                return Err(Error::new(Code::LinkDeleted, "the link is deleted; restore it first"));
            }
            (Edit::Delete, Some(_)) | (Edit::Restore, None) => return Ok(record),
            (Edit::Patch(patch), None) => {
                record.fields = record.fields.patched(*patch, &self.config)?;
                Kind::LinkUpdated
            }
            (Edit::Delete, None) => {
                record.fields.lifespan.deleted_at = Some(now);
                Kind::LinkDeleted
            }
            (Edit::Restore, Some(_)) => {
                self.take_slug_back(sql, &record)?;
                record.fields.lifespan.deleted_at = None;
                Kind::LinkRestored
            }
        };
        if record.fields == before {
            return Ok(record);
        }
        record.version += 1;
        record.updated_at = now;
        let previous = self.codec.encode_record(&before)?;
        let position = changes::append(
            sql,
            now,
            &[Change { previous: Some(&previous), ..record.change(kind, caller.user) }],
        )?;
        record.update(sql, &self.codec, &before, position)?;
        if (&before.url, &before.title) != (&record.fields.url, &record.fields.title) {
            search::amend(sql, &record)?;
        }
        Ok(record)
    }

    fn take_slug_back(&self, sql: &Sql, record: &Record) -> Result<()> {
        let slug = record.slug.as_str();
        let grant = Namespace::load(self, sql, record.domain, [slug].into_iter())?
            .grant(slug, record.has_custom_slug, record.workspace, record.id)
            .map_err(|_| {
                Error::new(
                    Code::SlugTaken,
                    format!("another link now has the slug `{slug}`; delete that one to restore this one"),
                )
            })?;
        table::assign(sql, record.domain, [(&grant, slug, record.workspace, record.id)].into_iter())
    }
}
