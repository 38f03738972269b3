//! Keeps finished batches until they are in the journal.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::Engine;
use crate::clicks::format::Batch;
use crate::clicks::journal::{self, Delivery};

/// What may wait while the store is down: some two million clicks under load. Later ones are dropped.
const MAX_WAITING_BYTES: usize = 64 << 20;

type Waiting = (Delivery, OwnedSemaphorePermit);

pub(super) struct Outbox {
    sender: UnboundedSender<Waiting>,
    room: Arc<Semaphore>,
    source: i64,
    sent: i64,
}

impl Outbox {
    pub(super) fn new(sender: UnboundedSender<Waiting>) -> Self {
        Self { sender, room: Arc::new(Semaphore::new(MAX_WAITING_BYTES)), source: rand::random(), sent: 0 }
    }

    /// Returns how many clicks were dropped.
    pub(super) fn send(&mut self, batch: &Batch) -> u64 {
        let clicks = batch.clicks.len() as u64;
        if clicks == 0 {
            return 0;
        }
        let delivery = Delivery { source: self.source, number: self.sent + 1, clicks, batch: batch.encode() };
        let room =
            self.room.clone().try_acquire_many_owned((delivery.batch.len() + size_of::<Waiting>()) as u32);
        let is_sent = room.is_ok_and(|room| self.sender.send((delivery, room)).is_ok());
        self.sent += i64::from(is_sent);
        if is_sent { 0 } else { clicks }
    }
}

impl Engine {
    /// Tries each batch until it is stored. A try that seemed to fail may have worked, and the
    /// journal then ignores the next.
    pub(super) async fn deliver(self: Arc<Self>, mut waiting: UnboundedReceiver<Waiting>) {
        let mut group = Vec::new();
        while waiting.recv_many(&mut group, 32).await > 0 {
            let group = Arc::new(std::mem::take(&mut group));
            for attempt in 0u64.. {
                let (group, now) = (group.clone(), self.clock().now());
                let append = move |sql: &_| {
                    group.iter().try_for_each(|(delivery, _)| journal::append(sql, delivery, now))
                };
                match self.store.click_writer.write(append).await {
                    Ok(()) => break,
                    Err(error) if attempt == 0 => {
                        tracing::error!("clicks are being held in memory: {}", error.for_operator())
                    }
                    Err(_) => {}
                }
                tokio::time::sleep(super::SEND_EVERY).await;
            }
            self.recorder.stored.fetch_add(group.iter().map(|(delivery, _)| delivery.clicks).sum(), Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clicks::Click;
    use crate::ids::{LinkId, WorkspaceId};

    #[test]
    fn a_full_outbox_drops_batches_and_leaves_no_gap_in_their_numbers() {
        let (sender, mut waiting) = tokio::sync::mpsc::unbounded_channel();
        let mut outbox = Outbox { room: Arc::new(Semaphore::new(1000)), ..Outbox::new(sender) };
        let batch =
            || Batch { clicks: vec![Click::new(WorkspaceId(1), LinkId(1), 1); 3], ..Batch::default() };
        let dropped: u64 = (0..100).map(|_| outbox.send(&batch())).sum();
        let held = std::iter::from_fn(|| waiting.try_recv().ok()).count() as u64;
        assert!(held > 0 && dropped > 0 && held * 3 + dropped == 300);
        assert_eq!(outbox.send(&batch()), 0);
        assert_eq!(waiting.try_recv().unwrap().0.number, held as i64 + 1);
    }
}
