//! The databases: where they are, their schemas, and the threads that work on them.

mod codec;

use std::path::{Path, PathBuf};

use brevi_sql::{Location, PostgresUrl, Readers, RowSize, Schema, Writer};

pub(crate) use self::codec::Codec;
use crate::{Error, Result};

const LINKS: Schema = Schema { name: "links", migrations: &[include_str!("migrations/links_001.sql")] };
const CLICKS: Schema = Schema { name: "clicks", migrations: &[include_str!("migrations/clicks_001.sql")] };

const LINKS_FILE: &str = "links.db";

/// PostgreSQL advisory lock numbers. The high bytes spell "brevi".
const LINKS_LOCK: i64 = 0x62_72_65_76_69_01;
const CLICKS_LOCK: i64 = 0x62_72_65_76_69_02;

/// Where an instance keeps its data.
#[derive(Clone)]
pub enum Storage {
    /// SQLite files in this folder.
    Folder(PathBuf),
    Postgres(Box<PostgresUrl>),
}

impl Storage {
    /// Whether there is a store already. Asking makes none.
    pub async fn exists(&self) -> Result<bool> {
        let url = match self {
            Self::Folder(folder) => return Ok(folder.join(LINKS_FILE).exists()),
            Self::Postgres(url) => url.clone(),
        };
        let reader = Readers::start("probe", &Location::Postgres { url, lock: LINKS_LOCK }, 1)?;
        Ok(reader
            .read(|sql| sql.value::<String>("SELECT to_regclass('links_schema')::text", &[]))
            .await?
            .is_some())
    }
}

/// Links and clicks are written independently: two files on SQLite, two locks on PostgreSQL.
/// No statement joins the two.
pub(crate) struct Store {
    pub writer: Writer,
    /// For lists and searches, which may be slow.
    pub readers: Readers,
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
}

impl Store {
    /// Creates or migrates the databases.
    pub(crate) async fn open(storage: &Storage) -> Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let (links, clicks, lookups) = match storage {
            Storage::Folder(folder) => {
                create_private(folder).map_err(|error| {
                    Error::unavailable(&format!("cannot create {}: {error}", folder.display()))
                })?;
                (
                    Location::Sqlite(folder.join(LINKS_FILE), RowSize::Small),
                    Location::Sqlite(folder.join("clicks.db"), RowSize::Large),
                    cores.clamp(1, 8),
                )
            }
            // A lookup here mostly waits on the network, so cores are not its limit.
            Storage::Postgres(url) => (
                Location::Postgres { url: url.clone(), lock: LINKS_LOCK },
                Location::Postgres { url: url.clone(), lock: CLICKS_LOCK },
                4,
            ),
        };
        brevi_sql::migrate(vec![(links.clone(), LINKS), (clicks.clone(), CLICKS)]).await?;
        Ok(Self {
            writer: Writer::start("links-write", &links)?,
            readers: Readers::start("links-read", &links, cores.clamp(2, 4))?,
            lookups: Readers::start("links-lookup", &links, lookups)?,
            log_reader: Readers::start("links-log", &links, 1)?,
            click_writer: Writer::start("clicks-write", &clicks)?,
            click_counts: Readers::start("clicks-count", &clicks, 2)?,
            stats: Readers::start("clicks-stats", &clicks, cores.clamp(2, 4))?,
            click_upkeep: Readers::start("clicks-upkeep", &clicks, 2)?,
        })
    }

    pub(crate) async fn close(&self) {
        tokio::join!(self.writer.close(), self.click_writer.close());
    }
}

fn create_private(folder: &Path) -> std::io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}
