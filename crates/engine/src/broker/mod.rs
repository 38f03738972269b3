//! RabbitMQ: quorum queues for click batches and deferred links, and an exchange for events.

mod consume;
mod dead_letters;
mod line;
mod message;

use std::sync::Arc;
use std::time::Duration;

use opentelemetry::trace::SpanKind;
use parking_lot::RwLock;
use tokio::time::{sleep, timeout};

pub use self::dead_letters::DeadLetter;
pub use self::line::AmqpUrl;
use self::line::Line;
pub(crate) use self::message::{Message, Queue};
use crate::health::Latency;
use crate::outage::Outage;
use crate::{Code, Error, Result, traces};

/// A message that is not confirmed by then goes another way, and may arrive twice.
const CONFIRM_PATIENCE: Duration = Duration::from_secs(2);
const MEASURE_EVERY: Duration = Duration::from_secs(2);
const CHECK_EVERY: Duration = Duration::from_millis(200);

pub(crate) struct Broker {
    url: AmqpUrl,
    /// Of the queues' names. It is the instance's own, so that instances can share a virtual host.
    prefix: String,
    publisher: RwLock<Option<Arc<Line>>>,
    pub latency: Latency,
    depths: RwLock<Vec<(Queue, u32)>>,
}

pub(crate) const UNCONFIRMED: &str = "it did not confirm a message in time";

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::Unavailable, format!("RabbitMQ is unavailable: {cause}"))
}

impl Broker {
    pub(crate) fn new(url: AmqpUrl, instance: &str) -> Arc<Self> {
        Arc::new(Self {
            url,
            prefix: format!("brevi.{instance}"),
            publisher: RwLock::default(),
            latency: Latency::default(),
            depths: RwLock::default(),
        })
    }

    /// Publishes one message for each id and body, which carry the trace's context.
    pub(crate) async fn send_work(&self, queue: Queue, work: Vec<(String, Vec<u8>)>) -> Result<()> {
        let send = async {
            let messages =
                Vec::from_iter(work.into_iter().map(|(id, body)| Message::work(queue, &id, body).traced()));
            self.publish(&messages).await
        };
        traces::within(format!("send {}", queue.as_str()), SpanKind::Producer, send).await
    }

    pub(crate) fn is_up(&self) -> bool {
        self.publisher.read().is_some()
    }

    /// Returns once the broker has confirmed every message. If it fails, some may still have arrived.
    pub(crate) async fn publish(&self, messages: &[Message]) -> Result<()> {
        let line = self.publisher.read().clone().ok_or_else(|| failure("there is no connection"))?;
        let outcome = timeout(CONFIRM_PATIENCE, line.publish(messages)).await;
        let outcome = outcome.unwrap_or_else(|_| Err(failure(UNCONFIRMED)));
        // A full queue is no fault of the connection's.
        outcome.inspect_err(|error| {
            if self.publisher.write().take_if(|held| Arc::ptr_eq(held, &line)).is_some() {
                tracing::warn!("{error}");
            }
        })?
    }

    async fn connect(&self) -> Result<Line> {
        Line::open(&self.url, &self.prefix).await
    }

    /// How many messages wait in each queue, if that is known.
    pub(crate) fn depths(&self) -> Vec<(Queue, u32)> {
        self.depths.read().clone()
    }

    /// On a connection of its own.
    pub(crate) async fn count(&self, queue: Queue) -> Result<u32> {
        let line = self.connect().await?;
        let count = line.declare(queue).await.map_err(failure)?;
        line.close().await.map(|()| count)
    }

    pub(crate) async fn keep_measuring(self: Arc<Self>) {
        loop {
            let mut depths = Vec::new();
            for &queue in Queue::ALL {
                let Some(line) = self.publisher.read().clone() else { break };
                let depth = timeout(CONFIRM_PATIENCE, self.latency.time(line.declare(queue))).await;
                depths.extend(depth.ok().and_then(Result::ok).map(|depth| (queue, depth)));
            }
            *self.depths.write() = depths;
            sleep(MEASURE_EVERY).await;
        }
    }

    pub(crate) async fn stay_connected(self: Arc<Self>) {
        tracing::info!("in RabbitMQ, the queues are {}.*", self.prefix);
        let mut outage = Outage::of("RabbitMQ");
        loop {
            let line = match self.connect().await {
                Ok(line) => Arc::new(line),
                Err(error) => {
                    outage.pause(error.message).await;
                    continue;
                }
            };
            *self.publisher.write() = Some(line.clone());
            outage.end();
            while self.is_up() && line.is_usable() {
                sleep(CHECK_EVERY).await;
            }
            *self.publisher.write() = None;
            // A broker that is short of memory or disk says so only to a connection that has published.
            while line.is_blocked() {
                sleep(CHECK_EVERY).await;
            }
            drop(line);
            outage.pause("the connection was lost or given up".into()).await;
        }
    }
}
