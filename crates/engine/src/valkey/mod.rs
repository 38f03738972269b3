//! The connection to Valkey or Redis. Nothing depends on it: a call that fails has no answer.

mod url;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::RwLock;
use redis::{Cmd, FromRedisValue, InfoDict, PushKind, RedisResult, Value, cmd};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::{Notify, Semaphore};
use tokio::time::{sleep, timeout};

use self::url::Connection;
pub use self::url::ValkeyUrl;
use crate::Engine;
use crate::health::Latency;
use crate::outage::Outage;

/// A slower call is given up, and so is the connection.
const CALL_PATIENCE: Duration = Duration::from_millis(500);
const CONNECT_PATIENCE: Duration = Duration::from_secs(5);
const CHECK_EVERY: Duration = Duration::from_secs(1);
const WAKE_AT_MOST_EVERY: Duration = Duration::from_millis(10);
const MAX_ERRANDS: usize = 4096;
/// It is in every key, so releases whose values differ share a server without meeting.
const FORMAT: u8 = 1;

pub(crate) struct Valkey {
    /// Raised when this process has written, and others should read the log.
    pub has_written: Notify,
    pub latency: Latency,
    url: ValkeyUrl,
    prefix: String,
    connection: RwLock<Option<Connection>>,
    failed: Notify,
    errands: Arc<Semaphore>,
}

impl ValkeyUrl {
    pub(crate) async fn ping(&self) -> RedisResult<()> {
        self.connect("brevi:doctor", |_| {}).await?.0.run(&cmd("PING")).await
    }
}

impl Valkey {
    /// `instance` keeps the keys of instances that share a server apart.
    pub(crate) fn new(url: ValkeyUrl, instance: &str) -> Arc<Self> {
        Arc::new(Self {
            has_written: Notify::new(),
            latency: Latency::default(),
            url,
            prefix: format!("brevi:{instance}:{FORMAT}:"),
            connection: RwLock::default(),
            failed: Notify::new(),
            errands: Arc::new(Semaphore::new(MAX_ERRANDS)),
        })
    }

    pub(crate) fn is_up(&self) -> bool {
        self.connection.read().is_some()
    }

    pub(crate) fn key(&self, name: &str) -> String {
        [&self.prefix, name].concat()
    }

    pub(crate) async fn run<T: FromRedisValue>(&self, command: &Cmd) -> Option<T> {
        let (mut connection, _span) = (self.connection.read().clone()?, crate::traces::step("Valkey call"));
        match timeout(CALL_PATIENCE, connection.run(command)).await {
            Ok(Ok(answer)) => Some(answer),
            // The server refused this one command, and is still good for others.
            Ok(Err(error)) if error.code().is_some() => None,
            _ => {
                *self.connection.write() = None;
                self.failed.notify_waiters();
                None
            }
        }
    }

    /// Nobody waits for this, and it is dropped if too many are under way.
    pub(crate) fn run_later(self: &Arc<Self>, command: Cmd) {
        if let (true, Ok(place)) = (self.is_up(), self.errands.clone().try_acquire_owned()) {
            let valkey = self.clone();
            tokio::spawn(async move { (valkey.run::<()>(&command).await, drop(place)) });
        }
    }

    /// `None` if there was no answer, and `Some(None)` if there is no such value.
    pub(crate) async fn get<T: DeserializeOwned>(&self, name: &str) -> Option<Option<T>> {
        let value: Option<Vec<u8>> = self.run(cmd("GET").arg(self.key(name))).await?;
        Some(value.and_then(|value| postcard::from_bytes(&value).ok()))
    }

    pub(crate) fn set(&self, name: &str, value: &impl Serialize, lifetime: Duration) -> Cmd {
        let value = postcard::to_stdvec(value).expect("a vector takes any number of bytes");
        cmd("SET").arg(self.key(name)).arg(value).arg("PX").arg(lifetime.as_millis() as u64).take()
    }

    pub(crate) fn delete_later(self: &Arc<Self>, name: &str) {
        self.run_later(cmd("DEL").arg(self.key(name)).take());
    }

    /// The keys that the server, or every shard of a cluster, has dropped for want of memory.
    pub(crate) async fn evictions(&self) -> Option<u64> {
        let of = |info| InfoDict::from_redis_value(info).ok()?.get::<u64>("evicted_keys");
        match self.run(cmd("INFO").arg("stats")).await? {
            Value::Map(shards) => shards.into_iter().map(|(_, info)| of(info)).sum(),
            info => of(info),
        }
    }

    /// Connects, and returns only when the connection is no good any more.
    async fn hold(&self, engine: &Arc<Engine>, outage: &mut Outage) -> RedisResult<()> {
        let listener = Arc::downgrade(engine);
        let on_push = move |kind| {
            listener
                .upgrade()
                .filter(|_| kind == PushKind::Message)
                .inspect(|engine| engine.follower.wake.notify_one());
        };
        let channel = self.key("changes");
        let connecting = timeout(CONNECT_PATIENCE, self.url.connect(&channel, on_push));
        let (connection, place) = connecting.await.map_err(std::io::Error::from)??;
        self.check(connection.clone()).await?;
        *self.connection.write() = Some(connection.clone());
        outage.end();
        while self.is_up() && !timeout(CHECK_EVERY, self.url.has_moved(&place)).await.unwrap_or(false) {
            let _ = timeout(CHECK_EVERY, self.failed.notified()).await;
            self.check(connection.clone()).await?;
        }
        Ok(())
    }

    /// Every shard of a cluster has to answer. The write shows a server that has become a replica.
    async fn check(&self, mut connection: Connection) -> RedisResult<()> {
        let check = async {
            self.latency.time(connection.run::<()>(&cmd("PING"))).await?;
            match connection.run(&self.set("alive", &(), CHECK_EVERY)).await {
                Err(error) if error.code() == Some("OOM") => Ok(()),
                outcome => outcome,
            }
        };
        timeout(CHECK_EVERY, check).await.map_err(std::io::Error::from)?
    }

    pub(crate) async fn stay_connected(self: Arc<Self>, engine: Arc<Engine>) {
        let mut outage = Outage::of("Valkey");
        loop {
            let ending = self.hold(&engine, &mut outage).await;
            *self.connection.write() = None;
            outage
                .pause(
                    ending.err().map_or("a call failed, or it has moved".into(), |error| error.to_string()),
                )
                .await;
        }
    }

    /// A message only saves others the wait for their next poll, so many writes share one.
    pub(crate) async fn wake_others(self: Arc<Self>) {
        loop {
            self.has_written.notified().await;
            self.run::<()>(cmd("PUBLISH").arg(self.key("changes")).arg("")).await;
            sleep(WAKE_AT_MOST_EVERY).await;
        }
    }
}
