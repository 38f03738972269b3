//! Takes clicks from the redirect to the journal.
//!
//! The redirect only copies a few headers into a buffer. A thread turns them into records, at which
//! point the address is gone, and a task stores those in batches.

mod buffer;
mod deliver;
mod describe;
mod places;
mod salts;
mod spool;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use tokio::sync::mpsc;

use self::buffer::{Buffer, Visits};
use self::deliver::Outbox;
use self::describe::Describer;
use self::places::{Atlas, Places};
use self::salts::Salts;
pub(crate) use self::spool::Spool;
use crate::{Engine, Error, Result};

const SEND_EVERY: Duration = Duration::from_millis(200);

/// What has become of the redirects that this process served: `served` is the sum of the next three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ClickMeter {
    pub served: u64,
    /// In the journal, confirmed by the broker, or in the spool.
    pub stored: u64,
    pub dropped: u64,
    pub buffered: u64,
    /// Those of any process that this one has put in the journal.
    pub counted: u64,
}

#[derive(Default)]
pub(crate) struct Recorder {
    pub buffer: Buffer,
    pub atlas: Atlas,
    salts: Salts,
    stored: AtomicU64,
    counted: AtomicU64,
    /// After they left the buffer.
    dropped: AtomicU64,
}

impl Engine {
    /// Starts storing the clicks of visits. A process that answers visits has to call this.
    pub async fn start_recording(self: &Arc<Self>) -> Result<()> {
        let describer = Describer::new(Places::open(self.config.geoip_file.clone())?);
        self.recorder.atlas.follow(&describer.places);
        // On a full disk the server still starts, with salts of its own until it can share them.
        let _ = self.clone().share_salts().await;
        self.repeat("sharing the visitor salt", Duration::from_secs(5), Self::share_salts);
        self.repeat("storing unknown slugs", Duration::from_secs(1), Self::store_unknown_slugs);
        self.repeat("replaying the spool", Duration::from_secs(1), Self::replay_spool);
        let (sender, deliveries) = mpsc::unbounded_channel();
        self.tasks.spawn(self.clone().deliver(deliveries));
        let engine = self.clone();
        let thread = std::thread::Builder::new().name("clicks-record".into());
        let thread = thread.spawn(move || engine.record(describer, Outbox::new(sender)));
        let thread =
            thread.map_err(|error| Error::unavailable(&format!("cannot start a thread: {error}")))?;
        self.recorder.buffer.set_reader(thread.thread().clone());
        Ok(())
    }

    pub(crate) fn click_meter(&self) -> ClickMeter {
        let (stored, dropped_later) =
            (self.recorder.stored.load(Relaxed), self.recorder.dropped.load(Relaxed));
        let (served, dropped) = self.recorder.buffer.served_and_dropped();
        let dropped = dropped + dropped_later;
        ClickMeter {
            served,
            stored,
            dropped,
            buffered: served - stored - dropped,
            counted: self.recorder.counted.load(Relaxed),
        }
    }

    /// Waits until the clicks that this process has served so far have left it.
    pub(crate) async fn wait_for_buffered_clicks(&self) -> Result<()> {
        let served = self.click_meter().served;
        while let meter = self.click_meter()
            && meter.stored + meter.dropped < served
        {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(())
    }

    /// Empties the buffer whenever it has grown, until the stop and once more then.
    fn record(&self, mut describer: Describer, mut outbox: Outbox) {
        let (recorder, mut visits, mut sent) = (&self.recorder, Visits::default(), Instant::now());
        let mut send = |describer: &mut Describer| {
            describer.finish_batch(|batch| {
                _ = recorder.dropped.fetch_add(outbox.send(batch, self.clock().now()), Relaxed)
            })
        };
        loop {
            let is_last = self.stopping.is_cancelled();
            recorder.buffer.drain(&mut visits, |visits| {
                if describer.add(visits, &recorder.salts).is_full() {
                    send(&mut describer);
                }
            });
            if is_last || sent.elapsed() >= SEND_EVERY {
                send(&mut describer);
                describer.places.reload_if_changed();
                recorder.atlas.follow(&describer.places);
                sent = Instant::now();
            }
            if is_last {
                return;
            }
            std::thread::park_timeout(SEND_EVERY.saturating_sub(sent.elapsed()));
        }
    }
}
