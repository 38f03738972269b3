//! Stores what is in a queue. Storing a message twice does no harm, so it is acknowledged last.

use std::pin::pin;
use std::sync::Arc;

use backon::Retryable;
use futures_util::StreamExt;
use lapin::message::Delivery;
use lapin::options::BasicAckOptions;
use opentelemetry::trace::SpanKind;

use super::{Broker, CONFIRM_PATIENCE, Message, Queue, failure, message};
use crate::outage::pauses;
use crate::{Code, Engine, Error, Result, traces};

const MAX_FAILURES: u32 = 3;

fn is_outage(error: &Error) -> bool {
    error.code == Code::Unavailable
}

impl Engine {
    /// Returns when the connection or the database is lost.
    pub(crate) async fn consume(self: Arc<Self>, queue: Queue) -> Result<()> {
        let Some(broker) = self.broker.as_ref().filter(|_| self.is_in_touch()) else {
            return Ok(());
        };
        // A connection that publishes is blocked while the broker is short of room, which reading must not be.
        let (line, at_once) = (broker.connect().await?, if queue == Queue::Clicks { 16 } else { 500 });
        line.channel.basic_qos(2 * at_once, Default::default()).await.map_err(failure)?;
        let consumer =
            line.channel.basic_consume(line.name(queue), "".into(), Default::default(), Default::default());
        let mut groups = pin!(consumer.await.map_err(failure)?.ready_chunks(at_once.into()));
        while let Some(group) = groups.next().await {
            let group: Vec<Delivery> = group.into_iter().collect::<Result<_, _>>().map_err(failure)?;
            match self.settle(broker, queue, &group).await {
                Ok(()) => {
                    let all = BasicAckOptions { multiple: true };
                    group[group.len() - 1].acker.ack(all).await.map_err(failure)?;
                }
                Err(error) => {
                    // Other workers may take the messages meanwhile. This one takes no more until it
                    // could store these, so an outage of any length costs them one delivery.
                    tracing::warn!("the {} queue is paused: {}", queue.as_str(), error.for_operator());
                    let _ = tokio::time::timeout(CONFIRM_PATIENCE, line.close()).await;
                    let _ = (|| self.store_messages(queue, &group)).retry(pauses()).when(is_outage).await;
                    break;
                }
            }
        }
        Ok(())
    }

    /// Stores each message, or sends it on to be tried again or to be kept as a dead letter.
    async fn settle(self: &Arc<Self>, broker: &Broker, queue: Queue, group: &[Delivery]) -> Result<()> {
        match self.store_messages(queue, group).await {
            Err(error) if !is_outage(&error) => {}
            outcome => return outcome,
        }
        for delivery in group {
            let reason = match self.store_messages(queue, std::slice::from_ref(delivery)).await {
                Ok(()) => continue,
                Err(error) if is_outage(&error) => return Err(error),
                Err(error) => error.for_operator(),
            };
            let failures = message::failures(&delivery.properties).saturating_add(1);
            let next = if failures < MAX_FAILURES { queue } else { Queue::Dead };
            let again = Message::work(queue, message::id(&delivery.properties), delivery.data.clone());
            broker.publish(&[again.failed(next, failures, &reason, &delivery.properties)]).await?;
            if next == Queue::Dead {
                tracing::error!("a message of the {} queue is now a dead letter: {reason}", queue.as_str());
            }
        }
        Ok(())
    }

    async fn store_messages(self: &Arc<Self>, queue: Queue, group: &[Delivery]) -> Result<()> {
        let bodies = group.iter().map(|delivery| &delivery.data[..]).collect();
        let name = format!("process {}", queue.as_str());
        let span = |delivery: &Delivery| {
            traces::begin(name.clone(), SpanKind::Consumer, &message::context(&delivery.properties))
        };
        let spans = Vec::from_iter(group.iter().map(span));
        let outcome = match queue {
            Queue::Links => self.store_deferred_links(bodies).await,
            _ => self.store_sent_clicks(bodies).await,
        };
        outcome.inspect_err(|error| spans.iter().for_each(|span| traces::fail(span, error)))
    }
}
