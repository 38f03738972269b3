//! Blocking calls to the broker, each on a connection of its own.

use std::thread;

use lapin::options::{BasicGetOptions, BasicPublishOptions, ExchangeDeclareOptions, QueueDeclareOptions};
use lapin::{BasicProperties, Channel, Confirmation, Connection, ConnectionProperties, ExchangeKind};

use super::Rabbit;
use crate::PATIENCE;

const PERSISTENT: u8 = 2;

impl Rabbit {
    /// Returns once the broker has confirmed that `queue` took it.
    pub fn publish(&self, queue: &str, bytes: &[u8]) {
        let confirmation = self.on_channel(async |channel| {
            channel.confirm_select(Default::default()).await?;
            let options = BasicPublishOptions { mandatory: true, ..Default::default() };
            let properties = BasicProperties::default().with_delivery_mode(PERSISTENT);
            channel.basic_publish("".into(), queue.into(), options, bytes, properties).await?.await
        });
        assert!(matches!(confirmation, Confirmation::Ack(None)), "{queue} did not take it: {confirmation:?}");
    }

    /// The messages that are ready, which leaves out those that a consumer holds. The queue has to exist.
    pub fn depth(&self, queue: &str) -> u32 {
        self.on_channel(async |channel| {
            let options = QueueDeclareOptions { passive: true, ..Default::default() };
            Ok(channel.queue_declare(queue.into(), options, Default::default()).await?.message_count())
        })
    }

    /// Declares a durable topic exchange and a durable queue, and binds them.
    pub fn bind(&self, queue: &str, exchange: &str, pattern: &str) {
        self.on_channel(async |channel| {
            let durable = ExchangeDeclareOptions { durable: true, ..Default::default() };
            channel
                .exchange_declare(exchange.into(), ExchangeKind::Topic, durable, Default::default())
                .await?;
            channel.queue_declare(queue.into(), QueueDeclareOptions::durable(), Default::default()).await?;
            channel
                .queue_bind(
                    queue.into(),
                    exchange.into(),
                    pattern.into(),
                    Default::default(),
                    Default::default(),
                )
                .await
        });
    }

    /// Removes the messages that are ready, and returns the routing key and body of each.
    pub fn take(&self, queue: &str) -> Vec<(String, Vec<u8>)> {
        self.on_channel(async |channel| {
            let mut messages = Vec::new();
            while let Some(got) = channel.basic_get(queue.into(), BasicGetOptions { no_ack: true }).await? {
                messages.push((got.delivery.routing_key.to_string(), got.delivery.data));
            }
            Ok(messages)
        })
    }

    /// It has a thread of its own, since the caller's may be running another runtime.
    fn on_channel<T: Send>(&self, work: impl AsyncFnOnce(&Channel) -> lapin::Result<T> + Send) -> T {
        let url = self.url();
        let call = async move || {
            let connection = Connection::connect(&url, ConnectionProperties::default()).await?;
            let outcome = work(&connection.create_channel().await?).await;
            connection.close(200, "done".into()).await?;
            outcome
        };
        let run = move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            runtime.block_on(async { tokio::time::timeout(PATIENCE, call()).await })
        };
        thread::scope(|scope| scope.spawn(run).join()).unwrap().expect("an answer from RabbitMQ").unwrap()
    }
}
