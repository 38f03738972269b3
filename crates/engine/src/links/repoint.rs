//! What a change of destination brings with it: verifying the new one, and forgetting what was found of the old.

use std::sync::Arc;

use brevi_sql::{Sql, values};

use super::edit::{Edit, link_deleted};
use super::record::Record;
use super::{Fields, LinkPatch, Precondition};
use crate::checks::{Purpose, enqueue};
use crate::ids::LinkId;
use crate::plans::Terms;
use crate::{Caller, Engine, Result};

impl Engine {
    pub(super) async fn verify_edit(
        self: &Arc<Self>,
        caller: &Caller,
        id: LinkId,
        edit: &Edit,
        only_if: &Precondition,
    ) -> Result<()> {
        let version = match edit {
            Edit::Revert(version) => Some(*version),
            Edit::Patch(patch)
                if !matches!(
                    **patch,
                    LinkPatch { url: None, rules: None, fallback_url: None, verify: None, .. }
                ) =>
            {
                None
            }
            _ => return Ok(()),
        };
        let (workspace, only_if) = (caller.workspace, only_if.clone());
        let load = move |engine: &Self, sql: &Sql| {
            let before = Record::load(sql, &engine.codec, workspace, id)?;
            only_if.check(&before)?;
            if version.is_none() && before.fields.lifespan.deleted_at.is_some() {
                return Err(link_deleted());
            }
            Ok((version.map(|version| engine.reverted(sql, &before, version)).transpose()?, before.fields))
        };
        let (reverted, before) = self.read(load).await?;
        let after = match edit {
            Edit::Patch(patch) => before.clone().patched((**patch).clone(), self)?,
            _ => reverted.unwrap_or_else(|| before.clone()),
        };
        self.vet(caller, &[(&after, Some(&before))]).await?.remove(0)
    }

    pub(super) fn forget_findings(
        &self,
        sql: &Sql,
        link: &mut Record,
        before: &Fields,
        terms: &Terms,
    ) -> Result<()> {
        link.broken = None;
        if link.fields.is_title_fetched && link.fields.title == before.title {
            (link.fields.title, link.fields.is_title_fetched) = (None, false);
        }
        sql.execute("DELETE FROM link_fetches WHERE link_id = $1", &values![link.id])?;
        enqueue(
            sql,
            link.fields.gets_a_title_unasked(terms).then_some((link.id, Purpose::Title)),
            self.clock().now(),
        )
    }
}
