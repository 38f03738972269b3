//! Counts the visits of a link with a limit. Each is on disk before its redirect, so the limit is exact.

use std::sync::Arc;

use brevi_sql::values;

use crate::access::Actor;
use crate::changes::{self, Kind};
use crate::ids::{DomainId, LinkId};
use crate::{Engine, Result};

impl Engine {
    /// Takes one of the link's visits, if it has any left. `slug` is the one that was visited.
    pub(crate) async fn spend_visit(
        self: &Arc<Self>,
        link: LinkId,
        slug: (DomainId, String),
    ) -> Result<bool> {
        self.require_store()?;
        let spend = self.write(move |engine, sql| {
            let statement = "UPDATE links SET spent = spent + 1 WHERE id = $1 AND (max_clicks IS NULL OR spent < max_clicks) RETURNING max_clicks - spent";
            let Some(left) = sql.optional(statement, &values![link], |row| row.get::<Option<i64>>(0))? else { return Ok(None) };
            let Some(record) = (left == Some(0)).then(|| engine.records(sql, &[link])).transpose()?.and_then(|mut records| records.pop()) else {
                return Ok(Some(Vec::new()));
            };
            let position = changes::append(sql, &engine.codec, engine.clock().now(), &[record.change(Kind::LinkUsedUp, Actor::default())])?;
            sql.execute("UPDATE links SET position = $2 WHERE id = $1", &values![link, position])?;
            Ok(Some(record.names.slugs().collect()))
        });
        let ended = spend.await?;
        let is_spent = ended.is_some();
        // If another node took the last visit, this one's cache may not know yet.
        self.forget_slugs(ended.unwrap_or_else(|| vec![slug])).await;
        Ok(is_spent)
    }
}
