//! Makes one change to many links, in slices, so that other writes get their turn.

use std::sync::Arc;

use brevi_sql::Sql;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::edit::Edit;
use super::fields::parse_tags;
use super::record::{Record, no_such_link};
use super::{Link, LinkPatch, MAX_BULK_LINKS, Slugs, present};
use crate::idempotency::{Attempt, Replayable};
use crate::ids::LinkId;
use crate::{Caller, Code, Engine, Error, Permission, Result};

pub(super) const LINKS_A_WRITE: usize = 100;

/// An absent field stays and `null` clears.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
pub struct BulkEdit {
    /// Up to 10,000.
    #[schema(required = true)]
    ids: Vec<String>,
    add_tags: Vec<String>,
    remove_tags: Vec<String>,
    disabled: Option<bool>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime)]
    starts_at: Option<Option<Timestamp>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime)]
    expires_at: Option<Option<Timestamp>>,
    /// `true` deletes the links and `false` restores them. It goes with no other change.
    deleted: Option<bool>,
}

impl Replayable for Vec<Result<Link>> {}

impl BulkEdit {
    fn patches(&self) -> bool {
        !(self.add_tags.is_empty() && self.remove_tags.is_empty())
            || self.disabled.is_some()
            || self.starts_at.or(self.expires_at).is_some()
    }

    fn of(&self, record: &Record) -> Edit {
        if let Some(deleted) = self.deleted {
            return if deleted { Edit::Delete } else { Edit::Restore };
        }
        let own = &record.fields.tags;
        let tags = own
            .iter()
            .chain(self.add_tags.iter().filter(|tag| !own.contains(tag)))
            .filter(|tag| !self.remove_tags.contains(tag));
        let (tags, disabled) = (Some(Some(tags.cloned().collect())), self.disabled.map(Some));
        Edit::Patch(Box::new(LinkPatch {
            tags,
            disabled,
            starts_at: self.starts_at,
            expires_at: self.expires_at,
            ..LinkPatch::default()
        }))
    }
}

impl Engine {
    /// Returns an outcome for each id, in order. If it fails part of the way, it can be asked again.
    pub async fn edit_links(
        self: &Arc<Self>,
        caller: &Caller,
        mut request: BulkEdit,
    ) -> Result<Vec<Result<Link>>> {
        caller.require(Permission::ChangeLinks)?;
        if request.ids.len() > MAX_BULK_LINKS {
            return Err(Error::new(
                Code::TooLarge,
                format!("a batch has at most {MAX_BULK_LINKS} links; send several"),
            )
            .in_field("ids"));
        }
        if request.patches() == request.deleted.is_some() {
            return Err(Error::new(
                Code::InvalidRequest,
                "give either deleted, or any of add_tags, remove_tags, disabled, starts_at and expires_at",
            ));
        }
        let attempt = Attempt::new(caller, &request)?;
        if let Some(reply) = self.replay(attempt).await? {
            return Ok(reply);
        }
        (request.add_tags, request.remove_tags) =
            (parse_tags("add_tags", &request.add_tags)?, parse_tags("remove_tags", &request.remove_tags)?);
        let (ids, edit, mut outcomes) = (std::mem::take(&mut request.ids), Arc::new(request), Vec::new());
        for ids in ids.chunks(LINKS_A_WRITE) {
            let (ids, edit, caller) =
                (Vec::from_iter(ids.iter().map(|id| LinkId::parse(id))), edit.clone(), caller.clone());
            let (slice, slugs) =
                self.write(move |engine, sql| engine.edit_slice(sql, &caller, ids, &edit)).await?;
            self.forget_slugs(slugs).await;
            outcomes.extend(slice);
        }
        self.add_counts(outcomes.iter_mut().flatten().collect()).await?;
        if attempt.is_none() {
            Ok(outcomes)
        } else {
            self.write(move |engine, sql| engine.once(sql, attempt, || Ok(outcomes))).await
        }
    }

    /// None of these edits writes anything before it is refused, so a refusal needs no undoing.
    fn edit_slice(
        &self,
        sql: &Sql,
        caller: &Caller,
        ids: Vec<Option<LinkId>>,
        edit: &BulkEdit,
    ) -> Result<(Vec<Result<Link>>, Slugs)> {
        let (mut outcomes, mut slugs) = (Vec::new(), Vec::new());
        for id in ids {
            let record = self.records(sql, id.as_slice())?.pop();
            let may_change = |record: &Record| {
                caller
                    .reaching(record.workspace)
                    .is_some_and(|there| there.permissions.has(Permission::ChangeLinks))
            };
            let edited = record
                .filter(may_change)
                .ok_or_else(no_such_link)
                .and_then(|record| self.apply(sql, caller, edit.of(&record), record, 0));
            match edited {
                Err(failure) if failure.cause.is_some() => return Err(failure),
                edited => outcomes.push(
                    edited
                        .inspect(|record| slugs.extend(record.names.slugs()))
                        .map(|record| self.show(record, self.clock().now())),
                ),
            }
        }
        Ok((outcomes, slugs))
    }
}
