//! Holds clicks from the redirect until they are in the journal.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Duration;

use parking_lot::Mutex;

use super::batch::{self, Click};
use super::journal::{self, Batch};
use crate::Engine;

const FLUSH_EVERY: Duration = Duration::from_millis(200);
/// Clicks that may wait while the store is down, at 32 bytes each. Later ones are dropped.
const MAX_BUFFERED: usize = 2_000_000;

/// What has become of the redirects that this process served: `served` is the sum of the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClickMeter {
    pub served: u64,
    pub stored: u64,
    pub dropped: u64,
    pub buffered: u64,
}

/// On a cache line of its own, since each is written by another core.
#[derive(Default)]
#[repr(align(128))]
struct Shard(Mutex<Pending>);

#[derive(Default)]
struct Pending {
    clicks: Vec<Click>,
    served: u64,
    dropped: u64,
}

pub(super) struct Buffer {
    shards: Box<[Shard]>,
    stored: AtomicU64,
}

impl Default for Buffer {
    fn default() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { shards: (0..cores).map(|_| Shard::default()).collect(), stored: AtomicU64::new(0) }
    }
}

impl Buffer {
    #[inline]
    pub(super) fn push(&self, click: Click) {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local!(static THREAD: usize = THREADS.fetch_add(1, Relaxed));
        let mut pending = self.shards[THREAD.with(|thread| thread % self.shards.len())].0.lock();
        pending.served += 1;
        if pending.clicks.len() * self.shards.len() < MAX_BUFFERED {
            pending.clicks.push(click);
        } else {
            pending.dropped += 1;
        }
    }

    fn drain(&self) -> Vec<Click> {
        let taken: Vec<_> =
            self.shards.iter().map(|shard| std::mem::take(&mut shard.0.lock().clicks)).collect();
        taken.concat()
    }
}

impl Engine {
    pub fn click_meter(&self) -> ClickMeter {
        let buffer = &self.clicks.buffer;
        let stored = buffer.stored.load(Relaxed);
        let (served, dropped) =
            buffer.shards.iter().map(|shard| shard.0.lock()).fold((0, 0), |(served, dropped), pending| {
                (served + pending.served, dropped + pending.dropped)
            });
        ClickMeter { served, stored, dropped, buffered: served - stored - dropped }
    }

    /// Moves the buffer into the journal several times a second, and once more at the stop.
    pub(crate) async fn store_clicks(self: Arc<Self>) {
        let source = rand::random();
        let mut number = 0;
        loop {
            let is_last = self.stopping.run_until_cancelled(tokio::time::sleep(FLUSH_EVERY)).await.is_none();
            let clicks = self.clicks.buffer.drain();
            if !clicks.is_empty() {
                number += 1;
                let batch =
                    Batch { source, number, clicks: clicks.len() as i64, records: batch::encode(&clicks) };
                drop(clicks);
                self.store_batch(Arc::new(batch)).await;
            }
            if is_last {
                return;
            }
        }
    }

    /// Tries until it works. A try that seemed to fail may have worked, and is not counted twice.
    async fn store_batch(&self, batch: Arc<Batch>) {
        for attempt in 0u64.. {
            let (batch, now) = (batch.clone(), self.clock().now());
            match self.store.click_writer.write(move |sql| journal::append(sql, &batch, now)).await {
                Ok(()) => break,
                Err(error) if attempt == 0 => {
                    tracing::error!("clicks are being held in memory: {}", error.for_operator())
                }
                Err(_) => {}
            }
            tokio::time::sleep(FLUSH_EVERY).await;
        }
        self.clicks.buffer.stored.fetch_add(batch.clicks as u64, Relaxed);
    }
}
