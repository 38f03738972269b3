//! Stores deferred links in batches, each once however often it comes.

use std::sync::Arc;

use brevi_sql::{Sql, Value, values};
use foldhash::{HashMap, HashSet};

use super::Deferred;
use crate::access::Actor;
use crate::erasure::{self, Trace};
use crate::error::damaged;
use crate::ids::{DomainId, UserId, WorkspaceId};
use crate::links::record::Record;
use crate::links::search;
use crate::plans::Quotas;
use crate::slugs::table::{self, Grant, SlugKey};
use crate::{Engine, Origin, Result};

fn name(record: &Record) -> (DomainId, String) {
    (record.names.primary().place.id, record.names.primary().slug.clone())
}

impl Engine {
    pub(crate) async fn store_deferred_links(self: &Arc<Self>, messages: Vec<&[u8]>) -> Result<()> {
        let decode = |body: &[u8]| self.codec.decode_record(str::from_utf8(body).map_err(damaged)?);
        let links: Vec<Deferred> = messages.into_iter().map(decode).collect::<Result<_, _>>()?;
        let names = Vec::from_iter(links.iter().map(|Deferred::Link { record, .. }| name(record)));
        self.write(move |engine, sql| engine.insert_deferred(sql, links)).await?;
        for (domain, slug) in names {
            self.cache.forget(domain, &slug);
            self.withdraw_deferred(domain, &slug);
        }
        Ok(())
    }

    fn insert_deferred(&self, sql: &Sql, mut links: Vec<Deferred>) -> Result<()> {
        links.sort_by_key(|Deferred::Link { record, .. }| record.id);
        links.dedup_by_key(|Deferred::Link { record, .. }| record.id);
        let keys =
            links.iter().map(|Deferred::Link { record, .. }| SlugKey::of(&name(record).1, &self.codes));
        let keys = Vec::from_iter(keys);
        let holders: HashMap<(DomainId, String), WorkspaceId> = HashMap::from_iter(sql.any(
            "SELECT domain_id, slug, workspace_id FROM slugs WHERE slug_key = ANY($1)",
            &[],
            &Vec::from_iter(keys.iter().map(Value::from)),
            |row| Ok(((row.get(0)?, row.get(1)?), row.get(2)?)),
        )?);
        let makers: HashSet<_> =
            links.iter().filter_map(|Deferred::Link { record, .. }| record.created_by).collect();
        let makers = Vec::from_iter(makers.into_iter().map(Value::from));
        let users: Vec<UserId> =
            sql.any("SELECT id FROM users WHERE id = ANY($1)", &[], &makers, |row| row.get(0))?;

        let (mut records, mut grants, mut origins) = (Vec::new(), Vec::new(), Vec::new());
        let lists = self.lists(sql)?;
        for (Deferred::Link { mut record, key, request, address, agent }, slug_key) in
            links.into_iter().zip(keys)
        {
            match holders.get(&name(&record)) {
                // A slug's row outlives its link, so one that was erased since does not come back.
                Some(workspace) if *workspace == record.workspace => continue,
                Some(_) => return Err(table::taken(&name(&record).1, &name(&record).1)),
                None => {}
            }
            // Nothing is kept about a user who was erased meanwhile.
            let address = address.filter(|_| record.created_by.is_some_and(|user| users.contains(&user)));
            origins.push((key, Origin { request, address, agent, idempotency_key: None }));
            grants.push(Grant { key: slug_key, folded: None, is_reused: false });
            record.screen(&lists);
            records.push(record);
        }

        let mut quotas = Quotas::load(sql, records.iter().map(|record| record.workspace))?;
        records.iter().for_each(|record| quotas.add(record.workspace, 1));
        for workspace in HashSet::from_iter(records.iter().map(|record| record.workspace)) {
            let closed = "SELECT id FROM workspaces WHERE id = $1 AND name IS NULL";
            let closed = sql.value(closed, &values![workspace])?.map(Trace::Workspace);
            closed.map(|closed| erasure::note(sql, self.clock().now(), [closed])).transpose()?;
        }
        let actors = records.iter().zip(&origins).map(|(record, (key, origin))| Actor {
            user: record.created_by,
            key: *key,
            origin: Some(origin),
        });
        search::add_late(sql, &self.codec, &records)?;
        self.store_records(sql, self.clock().now(), &records, &grants, actors, quotas)
    }
}
