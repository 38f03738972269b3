//! Changes a link: edits, deletes and restores.

use std::sync::Arc;

use brevi_sql::Sql;
use serde::Serialize;

use super::fields::Fields;
use super::history::Version;
use super::naming::Namespace;
use super::record::Record;
use super::{Link, LinkPatch, reminders, search};
use crate::access::Actor;
use crate::changes::{self, Kind};
use crate::destinations::Destination;
use crate::idempotency::Attempt;
use crate::ids::DomainId;
use crate::plans::Quotas;
use crate::slugs::table;
use crate::{Caller, Code, Engine, Error, Permission, Result};

/// When a change may go ahead.
#[derive(Clone, Debug, Default)]
pub struct Precondition {
    /// Only if the link is at one of these versions.
    pub versions: Option<Vec<i64>>,
}

#[derive(Serialize)]
enum Edit {
    Patch(Box<LinkPatch>),
    Delete,
    Restore,
    Revert(i64),
}

impl Engine {
    pub async fn update_link(
        self: &Arc<Self>,
        caller: &Caller,
        id: &str,
        patch: LinkPatch,
        only_if: Precondition,
    ) -> Result<Link> {
        self.edit(caller, id, Edit::Patch(Box::new(patch)), only_if).await
    }

    /// Makes a link answer 410 and hides it from lists. It keeps its clicks, and can be restored.
    pub async fn delete_link(
        self: &Arc<Self>,
        caller: &Caller,
        id: &str,
        only_if: Precondition,
    ) -> Result<()> {
        self.edit(caller, id, Edit::Delete, only_if).await.map(drop)
    }

    /// Brings a deleted link back, unless its slug has gone to another link. With a `version`, the link
    /// gets that one's fields too, as a new version.
    pub async fn restore_link(
        self: &Arc<Self>,
        caller: &Caller,
        id: &str,
        version: Option<i64>,
        only_if: Precondition,
    ) -> Result<Link> {
        self.edit(caller, id, version.map_or(Edit::Restore, Edit::Revert), only_if).await
    }

    async fn edit(
        self: &Arc<Self>,
        caller: &Caller,
        id: &str,
        edit: Edit,
        only_if: Precondition,
    ) -> Result<Link> {
        let (caller, id) = self.reach_link(caller, id, Permission::ChangeLinks).await?;
        let attempt = Attempt::new(&caller, &(id, &edit, &only_if.versions))?;
        // Counted first, so that nothing can fail between the commit and the reply.
        let count = self.click_counts(caller.workspace, vec![id]).await?[0];
        let change = move |engine: &Self, sql: &Sql| {
            let record = Record::load(sql, &engine.codec, caller.workspace, id)?;
            if only_if.versions.is_some_and(|versions| !versions.contains(&record.version)) {
                let message =
                    format!("the link has changed and is now at version {}; read it again", record.version);
                return Err(Error::new(Code::VersionMismatch, message));
            }
            let mut link = engine.show(engine.apply(sql, &caller, record, edit)?, engine.clock().now());
            link.set_count(count);
            Ok(link)
        };
        let link = self.write(move |engine, sql| engine.once(sql, attempt, || change(engine, sql))).await?;
        self.cache.forget(DomainId::MAIN, &link.slug);
        Ok(link)
    }

    fn apply(&self, sql: &Sql, caller: &Caller, record: Record, edit: Edit) -> Result<Record> {
        let (before, deleted_at) = (&record.fields, record.fields.lifespan.deleted_at);
        let (mut fields, is_deleted) = match edit {
            Edit::Patch(_) if deleted_at.is_some() => {
                return Err(Error::new(Code::LinkDeleted, "the link is deleted; restore it first"));
            }
            Edit::Patch(patch) => (before.clone().patched(*patch, &self.config)?, false),
            Edit::Delete => (before.clone(), true),
            Edit::Restore => (before.clone(), false),
            Edit::Revert(version) => {
                let mut fields = self.version(sql, &record, version)?.fields;
                // The settings and the plan of today hold, not those of that time.
                fields.url = Destination::parse(fields.url.as_str(), &self.config)?;
                fields.lifespan.expires_at.take_if(|_| fields.is_expiry_imposed);
                (fields, false)
            }
        };
        let mut quotas = Quotas::load(sql, [record.workspace])?;
        fields.limit_expiry(quotas.terms(record.workspace), record.created_at, Some(before))?;
        fields.lifespan.deleted_at = is_deleted.then(|| deleted_at.unwrap_or(self.clock().now()));
        let (kind, gained) = match (deleted_at, is_deleted) {
            (None, true) => (Kind::LinkDeleted, -1),
            (Some(_), false) => {
                quotas.check_room(record.workspace)?;
                self.take_slug_back(sql, &record)?;
                (Kind::LinkRestored, 1)
            }
            _ => (Kind::LinkUpdated, 0),
        };
        quotas.add(record.workspace, gained);
        quotas.save(sql)?;
        self.save_edit(sql, kind, caller.actor(), record, fields)
    }

    /// An edit that changes nothing is not logged and does not raise the version.
    pub(super) fn save_edit(
        &self,
        sql: &Sql,
        kind: Kind,
        actor: Actor<'_>,
        record: Record,
        fields: Fields,
    ) -> Result<Record> {
        if record.fields == fields {
            return Ok(record);
        }
        let (now, old) = (self.clock().now(), Version::of(&record));
        let record = Record { version: record.version + 1, updated_at: now, fields, ..record };
        let position = changes::append(
            sql,
            &self.codec,
            now,
            &[record.change(kind, actor).values(&old, Version::of(&record))],
        )?;
        let (before, after) = (&old.fields, &record.fields);
        record.update(sql, &self.codec, before, position)?;
        if (&before.url, &before.title) != (&after.url, &after.title) {
            search::amend(sql, &record)?;
        }
        if before.lifespan != after.lifespan {
            reminders::plan(sql, now, [&record])?;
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
