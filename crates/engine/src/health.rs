//! How this process finds the services that it works with. It names no host.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use serde::Serialize;

use crate::named::named;
use crate::{Engine, Storage};

named! {
    pub enum Condition {
        Up = "up",
        /// A replica that answers, and is more than about a second behind.
        Lagging = "lagging",
        Down = "down",
    }
}

/// How long the last answer to a routine call took.
#[derive(Default)]
pub(crate) struct Latency(AtomicU64);

impl Latency {
    pub(crate) async fn time<T, E>(&self, call: impl Future<Output = Result<T, E>>) -> Result<T, E> {
        let start = Instant::now();
        call.await.inspect(|_| self.0.store(start.elapsed().as_micros() as u64, Relaxed))
    }
}

#[derive(Serialize)]
pub struct Dependency {
    /// `database`, `valkey`, `rabbitmq`, or `replica-1` and so on.
    pub name: String,
    pub state: Condition,
    /// `None` while it is down.
    pub latency_ms: Option<f64>,
}

#[derive(Serialize)]
pub struct Health {
    /// The database, and the services that the settings name.
    pub dependencies: Vec<Dependency>,
    /// `open` or `closed`, with PostgreSQL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub breaker: Option<&'static str>,
}

impl Health {
    pub fn is_whole(&self) -> bool {
        self.dependencies.iter().all(|dependency| dependency.state == Condition::Up)
            && self.breaker != Some("open")
    }
}

impl Engine {
    pub fn health(&self) -> Health {
        let condition = |is_up| if is_up { Condition::Up } else { Condition::Down };
        let mut found = vec![("database".to_owned(), condition(self.is_in_touch()), &self.follower.latency)];
        found.extend(
            self.replicas
                .conditions()
                .zip(1..)
                .map(|((state, latency), number)| (format!("replica-{number}"), state, latency)),
        );
        found.extend(
            self.valkey.iter().map(|valkey| ("valkey".into(), condition(valkey.is_up()), &valkey.latency)),
        );
        found.extend(
            self.broker.iter().map(|broker| ("rabbitmq".into(), condition(broker.is_up()), &broker.latency)),
        );
        let dependency = |(name, state, latency): (_, _, &Latency)| Dependency {
            name,
            state,
            latency_ms: (state != Condition::Down).then(|| latency.0.load(Relaxed) as f64 / 1000.0),
        };
        Health {
            dependencies: found.into_iter().map(dependency).collect(),
            breaker: match &self.config.storage {
                Storage::Folder(_) => None,
                Storage::Postgres(url) => Some(if url.is_breaker_open() { "open" } else { "closed" }),
            },
        }
    }
}
