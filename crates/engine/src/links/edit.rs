//! Changes a link: edits, deletes and restores.

use std::sync::Arc;

use brevi_sql::Sql;
use serde::Serialize;

use super::history::Version;
use super::record::Record;
use super::{Fields, Link, LinkPatch, SlugOnDomain, Slugs, lapses, reminders, search};
use crate::access::Actor;
use crate::changes::{self, Kind};
use crate::idempotency::{Attempt, Replayable};
use crate::plans::Quotas;
use crate::{Caller, Code, Engine, Error, Permission, Result};

/// When a change may go ahead.
#[derive(Clone, Debug, Default)]
pub struct Precondition {
    /// Only if the link is at one of these versions.
    pub versions: Option<Vec<i64>>,
}

impl Precondition {
    pub(super) fn check(&self, record: &Record) -> Result<()> {
        if self.versions.as_ref().is_some_and(|versions| !versions.contains(&record.version)) {
            let message =
                format!("the link has changed and is now at version {}; read it again", record.version);
            return Err(Error::new(Code::VersionMismatch, message));
        }
        Ok(())
    }
}

pub(super) fn link_deleted() -> Error {
    Error::new(Code::LinkDeleted, "the link is deleted; restore it first")
}

#[derive(Serialize)]
pub(super) enum Edit {
    Patch(Box<LinkPatch>),
    Replace(Box<Fields>),
    Delete,
    Restore,
    Revert(i64),
    AddAlias(SlugOnDomain),
    RemoveAlias(SlugOnDomain),
}

impl Replayable for (Link, Slugs) {}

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

    pub(super) async fn edit(
        self: &Arc<Self>,
        caller: &Caller,
        id: &str,
        mut edit: Edit,
        only_if: Precondition,
    ) -> Result<Link> {
        let (caller, id) = self.reach_link(caller, id, Permission::ChangeLinks).await?;
        let attempt = Attempt::new(&caller, &(id, &edit, &only_if.versions))?;
        if let Edit::Patch(patch) = &mut edit {
            self.hash_passwords(patch.password.iter_mut().flatten().collect()).await?;
        }
        let verified = self.verify_edit(&caller, id, &edit, &only_if).await;
        // Counted first, so that nothing can fail between the commit and the reply.
        let count = self.click_counts(caller.workspace, vec![id]).await?[0];
        let change = move |engine: &Self, sql: &Sql| {
            let record = Record::load(sql, &engine.codec, caller.workspace, id)?;
            only_if.check(&record)?;
            verified?;
            let record = engine.apply(sql, &caller, edit, record, count.clicks)?;
            let (slugs, mut link) =
                (record.names.slugs().collect(), engine.show(record, engine.clock().now()));
            link.set_count(count);
            Ok((link, slugs))
        };
        let (link, slugs) =
            self.write(move |engine, sql| engine.once(sql, attempt, || change(engine, sql))).await?;
        self.forget_slugs(slugs).await;
        Ok(link)
    }

    /// `clicks` are the link's so far, which count against a limit that it is given now.
    pub(super) fn apply(
        &self,
        sql: &Sql,
        caller: &Caller,
        edit: Edit,
        before: Record,
        clicks: u64,
    ) -> Result<Record> {
        let (mut after, deleted_at) = (before.clone(), before.fields.lifespan.deleted_at);
        let is_deleted = matches!(edit, Edit::Delete);
        match edit {
            Edit::Delete | Edit::Restore => {}
            Edit::Revert(version) => after.fields = self.reverted(sql, &before, version)?,
            _ if deleted_at.is_some() => return Err(link_deleted()),
            Edit::Replace(fields) => after.fields = *fields,
            Edit::AddAlias(alias) => {
                _ = self.name_link(sql, caller, &mut after, Some(&alias.slug), alias.domain.as_deref())?
            }
            Edit::RemoveAlias(alias) => self.unname_link(sql, &mut after, alias)?,
            Edit::Patch(mut patch) => {
                let slug = patch
                    .slug
                    .take()
                    .map(|slug| slug.ok_or_else(|| Error::invalid("slug", "slug cannot be cleared")))
                    .transpose()?;
                let domain = patch.domain.take().map(Option::unwrap_or_default);
                after.fields = after.fields.patched(*patch, self)?;
                after.names.primary =
                    self.name_link(sql, caller, &mut after, slug.as_deref(), domain.as_deref())?;
            }
        }
        if before.fields.max_clicks.is_none() && after.fields.max_clicks.is_some() {
            after.spent = after.spent.max(clicks as i64);
        }
        let lists = self.lists(sql)?;
        lists.admit_link(caller, &after.fields, Some(&before.fields))?;
        let mut quotas = Quotas::load(sql, [after.workspace])?;
        after.fields.hold_to_plan(quotas.terms(after.workspace), after.created_at, Some(&before.fields))?;
        after.fields.lifespan.deleted_at = is_deleted.then(|| deleted_at.unwrap_or(self.clock().now()));
        let (kind, gained) = match (deleted_at, is_deleted) {
            (None, true) => (Kind::LinkDeleted, -1),
            (Some(_), false) => {
                quotas.check_room(after.workspace)?;
                self.take_slugs_back(sql, &mut after)?;
                (Kind::LinkRestored, 1)
            }
            _ => (Kind::LinkUpdated, 0),
        };
        if before.fields.url != after.fields.url {
            self.forget_findings(sql, &mut after, &before.fields, quotas.terms(before.workspace))?;
        }
        if before.fields != after.fields {
            after.screen(&lists);
        }
        quotas.add(after.workspace, gained);
        quotas.save(sql)?;
        self.save_edit(sql, kind, caller.actor(), &before, after)
    }

    /// An edit that changes nothing is not logged and does not raise the version.
    pub(super) fn save_edit(
        &self,
        sql: &Sql,
        kind: Kind,
        actor: Actor<'_>,
        before: &Record,
        after: Record,
    ) -> Result<Record> {
        if (&before.fields, &before.names) == (&after.fields, &after.names) {
            return Ok(after);
        }
        let now = self.clock().now();
        let after = Record { version: before.version + 1, updated_at: now, ..after };
        let position = changes::append(
            sql,
            &self.codec,
            now,
            &[after.change(kind, actor).values(Version::of(before), Version::of(&after))],
        )?;
        let (old, new) = (&before.fields, &after.fields);
        after.update(sql, &self.codec, old, position)?;
        if (&old.url, &old.title, &before.names) != (&new.url, &new.title, &after.names) {
            search::amend(sql, &self.codec, &after)?;
        }
        if old.lifespan != new.lifespan {
            reminders::plan(sql, now, [&after])?;
            lapses::plan(sql, [&after])?;
        }
        Ok(after)
    }
}
