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
pub(crate) struct UnknownSlugs(Mutex<HashMap<(DomainId, EcoString), i64>>);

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
    pub(crate) fn note(&self, domain: DomainId, slug: &str) {
        if slug.is_empty() || slug.chars().count() > 128 || slug.contains(char::is_control) {
            return;
        }
        let mut requests = self.0.lock();
        *requests.entry((domain, slug.into())).or_default() += 1;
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
                &Vec::from_iter(top.finish().into_iter().map(|(count, (domain, slug))| values![slug.as_str(), *domain, count, now])),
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
        let stored = self.read_clicks(|engine, sql| {
            let statement = "SELECT domain_id, slug, requests, last_request_at FROM unknown_slugs WHERE last_request_at >= $1 ORDER BY requests DESC, slug";
            Ok(sql.all(statement, &values![engine.clock().now().minus(FORGET_AFTER)], |row| {
                Ok((row.get::<DomainId>(0)?, row.get::<String>(1)?, row.get::<i64>(2)?, row.get::<Time>(3)?))
            })?)
        });
        let stored = stored.await?;
        self.read(move |engine, sql| {
            let mut items = Vec::new();
            for (domain, slug, requests, last) in stored {
                if items.len() < limit
                    && table::exact(sql, domain, [&SlugKey::of(&slug, &engine.codes)].into_iter())?.is_empty()
                {
                    let host = sql.value("SELECT host FROM domains WHERE id = $1", &values![domain])?;
                    items.push(UnknownSlug {
                        domain: host.unwrap_or_else(|| engine.base_url().domain().into()),
                        slug,
                        requests,
                        last_request_at: last.into(),
                    });
                }
            }
            Ok(UnknownSlugList { items })
        })
        .await
    }
}
