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
    /// An earlier version's destinations are not fetched again.
    pub(super) async fn verify_edit(
        self: &Arc<Self>,
        caller: &Caller,
        id: LinkId,
        edit: &Edit,
        only_if: &Precondition,
    ) -> Result<()> {
        let Edit::Patch(patch) = edit else {
            return if let Edit::Revert(_) = edit { self.load_feeds_first().await } else { Ok(()) };
        };
        if let LinkPatch { url: None, rules: None, fallback_url: None, verify: None, .. } = **patch {
            return Ok(());
        }
        let workspace = caller.workspace;
        let before = self.read(move |engine, sql| Record::load(sql, &engine.codec, workspace, id)).await?;
        only_if.check(&before)?;
        if before.fields.lifespan.deleted_at.is_some() {
            return Err(link_deleted());
        }
        let after = before.fields.clone().patched((**patch).clone(), self)?;
        self.vet(caller, &[(&after, Some(&before.fields))]).await?.remove(0)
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
