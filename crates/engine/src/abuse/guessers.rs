//! Slows a client that keeps asking for slugs that do not exist.
//!
//! It waits before the lookup, so that how soon the answer comes tells it nothing, and SQL is spared.
//! Nothing is refused, and links in the cache never wait, since others may share its address.

use std::time::Duration;

use crate::access::network;
use crate::limits::Rate;
use crate::{Engine, Visit};

const MISSES: Rate = Rate::new(100, 600);
const DELAY: Duration = Duration::from_secs(1);

/// Loopback is a proxy that does not say who it speaks for, and so everyone.
fn client(visit: &Visit<'_>) -> Option<impl std::hash::Hash + use<>> {
    visit.address.filter(|address| !address.is_loopback()).map(|address| ("misses", network(address)))
}

impl Engine {
    pub(crate) async fn slow_a_guesser(&self, visit: &Visit<'_>) {
        if client(visit).is_some_and(|client| self.buckets.is_empty(client, MISSES, self.clock().now())) {
            tokio::time::sleep(DELAY).await;
        }
    }

    pub(crate) fn note_miss(&self, visit: &Visit<'_>) {
        client(visit).map(|client| self.buckets.take(client, MISSES, self.clock().now()));
    }
}
