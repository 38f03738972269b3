//! What the outside services have said of URLs, for as long as it may be relied on.

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::{Sql, values};
use foldhash::HashMap;

use crate::abuse::canonical::Canonical;
use crate::abuse::lists::{self, Keys};
use crate::abuse::{Level, Source};
use crate::clock::DAY;
use crate::{Engine, Result};

/// The key of what `service` is asked. To VirusTotal, another scheme or port makes another URL.
pub(super) fn question(keys: Keys, service: Source, url: &str) -> i64 {
    match service {
        Source::VirusTotal => keys.of(url.split('#').next().unwrap_or(url)),
        _ => keys.of(Canonical::of(url).as_str()),
    }
}

/// When a finding is asked for again, and when it lapses. Google's terms let one stand for 30 minutes.
fn lifetimes(service: Source, level: Option<Level>) -> (Duration, Duration) {
    match (service, level) {
        (Source::SafeBrowsing, _) => (Duration::from_secs(60), Duration::from_secs(19 * 60)),
        (_, Some(_)) => (7 * DAY, 30 * DAY),
        (_, None) => (7 * DAY, 7 * DAY),
    }
}

impl Engine {
    /// Google's misses are in the cache of prefixes. VirusTotal's are stored, since each costs a request.
    pub(super) fn store_findings(
        &self,
        sql: &Sql,
        service: Source,
        found: &[(String, Option<Level>)],
    ) -> Result<()> {
        let (keys, now) = (self.list_keys(), self.clock().now());
        let found = HashMap::from_iter(
            found.iter().map(|(url, level)| (question(keys, service, url), (url, *level))),
        );
        let statement =
            "SELECT key, level FROM findings WHERE service = $1 AND level IS NOT NULL AND key = ANY($2)";
        let asked = Vec::from_iter(found.keys().map(|key| (*key).into()));
        let old: HashMap<i64, Level> =
            HashMap::from_iter(
                sql.any(statement, &values![service], &asked, |row| Ok((row.get(0)?, row.get(1)?)))?,
            );
        let mut rows = Vec::new();
        for (&key, &(url, level)) in &found {
            let ((due, lapse), bears_on_links) =
                (lifetimes(service, level), level.is_some() || old.contains_key(&key));
            let kept = [
                (service == Source::VirusTotal).then_some(key),
                bears_on_links.then(|| keys.of(Canonical::of(url).as_str())),
            ];
            rows.extend(
                kept.into_iter()
                    .flatten()
                    .map(|key| values![key, service, level, now.plus(due), now.plus(lapse)]),
            );
        }
        let upsert =
            "INSERT INTO findings (key, service, level, due_at, lapses_at) VALUES ($1, $2, $3, $4, $5)
            ON CONFLICT (key, service) DO UPDATE SET level = $3, due_at = $4, lapses_at = $5";
        sql.execute_each(upsert, &rows)?;
        if found.iter().any(|(key, (_, level))| old.get(key) != level.as_ref()) {
            lists::touch(sql)
        } else {
            Ok(())
        }
    }

    pub(crate) async fn drop_lapsed_findings(self: Arc<Self>) -> Result<()> {
        let now = self.clock().now();
        let any = move |_: &Self, sql: &Sql| {
            Ok(sql.value::<i64>("SELECT key FROM findings WHERE lapses_at <= $1 LIMIT 1", &values![now])?)
        };
        if self.read(any).await?.is_none() {
            return Ok(());
        }
        self.write(move |_, sql| {
            let levels = sql.all(
                "DELETE FROM findings WHERE lapses_at <= $1 RETURNING level",
                &values![now],
                |row| row.get(0),
            )?;
            if levels.iter().any(Option::<Level>::is_some) { lists::touch(sql) } else { Ok(()) }
        })
        .await
    }
}
