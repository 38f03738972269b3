//! Opens the store, and holds what the features share.

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::Sql;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::abuse::Screening;
use crate::access::Standings;
use crate::broker::Broker;
use crate::certificates::Certificates;
use crate::changes::Follower;
use crate::checks::Errands;
use crate::clicks::{ReadCache, Recorder, Spool};
use crate::codes::{CodeFormat, Lease};
use crate::domains::Directory;
use crate::fetch::{Fetcher, Shares};
use crate::ids::WebhookId;
use crate::instance::Instance;
use crate::lead::Lead;
use crate::limits::Buckets;
use crate::links::{CreateQueue, Stock};
use crate::plans::RecentTerms;
use crate::resolve::{LinkCache, TierCounts};
use crate::signin::{Discovery, Hasher};
use crate::slugs::Reserved;
use crate::stats::{Streams, UnknownSlugs};
use crate::store::{Codec, Replicas, Store};
use crate::transfer::ImportTurns;
use crate::valkey::Valkey;
use crate::{BaseUrl, Clock, Config, Error, Result, encryption, traces};

/// How long a stop waits for a store that does not answer.
const STOP_PATIENCE: Duration = Duration::from_secs(10);

/// One process's handle on an instance.
pub struct Engine {
    pub(crate) config: Config,
    pub(crate) store: Store,
    pub(crate) replicas: Replicas,
    pub(crate) valkey: Option<Arc<Valkey>>,
    pub(crate) broker: Option<Arc<Broker>>,
    pub(crate) spool: Option<Spool>,
    pub(crate) lead: Lead,
    pub(crate) codec: Codec,
    pub(crate) codes: CodeFormat,
    pub(crate) lease: Lease,
    pub(crate) reserved: Reserved,
    pub(crate) directory: Directory,
    pub(crate) cache: LinkCache,
    pub(crate) tier_counts: TierCounts,
    pub(crate) standings: Standings,
    pub(crate) recent_terms: RecentTerms,
    pub(crate) fetcher: Fetcher,
    pub(crate) screening: Screening,
    pub(crate) certificates: Arc<Certificates>,
    /// Held while the ACME account is read or made.
    pub(crate) acme_turn: tokio::sync::Mutex<()>,
    pub(crate) import_turns: ImportTurns,
    pub(crate) errands: Errands,
    pub(crate) verifiers: Shares<u64>,
    pub(crate) senders: Shares<WebhookId>,
    pub(crate) buckets: Buckets,
    pub(crate) hasher: Hasher,
    pub(crate) discovery: Discovery,
    pub(crate) follower: Follower,
    pub(crate) creates: CreateQueue,
    pub(crate) stock: Stock,
    pub(crate) recorder: Recorder,
    pub(crate) clicks_read: Arc<ReadCache>,
    pub(crate) unknown_slugs: UnknownSlugs,
    pub(crate) streams: Streams,
    pub(crate) stopping: CancellationToken,
    pub(crate) tasks: TaskTracker,
    /// Shares visitors out among the variants of splits.
    pub(crate) lot_key: u64,
    runtime: Handle,
    derivation_key: [u8; 32],
    is_new: bool,
}

impl Engine {
    /// Creates or migrates the store, and starts following its change log.
    pub async fn open(config: Config) -> Result<Arc<Self>> {
        let store = Store::open(&config.storage).await?;
        let keyring = || config.keyring.clone();
        let (keys, own_keys) = (keyring(), keyring());
        let (instance, is_new) = match store.log_reader.read(move |sql| Instance::read(sql, &keys)).await? {
            Some(instance) => (instance, false),
            None => {
                let (alphabet, length, now) =
                    (config.code_alphabet.clone(), config.code_length, config.clock.now());
                store.writer.write(move |sql| Instance::found(sql, &own_keys, alphabet, length, now)).await?
            }
        };
        instance.check_settings(config.code_alphabet.as_ref(), config.code_length)?;
        if !instance.is_settled && !config.only_looks {
            let (keys, now) = (keyring(), config.clock.now());
            store.writer.write(move |sql| encryption::enlist(sql, &keys, now)).await?;
        }
        let (creates, waiting_creates) = CreateQueue::new();
        let (has_copies, name) = (config.valkey.is_some() || !config.replicas.is_empty(), instance.name());
        let engine = Arc::new(Self {
            follower: store.log_reader.read(move |sql| Follower::at_end(sql, has_copies)).await?,
            replicas: Replicas::start(&config.replicas)?,
            valkey: config.valkey.clone().map(|url| Valkey::new(url, &name)),
            broker: config.broker.clone().map(|url| Broker::new(url, &name)),
            spool: config.spool.clone().map(|(folder, bytes)| Spool::new(folder, bytes)),
            recent_terms: RecentTerms::default(),
            fetcher: Fetcher::new(&config),
            screening: Screening::default(),
            certificates: Arc::default(),
            acme_turn: Default::default(),
            import_turns: ImportTurns::default(),
            errands: Errands::default(),
            verifiers: Shares::default(),
            senders: Shares::default(),
            lead: Lead::default(),
            buckets: Buckets::new(instance.bucket_key()),
            runtime: Handle::current(),
            tier_counts: TierCounts::default(),
            stock: Stock::default(),
            codec: instance.codec(),
            derivation_key: instance.derivation_key(),
            lot_key: instance.lot_key(),
            codes: instance.codes,
            lease: Lease::default(),
            reserved: Reserved::new(&config.reserved_slugs),
            directory: Directory::default(),
            cache: LinkCache::new(config.cache_bytes),
            standings: Standings::default(),
            hasher: Hasher::default(),
            discovery: Discovery::default(),
            creates,
            recorder: Recorder::default(),
            clicks_read: Arc::default(),
            unknown_slugs: UnknownSlugs::default(),
            streams: Streams::default(),
            stopping: CancellationToken::new(),
            tasks: TaskTracker::new(),
            config,
            store,
            is_new,
        });
        engine.reload_domains(None).await?;
        engine.spawn_until_stop(engine.clone().follow_changes());
        engine.spawn_until_stop(engine.clone().store_queued_links(waiting_creates));
        if !engine.config.only_looks {
            engine.repeat("naming the encryption key", Duration::from_secs(1), Self::speak_for_key);
        }
        Ok(engine)
    }

    /// Stores the buffered clicks and closes the store. Call it when no request is in flight.
    pub async fn stop(&self) -> Result<()> {
        self.stopping.cancel();
        self.recorder.buffer.wake_reader();
        self.tasks.close();
        let _ = tokio::time::timeout(STOP_PATIENCE, async {
            tokio::join!(self.tasks.wait(), self.give_up_lead());
            self.store.close().await;
        })
        .await;
        match self.click_meter().buffered {
            0 => Ok(()),
            lost => Err(Error::unavailable(&format!("{lost} clicks could not be stored before the stop"))),
        }
    }

    /// Whether this process made the instance.
    pub fn is_new(&self) -> bool {
        self.is_new
    }

    pub fn base_url(&self) -> &BaseUrl {
        &self.config.base_url
    }

    pub fn clock(&self) -> &Clock {
        &self.config.clock
    }

    /// Where the dashboard and the API are.
    pub fn admin_url(&self) -> &BaseUrl {
        self.config.admin_url.as_ref().unwrap_or(&self.config.base_url)
    }

    /// The operator's list of reserved slugs, which holds on the main domain alone.
    pub(crate) fn reserved_on(&self, added_host: Option<&str>) -> Option<&Reserved> {
        added_host.is_none().then_some(&self.reserved)
    }

    /// Runs `job` on a reader, against one snapshot of the links database.
    pub(crate) async fn read<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&Self, &Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (engine, _span) = (self.clone(), traces::step("SQL read"));
        self.store.readers.read(move |sql| sql.snapshot(|| job(&engine, sql))).await
    }

    /// Runs `job` in the next group commit of the links database.
    pub(crate) async fn write<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&Self, &Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (engine, _span) = (self.clone(), traces::step("SQL write"));
        let outcome = self.store.writer.write(move |sql| job(&engine, sql)).await?;
        self.valkey.iter().for_each(|valkey| valkey.has_written.notify_one());
        Ok(outcome)
    }

    /// Waits for `work` on the writer's thread. Every write waits meanwhile, so it has to be brief.
    pub(crate) fn in_write<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }

    /// As [`write`](Self::write), for a change that may take access away. It holds here before the reply.
    pub(crate) async fn write_access<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&Self, &Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let outcome = self.write(job).await;
        self.standings.forget_all();
        outcome
    }

    /// As [`write`](Self::write), without waiting. A failure is only logged.
    pub(crate) fn write_later(
        self: &Arc<Self>,
        job: impl FnOnce(&Self, &Sql) -> Result<()> + Send + 'static,
    ) {
        let engine = self.clone();
        self.tasks.spawn(async move {
            if let Err(error) = engine.write(job).await {
                tracing::warn!("a write in the background failed: {}", error.for_operator());
            }
        });
    }

    /// A secret that follows from `input`, on every node of this instance and nowhere else.
    pub(crate) fn derive(&self, purpose: &str, input: &[u8]) -> String {
        blake3::keyed_hash(&self.derivation_key, &[purpose.as_bytes(), b" ", input].concat())
            .to_hex()
            .to_string()
    }
}
