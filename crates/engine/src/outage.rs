//! Paces the tries at a service that is down.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// The pauses between tries at something that is down. They never end.
pub(crate) fn pauses() -> ExponentialBuilder {
    let first = Duration::from_millis(100);
    ExponentialBuilder::new()
        .with_min_delay(first)
        .with_max_delay(LONGEST_PAUSE)
        .with_jitter()
        .without_max_times()
}

/// Logs when a service goes and when it is back.
pub(crate) struct Outage {
    service: &'static str,
    pauses: Option<ExponentialBackoff>,
}

impl Outage {
    pub(crate) fn of(service: &'static str) -> Self {
        Self { service, pauses: None }
    }

    pub(crate) async fn pause(&mut self, why: String) {
        let pauses = self.pauses.get_or_insert_with(|| {
            tracing::warn!("working without {}: {why}", self.service);
            pauses().build()
        });
        tokio::time::sleep(pauses.next().unwrap_or(LONGEST_PAUSE)).await;
    }

    pub(crate) fn end(&mut self) {
        if self.pauses.take().is_some() {
            tracing::info!("{} is back", self.service);
        }
    }
}
