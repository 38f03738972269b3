//! The slugs that are asked for most and lead nowhere, such as a misprint on a poster.
//!
//! Anyone can ask for any number of them, so only the commonest are kept, and their counts are least counts.

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::{Sql, values};
use ecow::EcoString;
use foldhash::HashMap;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Serialize;
use utoipa::ToSchema;

use crate::cursor::check_limit;
use crate::ids::DomainId;
use crate::slugs::table::{self, SlugKey};
use crate::top::Top;
use crate::{Caller, Engine, Permission, Result, Time};

const MAX_IN_MEMORY: usize = 4096;
const MAX_A_WRITE: usize = 100;
const MAX_STORED: i64 = 1000;
const FORGET_AFTER: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(Default)]
pub(crate) struct UnknownSlugs(Mutex<HashMap<EcoString, i64>>);

#[derive(Debug, Serialize, ToSchema)]
pub struct UnknownSlugList {
    pub items: Vec<UnknownSlug>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct UnknownSlug {
    pub domain: String,
    pub slug: String,
    pub requests: i64,
    #[schema(value_type = String, format = DateTime)]
    pub last_request_at: Timestamp,
}

impl UnknownSlugs {
    pub(crate) fn note(&self, slug: &str) {
        if slug.chars().count() > 128 || slug.contains(char::is_control) {
            return;
        }
        let mut requests = self.0.lock();
        *requests.entry(slug.into()).or_default() += 1;
        // Misra and Gries: when all lose one, the common ones outlast a scanner's.
        if requests.len() > MAX_IN_MEMORY {
            requests.values_mut().for_each(|count| *count -= 1);
            requests.retain(|_, count| *count > 0);
        }
    }
}

impl Engine {
    pub(crate) async fn store_unknown_slugs(self: Arc<Self>) -> Result<()> {
        let (requests, now) = (std::mem::take(&mut *self.unknown_slugs.0.lock()), self.clock().now());
        if requests.is_empty() {
            return Ok(());
        }
        let store = move |sql: &Sql| {
            let mut top = Top::new(MAX_A_WRITE);
            requests.iter().for_each(|(slug, count)| top.offer(*count, || slug));
            sql.execute_each(
                "INSERT INTO unknown_slugs (slug, domain_id, requests, last_request_at) VALUES ($1, $2, $3, $4)
                 ON CONFLICT (slug, domain_id) DO UPDATE SET requests = unknown_slugs.requests + $3, last_request_at = $4",
                &Vec::from_iter(top.finish().into_iter().map(|(count, slug)| values![slug.as_str(), DomainId::MAIN, count, now])),
            )?;
            sql.execute(
                "DELETE FROM unknown_slugs WHERE last_request_at < $1 OR (slug, domain_id) IN (SELECT slug, domain_id
                 FROM unknown_slugs ORDER BY requests DESC, last_request_at DESC LIMIT 1000000 OFFSET $2)",
                &values![now.minus(FORGET_AFTER), MAX_STORED],
            )?;
            Ok(())
        };
        self.store.click_writer.write(store).await
    }

    /// For admins alone, since every workspace shares the main domain.
    pub async fn unknown_slugs(
        self: &Arc<Self>,
        caller: &Caller,
        limit: Option<usize>,
    ) -> Result<UnknownSlugList> {
        caller.require(Permission::Administer)?;
        let limit = check_limit(limit, 100)?;
        let mut items = self
            .read_clicks(|engine, sql| {
                let statement = "SELECT slug, requests, last_request_at FROM unknown_slugs WHERE last_request_at >= $1 ORDER BY requests DESC, slug";
                Ok(sql.all(statement, &values![engine.clock().now().minus(FORGET_AFTER)], |row| {
                    let (domain, last_request_at) = (engine.base_url().domain().into(), row.get::<Time>(2)?.into());
                    Ok(UnknownSlug { domain, slug: row.get(0)?, requests: row.get(1)?, last_request_at })
                })?)
            })
            .await?;
        self.read(move |engine, sql| {
            let keys: Vec<_> = items.iter().map(|item| SlugKey::of(&item.slug, &engine.codes)).collect();
            let made_since = table::exact(sql, DomainId::MAIN, keys.iter())?;
            items.retain(|item| made_since.iter().all(|holder| holder.slug != item.slug));
            items.truncate(limit);
            Ok(UnknownSlugList { items })
        })
        .await
    }
}
