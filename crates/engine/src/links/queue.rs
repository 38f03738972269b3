//! Gathers single creates that arrive together, so that they share statements as well as a commit.

use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};

use super::Created;
use super::create::Draft;
use crate::{Code, Engine, Error, Result};

const MAX_WAITING: usize = 8192;
const MAX_GROUP: usize = 1024;

pub(crate) struct Waiting {
    draft: Draft,
    reply: oneshot::Sender<Result<Created>>,
}

pub(crate) struct CreateQueue(mpsc::Sender<Waiting>);

impl CreateQueue {
    pub(crate) fn new() -> (Self, mpsc::Receiver<Waiting>) {
        let (sender, receiver) = mpsc::channel(MAX_WAITING);
        (Self(sender), receiver)
    }

    pub(super) async fn submit(&self, draft: Draft) -> Result<Created> {
        let ((reply, outcome), _span) = (oneshot::channel(), crate::traces::step("SQL write"));
        self.0
            .try_send(Waiting { draft, reply })
            .map_err(|_| Error::unavailable("too many links are waiting to be stored"))?;
        outcome.await.map_err(|_| Error::unavailable("the server is stopping"))?
    }
}

impl Engine {
    pub(crate) async fn store_queued_links(self: Arc<Self>, mut queue: mpsc::Receiver<Waiting>) {
        let mut group = Vec::new();
        while queue.recv_many(&mut group, MAX_GROUP).await > 0 {
            match self.store_group(&group).await {
                // Some row was refused by the database itself. Alone, it fails nobody else.
                Err(error) if error.code == Code::Internal && group.len() > 1 => {
                    for waiting in group.drain(..) {
                        let alone = vec![waiting];
                        let outcomes = self.store_group(&alone).await;
                        answer(alone, outcomes);
                    }
                }
                outcomes => answer(group.drain(..), outcomes),
            }
        }
    }

    async fn store_group(self: &Arc<Self>, group: &[Waiting]) -> Result<Vec<Result<Created>>> {
        let drafts = group.iter().map(|waiting| Ok(waiting.draft.clone())).collect();
        self.write(move |engine, sql| engine.insert_links(sql, drafts)).await
    }
}

fn answer(group: impl IntoIterator<Item = Waiting>, outcomes: Result<Vec<Result<Created>>>) {
    match outcomes {
        Ok(outcomes) => {
            group.into_iter().zip(outcomes).for_each(|(waiting, outcome)| drop(waiting.reply.send(outcome)))
        }
        Err(error) => group.into_iter().for_each(|waiting| drop(waiting.reply.send(Err(error.clone())))),
    }
}
