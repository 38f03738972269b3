//! The messages that no worker could store, for an operator to look at and send again.

use serde::Serialize;

use super::{Message, Queue, failure, message};
use crate::{Caller, Code, Engine, Error, Permission, Result};

#[derive(Serialize)]
pub struct DeadLetter {
    id: String,
    /// The one that it came from.
    queue: Option<Queue>,
    bytes: usize,
    failures: u32,
    reason: String,
}

impl Engine {
    /// Hands over each dead letter. Those whose id `is_replayed` picks go back to their queues.
    pub async fn dead_letters(
        &self,
        caller: &Caller,
        is_replayed: impl Fn(&str) -> bool,
        mut each: impl FnMut(&DeadLetter, bool),
    ) -> Result<()> {
        caller.require(Permission::Administer)?;
        let no_broker = || Error::new(Code::InvalidRequest, "there is no broker; set BREVI_AMQP_URL");
        let line = self.broker.as_ref().ok_or_else(no_broker)?.connect().await?;
        // Counted first, since one that fails again comes back while this runs.
        for _ in 0..line.declare(Queue::Dead).await.map_err(failure)? {
            let next = line.channel.basic_get(line.name(Queue::Dead), Default::default());
            let Some(got) = next.await.map_err(failure)? else { break };
            let properties = &got.delivery.properties;
            let letter = DeadLetter {
                id: message::id(properties).into(),
                queue: properties.kind().as_ref().and_then(|kind| kind.as_str().parse().ok()),
                bytes: got.delivery.data.len(),
                failures: message::failures(properties),
                reason: message::reason(properties).unwrap_or("workers kept losing their connection".into()),
            };
            let back_to = letter.queue.filter(|_| is_replayed(&letter.id));
            if let Some(queue) = back_to {
                line.publish(&[Message::work(queue, &letter.id, got.delivery.data)]).await??;
                got.delivery.acker.ack(Default::default()).await.map_err(failure)?;
            }
            each(&letter, back_to.is_some());
        }
        line.close().await
    }
}
