//! Puts each link's expiry into the change log when it comes. No redirect waits for that.

use std::sync::Arc;

use brevi_sql::{Sql, values};

use super::record::Record;
use crate::access::Actor;
use crate::changes::{self, Kind};
use crate::ids::LinkId;
use crate::{Engine, Result, Time};

const DUE: &str = "SELECT link_id FROM lapses WHERE due_at <= $1 ORDER BY due_at LIMIT 500";

/// Notes the expiries that lie after each link's last change.
pub(super) fn plan<'a>(sql: &Sql, links: impl IntoIterator<Item = &'a Record>) -> Result<()> {
    let rows = links.into_iter().filter_map(|link| {
        Some(values![link.id, link.fields.lifespan.expires_at.filter(|end| *end > link.updated_at)?])
    });
    Ok(sql.execute_each(
        "INSERT INTO lapses (link_id, due_at) VALUES ($1, $2) ON CONFLICT (link_id) DO UPDATE SET due_at = $2",
        &Vec::from_iter(rows),
    )?)
}

fn due(sql: &Sql, now: Time) -> Result<Vec<LinkId>> {
    Ok(sql.all(DUE, &values![now], |row| row.get(0))?)
}

impl Engine {
    pub(crate) async fn log_expiries(self: Arc<Self>) -> Result<()> {
        let log = |engine: &Self, sql: &Sql| {
            let now = engine.clock().now();
            let ids = due(sql, now)?;
            sql.execute_each(
                "DELETE FROM lapses WHERE link_id = $1",
                &Vec::from_iter(ids.iter().map(|&id| values![id])),
            )?;
            let mut links = engine.records(sql, &ids)?;
            links.retain(|Record { fields, .. }| {
                fields.lifespan.deleted_at.is_none()
                    && fields.lifespan.expires_at.is_some_and(|end| end <= now)
            });
            let entries =
                Vec::from_iter(links.iter().map(|link| link.change(Kind::LinkExpired, Actor::default())));
            changes::append(sql, &engine.codec, now, &entries)
        };
        while !self.read(|engine, sql| due(sql, engine.clock().now())).await?.is_empty() {
            self.write(log).await?;
        }
        Ok(())
    }
}
