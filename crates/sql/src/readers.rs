//! A pool of threads that run reads, each on a connection of its own.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use crossbeam_channel::{Receiver, Sender};
use tokio::sync::oneshot;

use crate::connection::Purpose;
use crate::{Error, Location, Sql};

/// Reads that may wait for a thread. One more is refused at once.
const MAX_WAITING: usize = 4096;

type Job = Box<dyn FnOnce(Result<&Sql, Error>) + Send>;

/// Runs reads. Work that must not queue behind other work gets a pool of its own.
pub struct Readers {
    jobs: Sender<Job>,
    location: Location,
    purpose: Purpose,
}

impl Readers {
    /// Starts the threads, which connect when they get their first job and end with the pool.
    pub fn start(name: &str, location: &Location, threads: usize) -> Result<Self, Error> {
        Self::start_with(|| {}, name, location, threads)
    }

    /// The same, with each thread calling `prepare` first.
    pub fn start_with(prepare: fn(), name: &str, location: &Location, threads: usize) -> Result<Self, Error> {
        Self::start_for(Purpose::Read, prepare, name, location, threads)
    }

    /// A pool for short reads. They have little time, and it is by them that a server's health is judged:
    /// an open breaker closes only if one is made.
    pub fn start_for_lookups(name: &str, location: &Location, threads: usize) -> Result<Self, Error> {
        Self::start_for(Purpose::LookUp, || {}, name, location, threads)
    }

    fn start_for(
        purpose: Purpose,
        prepare: fn(),
        name: &str,
        location: &Location,
        threads: usize,
    ) -> Result<Self, Error> {
        let (sender, jobs) = crossbeam_channel::bounded(MAX_WAITING);
        for _ in 0..threads {
            let (jobs, location) = (jobs.clone(), location.clone());
            spawn(name, move || {
                prepare();
                serve(&jobs, &location, purpose)
            })?;
        }
        Ok(Self { jobs: sender, location: location.clone(), purpose })
    }

    /// Runs `job` on a free connection, unless the caller has gone by then.
    pub async fn read<T, E>(&self, job: impl FnOnce(&Sql) -> Result<T, E> + Send + 'static) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        self.location.admit(self.purpose)?;
        let (reply, answer) = oneshot::channel();
        let job: Job = Box::new(move |sql| {
            if !reply.is_closed() {
                let _ = reply.send(sql.map_err(E::from).and_then(job));
            }
        });
        self.jobs.try_send(job).map_err(|_| Error::overloaded())?;
        answer.await.map_err(|_| Error::stopped())?
    }

    /// As [`read`](Self::read), and twice more if the database was unavailable, as it is during a failover.
    pub async fn read_with_retries<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Sql) -> Result<T, Error> + Clone + Send + Sync + 'static,
    ) -> Result<T, Error> {
        let pauses = ExponentialBuilder::new().with_min_delay(Duration::from_millis(20)).with_jitter();
        let read = || self.read(job.clone());
        read.retry(pauses.with_max_times(2)).when(|error| matches!(error, Error::Unavailable(_))).await
    }
}

pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), Error> {
    match std::thread::Builder::new().name(name.to_owned()).spawn(work) {
        Ok(_) => Ok(()),
        Err(error) => Err(Error::Unavailable(format!("cannot start a thread: {error}"))),
    }
}

fn serve(jobs: &Receiver<Job>, location: &Location, purpose: Purpose) {
    let mut connection = None;
    for job in jobs {
        let sql = Sql::reconnect(&mut connection, location, purpose);
        if let Err(error) = &sql {
            // Those who queued during the attempt would each wait for the same failure.
            jobs.try_iter().take(jobs.len()).for_each(|waiting| waiting(Err(error.clone())));
        }
        if catch_unwind(AssertUnwindSafe(|| job(sql))).is_err() {
            connection = None;
        }
    }
}
