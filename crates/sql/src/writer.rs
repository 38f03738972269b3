//! Group commit: the writes that are waiting share one synced transaction.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use tokio::sync::oneshot;

use crate::connection::Purpose;
use crate::readers::spawn;
use crate::{Error, Location, Sql};

/// Writes that may wait for their turn. One more is refused at once.
const MAX_WAITING: usize = 4096;
/// A transaction this old takes no more jobs, so that those in it get their answers.
const MAX_GROUP_TIME: Duration = Duration::from_millis(20);

/// A job that has run and waits to hear whether its group committed.
struct Ran {
    keep: bool,
    answer: Box<dyn FnOnce(Result<(), Error>)>,
}

type Job = Box<dyn FnOnce(Result<&Sql, Error>) -> Ran + Send>;

type Errand = Box<dyn FnOnce(&mut Option<Sql>, &Location) + Send>;

enum Message {
    Write(Job),
    /// Work on the connection itself, outside any transaction.
    Alone(Errand),
}

/// The one thread through which a process writes to a database.
pub struct Writer(Sender<Message>, Location);

impl Writer {
    /// Starts the thread, which connects when it gets its first job.
    pub fn start(name: &str, location: &Location) -> Result<Self, Error> {
        let (sender, messages) = crossbeam_channel::bounded(MAX_WAITING);
        let (writer, location) = (Self(sender, location.clone()), location.clone());
        spawn(name, move || serve(&messages, &location))?;
        Ok(writer)
    }

    /// Runs `job` and answers once its transaction is on disk. If it returns an error, its own
    /// changes are undone and its neighbours' are kept. It runs even if the caller goes away.
    pub async fn write<T, E>(&self, job: impl FnOnce(&Sql) -> Result<T, E> + Send + 'static) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        self.1.admit(Purpose::Write)?;
        let (reply, answer) = oneshot::channel();
        let job: Job = Box::new(move |sql| {
            let result = sql.map_err(E::from).and_then(|sql| {
                catch_unwind(AssertUnwindSafe(|| job(sql)))
                    .unwrap_or_else(|_| Err(Error::Failed("the write panicked".into()).into()))
            });
            // A refusal waits for the commit too, since it may rest on a neighbour's change.
            Ran {
                keep: result.is_ok(),
                answer: Box::new(move |committed| drop(reply.send(committed.map_err(E::from).and(result)))),
            }
        });
        self.0.try_send(Message::Write(job)).map_err(|_| Error::overloaded())?;
        answer.await.map_err(|_| Error::stopped())?
    }

    /// Removes from the database's files what is left of deleted rows. PostgreSQL does so only for
    /// `table`, which has to be small, and leaves the others to its own vacuum. SQLite has to wait for its
    /// readers, which it does for up to 15 s, while other writes go on. `false` means that one stayed in the way.
    pub async fn scrub(&self, table: Option<&'static str>) -> Result<bool, Error> {
        let scrub = move |connection: &mut _, location: &_| {
            Sql::reconnect(connection, location, Purpose::Write)?.0.scrub(table)
        };
        let start = Instant::now();
        while start.elapsed() < Duration::from_secs(15) {
            if self.alone(scrub).await? {
                return Ok(true);
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        Ok(false)
    }

    /// Finishes the waiting writes and closes the connection. A later write opens it again.
    pub async fn close(&self) {
        let _ = self
            .alone(|connection, _| {
                *connection = None;
                Ok(())
            })
            .await;
    }

    async fn alone<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Option<Sql>, &Location) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let (reply, answer) = oneshot::channel();
        let job =
            Box::new(move |connection: &mut _, location: &_| drop(reply.send(job(connection, location))));
        self.0.try_send(Message::Alone(job)).map_err(|_| Error::overloaded())?;
        answer.await.map_err(|_| Error::stopped())?
    }
}

fn serve(messages: &Receiver<Message>, location: &Location) {
    let mut connection = None;
    let mut next = None;
    while let Some(message) = next.take().or_else(|| messages.recv().ok()) {
        let first = match message {
            Message::Write(job) => job,
            Message::Alone(errand) => {
                errand(&mut connection, location);
                continue;
            }
        };
        let mut waiting = std::iter::from_fn(|| match messages.try_recv().ok()? {
            Message::Write(job) => Some(job),
            alone => {
                next = Some(alone);
                None
            }
        });
        match Sql::reconnect(&mut connection, location, Purpose::Write)
            .and_then(|sql| sql.0.begin_write().map(|()| sql))
        {
            Ok(sql) => run_group(sql, first, &mut waiting),
            Err(error) => {
                connection = None;
                // Those who queued during the attempt would each wait for the same failure.
                for job in std::iter::once(first).chain(waiting.take(MAX_WAITING)) {
                    (job(Err(error.clone())).answer)(Ok(()));
                }
            }
        }
    }
}

/// Runs `first` and whatever else is waiting inside the open transaction, and ends it.
fn run_group(sql: &Sql, first: Job, waiting: &mut impl Iterator<Item = Job>) {
    let started = Instant::now();
    // The first job needs no savepoint: undoing it is undoing the transaction.
    let first = first(Ok(sql));
    if !first.keep {
        let _ = sql.0.script("ROLLBACK");
        return (first.answer)(Ok(()));
    }
    let mut group = vec![first];
    let mut state = Ok(());
    while state.is_ok() && started.elapsed() < MAX_GROUP_TIME {
        let Some(job) = waiting.next() else { break };
        let ran = job(sql.0.script("SAVEPOINT job").map(|()| sql));
        // This fails where the engine gave up the whole transaction, as SQLite may on a full disk.
        let ending = if ran.keep { "RELEASE job" } else { "ROLLBACK TO job; RELEASE job" };
        state = sql
            .0
            .script(ending)
            .map_err(|error| Error::Unavailable(format!("the transaction was lost ({error})")));
        group.push(ran);
    }
    let committed = state.and_then(|()| sql.0.commit());
    if committed.is_err() {
        let _ = sql.0.script("ROLLBACK");
    }
    for ran in group {
        (ran.answer)(committed.clone());
    }
}
