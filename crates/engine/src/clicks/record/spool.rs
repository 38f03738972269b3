//! A SQLite file on this node's disk, for batches that neither the broker nor PostgreSQL would take.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use brevi_sql::{Location, RowSize, Schema, Sql, Writer, values};
use tokio::sync::OnceCell;

use crate::clicks::format;
use crate::clicks::journal::Delivery;
use crate::{Engine, Error, Result, store};

const SCHEMA: Schema = Schema {
    name: "spool",
    migrations: &["CREATE TABLE spool (id INTEGER PRIMARY KEY AUTOINCREMENT, delivery BLOB NOT NULL)"],
    never_saved: &[],
};
const FILE: &str = "spool.db";
const BYTES_IN_USE: &str = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";

/// The file is made when it is first needed. Processes may share one.
pub(crate) struct Spool {
    folder: PathBuf,
    max_bytes: u64,
    writer: OnceCell<Writer>,
    batches: AtomicU64,
}

impl Spool {
    pub(crate) fn new(folder: PathBuf, max_bytes: u64) -> Self {
        Self { folder, max_bytes, writer: OnceCell::new(), batches: AtomicU64::new(0) }
    }

    async fn write<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let open = async || {
            store::create_private(&self.folder)?;
            let location = Location::Sqlite(self.folder.join(FILE), RowSize::Large);
            brevi_sql::migrate(vec![(location.clone(), SCHEMA)], None).await?;
            Result::<_>::Ok(Writer::start("clicks-spool", &location)?)
        };
        // Rows come at one end and go at the other, so their ids count them.
        let count = "SELECT (SELECT max(id) FROM spool) - (SELECT min(id) FROM spool) + 1";
        let counted = move |sql: &Sql| Result::<_>::Ok((job(sql)?, sql.value::<i64>(count, &[])?));
        let (outcome, batches) = self.writer.get_or_try_init(open).await?.write(counted).await?;
        self.batches.store(batches.unwrap_or(0) as u64, Relaxed);
        Ok(outcome)
    }

    pub(super) async fn add(&self, group: &[Delivery]) -> Result<()> {
        let (rows, max_bytes) = (Vec::from_iter(group.iter().map(format::encode)), self.max_bytes);
        self.write(move |sql| {
            sql.insert("spool (delivery)", &Vec::from_iter(rows.iter().map(|row| values![&row[..]])))?;
            match sql.value::<i64>(BYTES_IN_USE, &[])? {
                Some(bytes) if bytes as u64 > max_bytes => Err(Error::unavailable("the spool is full too")),
                _ => Ok(()),
            }
        })
        .await
    }
}

impl Engine {
    /// How many batches of clicks wait on this node's disk.
    pub(crate) fn spooled_batches(&self) -> u64 {
        self.spool.as_ref().map_or(0, |spool| spool.batches.load(Relaxed))
    }

    pub(super) async fn replay_spool(self: Arc<Self>) -> Result<()> {
        let Some(spool) = self.spool.as_ref().filter(|spool| spool.folder.join(FILE).exists()) else {
            return Ok(());
        };
        let oldest = |sql: &Sql| {
            let read =
                |row: brevi_sql::Row<'_>| Ok((row.get::<i64>(0)?, format::decode::<Delivery>(row.get(1)?)?));
            Ok(sql.all("SELECT id, delivery FROM spool ORDER BY id LIMIT 32", &[], read)?)
        };
        while let (ids, group) = spool.write(oldest).await?.into_iter().unzip::<_, _, Vec<_>, Vec<_>>()
            && let Some(&last) = ids.last()
        {
            self.pass_on(&group.into()).await?;
            spool
                .write(move |sql| Ok(sql.execute("DELETE FROM spool WHERE id <= $1", &values![last])?))
                .await?;
        }
        Ok(())
    }
}
