//! The engine's figures, for monitoring. Every label comes from a fixed set.

use std::sync::Arc;

use brevi_sql::{Sql, values};
use futures_util::future::OptionFuture;

use crate::clock::DAY;
use crate::health::Condition;
use crate::{Engine, Result, Time};

/// One metric. A name that ends in `_total` is a counter's, and any other a gauge's.
pub struct Reading {
    pub name: &'static str,
    pub help: &'static str,
    /// Empty if it has one value.
    pub label: &'static str,
    pub values: Vec<(String, f64)>,
}

#[derive(Default)]
struct Readings(Vec<Reading>);

impl Readings {
    fn by<S: Into<String>>(
        &mut self,
        name: &'static str,
        label: &'static str,
        help: &'static str,
        values: impl IntoIterator<Item = (S, f64)>,
    ) {
        self.0.push(Reading {
            name,
            help,
            label,
            values: values.into_iter().map(|(label, value)| (label.into(), value)).collect(),
        });
    }

    fn one(&mut self, name: &'static str, help: &'static str, value: impl Into<Option<f64>>) {
        self.by(name, "", help, value.into().map(|value| ("", value)));
    }
}

fn seconds(time: Time) -> f64 {
    time.second().into()
}

impl Engine {
    /// Those of the instance as a whole are left out while the database does not answer.
    pub async fn readings(self: &Arc<Self>) -> Vec<Reading> {
        let mut all = if self.is_in_touch() {
            self.promptly(self.read(Self::instance_readings)).await.ok()
        } else {
            None
        }
        .unwrap_or_default();
        let clicks = self.click_meter();
        all.one("clicks_accepted_total", "Redirects served, each of which is a click", clicks.served as f64);
        all.one(
            "clicks_stored_total",
            "Clicks handed to the journal, a queue or the spool",
            clicks.stored as f64,
        );
        all.one(
            "clicks_counted_total",
            "Clicks of any node that this one has put in the journal",
            clicks.counted as f64,
        );
        all.one("clicks_dropped_total", "Clicks lost to a full buffer", clicks.dropped as f64);
        all.one("clicks_buffered", "Clicks waiting in memory", clicks.buffered as f64);
        all.one("spool_batches", "Batches of clicks on this node's disk", self.spooled_batches() as f64);
        let depths = self
            .broker
            .iter()
            .flat_map(|broker| broker.depths())
            .map(|(queue, depth)| (queue.as_str(), depth.into()));
        all.by("queue_messages", "queue", "Messages waiting in RabbitMQ", depths);
        let tiers = self.tier_counts.read();
        all.by(
            "cache_hits_total",
            "tier",
            "Lookups that a tier answered",
            tiers.map(|(tier, hits, _)| (tier, hits as f64)),
        );
        all.by(
            "cache_misses_total",
            "tier",
            "Lookups that a tier passed on",
            tiers.map(|(tier, _, misses)| (tier, misses as f64)),
        );
        let (bytes, evictions) = self.cache.bytes_and_evictions();
        let of_valkey = OptionFuture::from(self.valkey.as_ref().map(|valkey| valkey.evictions())).await;
        all.by(
            "cache_evictions_total",
            "tier",
            "Entries dropped from a full cache; Valkey counts those of all its clients",
            [("process", Some(evictions)), ("valkey", of_valkey.flatten())]
                .into_iter()
                .filter_map(|(tier, count)| Some((tier, count? as f64))),
        );
        all.one("cache_bytes", "The size of the cached links", bytes as f64);
        all.one(
            "change_log_lag_seconds",
            "How old a change can be that this node has not applied",
            self.follower.lag().as_secs_f64(),
        );
        all.one("leader", "Whether this node runs the periodic jobs", f64::from(self.leads()));
        let health = self.health();
        let services = || health.dependencies.iter();
        let states = services().map(|service| (&service.name, f64::from(service.state == Condition::Up)));
        all.by("dependency_up", "dependency", "Whether it answers, and does not lag", states);
        let latencies = services().filter_map(|service| Some((&service.name, service.latency_ms? / 1000.0)));
        all.by("dependency_latency_seconds", "dependency", "The time of its last routine answer", latencies);
        all.one(
            "breaker_open",
            "Whether calls to PostgreSQL are paused",
            f64::from(health.breaker == Some("open")),
        );
        let last_backup = self.config.backups.as_ref().map(|schedule| {
            schedule.backups(self.clock().now()).last().map_or(0.0, |(time, _)| seconds(*time))
        });
        all.one("last_backup_timestamp_seconds", "When the last scheduled backup began", last_backup);
        all.0
    }

    fn instance_readings(&self, sql: &Sql) -> Result<Readings> {
        let (mut all, count) = (Readings::default(), |statement| {
            sql.value::<i64>(statement, &[]).map(|count| count.unwrap_or(0) as f64)
        });
        all.one(
            "links",
            "Links that are not deleted",
            count("SELECT CAST(sum(links) AS BIGINT) FROM workspaces")?,
        );
        let active = "SELECT count(*) FROM (SELECT user_id FROM api_keys WHERE last_used_at > $1
            UNION SELECT user_id FROM sessions WHERE last_used_at > $1 UNION SELECT id FROM users WHERE last_login_at > $1) AS active";
        let active = sql.value::<i64>(active, &values![self.clock().now().minus(DAY)])?;
        all.one(
            "active_users",
            "Users who used a key or a session in the last day",
            active.map(|count| count as f64),
        );
        let (leases, (blocks, size)) =
            (count("SELECT count(*) FROM code_blocks")?, crate::codes::shape(&self.codes));
        all.one("code_leases", "Blocks of codes that have been leased", leases);
        all.one("codes_remaining", "Codes that no node has leased", (blocks as f64 - leases) * size as f64);
        all.one("mail_waiting", "Mail that has yet to be sent", count("SELECT count(*) FROM outbox")?);
        let issued = self
            .config
            .tls
            .acme
            .as_ref()
            .map(|_| sql.value::<Time>("SELECT min(ends_at) FROM certificates", &[]));
        let first_end =
            issued.transpose()?.flatten().into_iter().chain(self.certificates.files_end_at()).min();
        all.one(
            "certificate_expiry_timestamp_seconds",
            "When the first certificate ends",
            first_end.map(seconds),
        );
        Ok(all)
    }
}
