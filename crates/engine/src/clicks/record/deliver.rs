//! Keeps finished batches until the broker, the journal or the spool has them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use backon::Retryable;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::broker::Queue;
use crate::clicks::format::{self, Batch, Names};
use crate::clicks::journal::{self, Delivery};
use crate::outage::pauses;
use crate::{Engine, Error, Result, Time};

/// What may wait while nothing takes them: some two million clicks under load. Later ones are dropped.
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
    pub(super) fn send(&mut self, batch: &Batch, made_at: Time) -> u64 {
        let clicks = batch.clicks.len() as u64;
        if clicks == 0 {
            return 0;
        }
        let delivery =
            Delivery { source: self.source, number: self.sent + 1, clicks, made_at, batch: batch.encode() };
        let room =
            self.room.clone().try_acquire_many_owned((delivery.batch.len() + size_of::<Waiting>()) as u32);
        let is_sent = room.is_ok_and(|room| self.sender.send((delivery, room)).is_ok());
        self.sent += i64::from(is_sent);
        if is_sent { 0 } else { clicks }
    }
}

impl Engine {
    /// Tries each batch until it is safe somewhere. A try that seemed to fail may have worked, and the
    /// journal then ignores the next.
    pub(super) async fn deliver(self: Arc<Self>, mut waiting: UnboundedReceiver<Waiting>) {
        let mut received = Vec::new();
        while waiting.recv_many(&mut received, 32).await > 0 {
            let (group, _room): (Vec<_>, Vec<_>) = received.drain(..).unzip();
            let (group, mut is_told) = (Arc::from(group), false);
            let tell = |error: &Error, _| {
                if !std::mem::replace(&mut is_told, true) {
                    tracing::error!("clicks are being held in memory: {}", error.for_operator());
                }
            };
            let attempt = || async {
                match (self.pass_on(&group).await, &self.spool) {
                    (Err(_), Some(spool)) => spool.add(&group).await,
                    (outcome, _) => outcome,
                }
            };
            let _ = attempt.retry(pauses()).notify(tell).await;
            self.recorder.stored.fetch_add(group.iter().map(|delivery| delivery.clicks).sum(), Relaxed);
        }
    }

    /// Gives batches to the broker, or else to the journal.
    pub(super) async fn pass_on(&self, group: &Arc<[Delivery]>) -> Result<()> {
        let message = |delivery: &Delivery| {
            (format!("{:016x}-{}", delivery.source, delivery.number), format::encode(delivery))
        };
        if let Some(broker) = self.broker.as_ref().filter(|broker| broker.is_up())
            && broker.send_work(Queue::Clicks, group.iter().map(message).collect()).await.is_ok()
        {
            return Ok(());
        }
        if self.spool.is_none() {
            return self.store_clicks(group.clone()).await;
        }
        // With a spool to turn to, a database that hangs is not waited for.
        self.require_store()?;
        self.promptly(self.store_clicks(group.clone())).await
    }

    /// A batch that could not be folded would stop every fold, so each is read before it is taken.
    pub(crate) async fn store_sent_clicks(&self, messages: Vec<&[u8]>) -> Result<()> {
        let read = |message| {
            let delivery: Delivery = format::decode(message)?;
            Names::parse(Batch::parse(&delivery.batch)?.0)?;
            Ok(delivery)
        };
        self.store_clicks(messages.into_iter().map(read).collect::<Result<_>>()?).await
    }

    async fn store_clicks(&self, group: Arc<[Delivery]>) -> Result<()> {
        let clock = self.clock().clone();
        let append = move |sql: &_| {
            group.iter().map(|delivery| journal::append(sql, delivery, clock.now())).sum::<Result<u64>>()
        };
        self.recorder.counted.fetch_add(self.store.click_writer.write(append).await?, Relaxed);
        Ok(())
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
        let dropped: u64 = (0..100).map(|_| outbox.send(&batch(), Time(0))).sum();
        let held = std::iter::from_fn(|| waiting.try_recv().ok()).count() as u64;
        assert!(held > 0 && dropped > 0 && held * 3 + dropped == 300);
        assert_eq!(outbox.send(&batch(), Time(0)), 0);
        assert_eq!(waiting.try_recv().unwrap().0.number, held as i64 + 1);
    }
}
