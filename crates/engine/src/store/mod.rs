//! The databases: where they are, their schemas, and the threads that work on them.

mod backup;
mod codec;
mod relocate;
mod replicas;

use std::fs::File;
use std::path::{Path, PathBuf};

use brevi_sql::{Location, PostgresUrl, Readers, RowSize, Schema, Sql, Writer};

pub use self::backup::BackupSchedule;
pub(crate) use self::codec::Codec;
pub use self::relocate::copy_to_postgres;
pub(crate) use self::replicas::Replicas;
use crate::heavy::{give_way, go_last};
use crate::{Code, Error, Result};

/// A restore must not bring back a session that has ended or a mailed link that was used.
const LINKS: Schema = Schema {
    name: "links",
    migrations: &[include_str!("migrations/links_001.sql")],
    never_saved: &["sessions", "tickets"],
};
/// With an old salt, a day's visitor hashes could be tried against addresses.
const CLICKS: Schema = Schema {
    name: "clicks",
    migrations: &[include_str!("migrations/clicks_001.sql")],
    never_saved: &["visitor_salts"],
};

const LINKS_FILE: &str = "links.db";

/// PostgreSQL advisory lock numbers. The high bytes spell "brevi".
const LINKS_LOCK: i64 = 0x62_72_65_76_69_01;
const CLICKS_LOCK: i64 = 0x62_72_65_76_69_02;

/// Where an instance keeps its data.
#[derive(Clone)]
pub enum Storage {
    /// SQLite files in this folder.
    Folder(PathBuf),
    Postgres(PostgresUrl),
}

impl Storage {
    /// Whether there is an instance already. Asking makes none.
    pub async fn exists(&self) -> Result<bool> {
        if matches!(self, Self::Folder(folder) if !folder.join(LINKS_FILE).try_exists().unwrap_or(true)) {
            return Ok(false);
        }
        let has_instance = |sql: &Sql| {
            Ok(sql.has_table("instance")? && sql.value::<i64>("SELECT id FROM instance", &[])?.is_some())
        };
        Readers::start("probe", &self.databases()[1].0, 1)?.read(has_instance).await
    }

    /// Whether opening it would make or migrate one of its databases.
    pub async fn is_behind(&self) -> Result<bool> {
        for (location, schema) in self.databases() {
            if matches!(&location, Location::Sqlite(file, _) if !file.exists())
                || Readers::start("probe", &location, 1)?.read(move |sql| schema.is_behind(sql)).await?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The clicks come first: a backup then has the link of every click, and a restore ends with the instance's row.
    fn databases(&self) -> [(Location, Schema); 2] {
        let [clicks, links] = match self {
            Self::Folder(folder) => [
                Location::Sqlite(folder.join("clicks.db"), RowSize::Large),
                Location::Sqlite(folder.join(LINKS_FILE), RowSize::Small),
            ],
            Self::Postgres(url) => {
                [CLICKS_LOCK, LINKS_LOCK].map(|lock| Location::Postgres { url: url.clone(), lock })
            }
        };
        [(clicks, CLICKS), (links, LINKS)]
    }

    /// Where the links and the clicks are, once their schemas are up to date.
    async fn migrated(&self) -> Result<[Location; 2]> {
        let safety_copy =
            if let Self::Folder(folder) = self { Some(backup::before_migration(folder)) } else { None };
        brevi_sql::migrate(self.databases().into(), safety_copy).await?;
        let [(clicks, _), (links, _)] = self.databases();
        Ok([links, clicks])
    }

    /// Keeps every other process out of a folder.
    fn lock_alone(&self) -> Result<Option<File>> {
        let Self::Folder(folder) = self else { return Ok(None) };
        let lock = folder_lock(folder)?;
        lock.try_lock().map_err(|_| {
            Error::new(Code::Conflict, "a server or a command is using this store; stop it first")
        })?;
        Ok(Some(lock))
    }
}

/// Links and clicks are written independently: two files on SQLite, two locks on PostgreSQL.
/// No statement joins the two.
pub(crate) struct Store {
    pub writer: Writer,
    /// For lists and searches, which may be slow.
    pub readers: Readers,
    /// For passes over all links that nobody waits on.
    pub sweeper: Readers,
    /// For reads by key that visitors wait on.
    pub lookups: Readers,
    /// For the change log alone, so that load is never mistaken for an outage.
    pub log_reader: Readers,
    pub click_writer: Writer,
    /// For the counts of links, which most API calls need.
    pub click_counts: Readers,
    /// For statistics and exports, which may be slow.
    pub stats: Readers,
    /// For folds and merges.
    pub click_upkeep: Readers,
    _lock: Option<File>,
}

impl Store {
    /// Creates or migrates the databases.
    pub(crate) async fn open(storage: &Storage) -> Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let (_lock, lookups) = match storage {
            Storage::Folder(folder) => {
                let lock = folder_lock(folder)?;
                lock.try_lock_shared()
                    .map_err(|_| Error::unavailable("it is being restored, or moved to PostgreSQL"))?;
                (Some(lock), cores.clamp(1, 8))
            }
            // A lookup here mostly waits on the network, so cores are not its limit.
            Storage::Postgres(_) => (None, 4),
        };
        let [links, clicks] = storage.migrated().await?;
        Ok(Self {
            writer: Writer::start("links-write", &links)?,
            readers: Readers::start_with(give_way, "links-read", &links, cores.clamp(2, 4))?,
            sweeper: Readers::start_with(go_last, "links-sweep", &links, 1)?,
            lookups: Readers::start_for_lookups("links-lookup", &links, lookups)?,
            log_reader: Readers::start_for_lookups("links-log", &links, 1)?,
            click_writer: Writer::start("clicks-write", &clicks)?,
            click_counts: Readers::start("clicks-count", &clicks, 2)?,
            stats: Readers::start_with(give_way, "clicks-stats", &clicks, cores.clamp(2, 4))?,
            click_upkeep: Readers::start("clicks-upkeep", &clicks, 2)?,
            _lock,
        })
    }

    pub(crate) async fn close(&self) {
        tokio::join!(self.writer.close(), self.click_writer.close());
    }
}

/// Makes a write that only found an earlier one's outcome wait for synchronous replicas, which it does only
/// if it changes something. After a crash, PostgreSQL shows commits that no replica has.
pub(crate) fn await_replicas(sql: &Sql) -> Result<()> {
    Ok(sql.execute("UPDATE instance SET signup = signup", &[]).map(drop)?)
}

pub(crate) fn create_private(folder: &Path) -> Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(|error| cannot_create(folder, &error))
}

/// Every process that uses the folder holds a shared lock on this file.
fn folder_lock(folder: &Path) -> Result<File> {
    let path = folder.join("in-use.lock");
    create_private(folder)?;
    File::create(&path).map_err(|error| cannot_create(&path, &error))
}

fn cannot_create(path: &Path, error: &std::io::Error) -> Error {
    Error::unavailable(&format!("cannot create {}: {error}", path.display()))
}
