//! One connection to the broker with one channel, on which Brevi's queues are known to exist.

use std::str::FromStr;
use std::time::Duration;

use lapin::options::{BasicPublishOptions, ExchangeDeclareOptions, QueueDeclareOptions};
use lapin::types::{AMQPValue, FieldTable, ShortString};
use lapin::uri::AMQPUri;
use lapin::{Channel, Confirmation, Connection, ConnectionProperties, ExchangeKind};
use tokio::time::timeout;

use super::message::Route;
use super::{Message, Queue, failure};
use crate::Result;

const EVENTS: &str = "brevi.events";
const CONNECT_PATIENCE: Duration = Duration::from_secs(30);
const HEARTBEAT_SECONDS: u16 = 10;
/// A full queue refuses messages, which then go straight to SQL.
const QUEUE_BYTES: i64 = 4 << 30;
/// The broker counts a delivery for every lost connection, so workers count failures themselves. This
/// limit is for a message that kills its worker.
const LOST_DELIVERIES: i64 = 50;

/// How to reach RabbitMQ. It may hold a password, so it has no `Debug` or `Display`.
#[derive(Clone)]
pub struct AmqpUrl(AMQPUri);

impl FromStr for AmqpUrl {
    type Err = &'static str;

    fn from_str(url: &str) -> Result<Self, Self::Err> {
        let mut uri: AMQPUri = url
            .parse()
            .map_err(|_| "it must be amqp://USER:PASSWORD@HOST:PORT/VHOST, or amqps:// for TLS")?;
        // By the specification a bare slash names the empty virtual host, which nobody has.
        if uri.vhost.is_empty() {
            uri.vhost = "/".into();
        }
        uri.query.heartbeat.get_or_insert(HEARTBEAT_SECONDS);
        Ok(Self(uri))
    }
}

pub(super) struct Line {
    pub channel: Channel,
    connection: Connection,
    prefix: String,
}

impl Line {
    pub(super) async fn open(url: &AmqpUrl, prefix: &str) -> Result<Self> {
        let open = async {
            let properties = ConnectionProperties::default().with_connection_name("brevi".into());
            let connection = Connection::connect_uri(url.0.clone(), properties).await?;
            let line =
                Self { channel: connection.create_channel().await?, connection, prefix: prefix.into() };
            line.channel.confirm_select(Default::default()).await?;
            let durable = ExchangeDeclareOptions { durable: true, ..Default::default() };
            line.channel
                .exchange_declare(EVENTS.into(), ExchangeKind::Topic, durable, FieldTable::default())
                .await?;
            for queue in [Queue::Dead, Queue::Clicks, Queue::Links] {
                line.declare(queue).await?;
            }
            lapin::Result::Ok(line)
        };
        timeout(CONNECT_PATIENCE, open).await.map_err(|_| failure("it is not answering"))?.map_err(failure)
    }

    pub(super) fn name(&self, queue: Queue) -> ShortString {
        format!("{}.{}", self.prefix, queue.as_str()).into()
    }

    /// Returns how many messages are waiting in it.
    pub(super) async fn declare(&self, queue: Queue) -> lapin::Result<u32> {
        let (text, number) = (|text: &str| AMQPValue::LongString(text.into()), AMQPValue::LongLongInt);
        let mut arguments = FieldTable::default();
        let mut set = |name: &str, value| _ = arguments.insert(name.into(), value);
        set("x-queue-type", text("quorum"));
        set("x-overflow", text("reject-publish"));
        set("x-max-length-bytes", number(QUEUE_BYTES));
        if queue == Queue::Dead {
            // Listing a dead letter is a delivery, and RabbitMQ 4 would drop it after 20.
            set("x-delivery-limit", number(i32::MAX.into()));
        } else {
            set("x-delivery-limit", number(LOST_DELIVERIES));
            set("x-dead-letter-exchange", text(""));
            set("x-dead-letter-routing-key", text(self.name(Queue::Dead).as_str()));
            set("x-dead-letter-strategy", text("at-least-once"));
        }
        let durable = QueueDeclareOptions { durable: true, ..Default::default() };
        Ok(self.channel.queue_declare(self.name(queue), durable, arguments).await?.message_count())
    }

    /// The broker has then taken in the acknowledgements, and has the other messages back.
    pub(super) async fn close(&self) -> Result<()> {
        self.channel.close(200, "".into()).await.map_err(failure)
    }

    pub(super) fn is_usable(&self) -> bool {
        self.channel.status().connected() && !self.is_blocked()
    }

    pub(super) fn is_blocked(&self) -> bool {
        self.connection.status().connected() && self.connection.status().blocked()
    }

    /// The outer error calls for a new connection, and the inner one is a refusal.
    pub(super) async fn publish(&self, messages: &[Message]) -> Result<Result<()>> {
        let mut confirms = Vec::with_capacity(messages.len());
        for Message { route, properties, body } in messages {
            // A message that no queue takes is confirmed too. For an event that is in order.
            let (exchange, key, mandatory) = match *route {
                Route::Queue(queue) => ("", self.name(queue), true),
                Route::Event(key) => (EVENTS, key.into(), false),
            };
            let options = BasicPublishOptions { mandatory, immediate: false };
            let sending = self.channel.basic_publish(exchange.into(), key, options, body, properties.clone());
            confirms.push(sending.await.map_err(failure)?);
        }
        let mut outcome = Ok(());
        for confirm in confirms {
            match confirm.await.map_err(failure)? {
                Confirmation::Ack(None) => {}
                Confirmation::Nack(_) => outcome = Err(failure("a queue refused a message, and may be full")),
                _ => return Err(failure("one of Brevi's queues is gone")),
            }
        }
        Ok(outcome)
    }
}
