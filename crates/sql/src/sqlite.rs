//! The SQLite driver: WAL, with every commit synced.

use std::cell::Cell;
use std::fs::File;
use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{CachedStatement, ErrorCode, OpenFlags, ToSql, TransactionState, params_from_iter};

use crate::connection::{Driver, OnRow, Purpose, Rows, insert_statement};
use crate::value::Columns;
use crate::{Error, Row, RowSize, Value};

/// How many milliseconds a writer waits for another process to finish its turn.
const TURN_WAIT_MS: i32 = 15_000;
/// The rows of one `INSERT` share its cursors, which stay where the last row went.
const ROWS_AN_INSERT: usize = 16;

thread_local!(static PATIENCE_MS: Cell<i32> = const { Cell::new(TURN_WAIT_MS) });

/// With the length, in pages, at which its log is due for a checkpoint.
pub(crate) struct Connection(rusqlite::Connection, i64);

impl Connection {
    pub(crate) fn open(path: &Path, rows: RowSize, purpose: Purpose) -> Result<Self, Error> {
        let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        flags.set(OpenFlags::SQLITE_OPEN_CREATE, purpose == Purpose::Migrate);
        let mut connection = rusqlite::Connection::open_with_flags(path, flags)?;
        connection.set_prepared_statement_cache_capacity(128);
        // Otherwise a statement is planned again on every run if a partial index mentions a parameter's column.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        connection.busy_handler(Some(wait))?;
        connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY")?;
        // Rare checkpoints copy an index page once for many changes to it.
        // Zeroing freed pages too would double the writes of large rows, which are replaced all the time.
        let (page_bytes, cache_kib, log_pages, zeroing) = match rows {
            RowSize::Small => (4096, 32_768, 8192, "ON"),
            RowSize::Large => (16_384, 2048, 1024, "FAST"),
        };
        match purpose {
            Purpose::LookUp | Purpose::Read => connection.execute_batch("PRAGMA query_only = ON")?,
            Purpose::Write => connection.execute_batch(&format!(
                "PRAGMA secure_delete = {zeroing}; PRAGMA cache_size = -{cache_kib};
                 PRAGMA wal_autocheckpoint = {log_pages}; PRAGMA journal_size_limit = 67108864"
            ))?,
            Purpose::Migrate => {
                // Two connections that switch a new file to WAL together can fail without waiting.
                let _turn = lock_beside(path)
                    .map_err(|error| Error::Unavailable(format!("{}: {error}", path.display())))?;
                // Building an index sorts it whole, which must be able to spill.
                connection.execute_batch(&format!(
                    "PRAGMA page_size = {page_bytes}; PRAGMA journal_mode = WAL;
                     PRAGMA cache_size = -{cache_kib}; PRAGMA temp_store = FILE"
                ))?;
            }
        }
        Ok(Self(connection, log_pages))
    }

    pub(crate) fn in_memory() -> Result<Self, Error> {
        Ok(Self(rusqlite::Connection::open_in_memory()?, i64::MAX))
    }

    /// SQLite's own checkpoint lets other processes write meanwhile, and then the log cannot start over: beside
    /// a busy server, an import's would grow without end. So the little that they have added is copied too.
    fn restart_long_log(&self) -> Result<(), Error> {
        let mut sizes = self.prepare("PRAGMA wal_checkpoint(NOOP)")?;
        let (pages, copied): (i64, i64) = sizes.query_one([], |row| Ok((row.get(1)?, row.get(2)?)))?;
        // If much is left, a long read is in the way, and waiting would not help.
        if pages >= self.1 && pages - copied < self.1 / 4 {
            self.try_checkpoint("RESTART")?;
        }
        Ok(())
    }

    /// Waits only briefly for other connections, and says whether they got out of the way.
    fn try_checkpoint(&self, mode: &str) -> Result<bool, Error> {
        PATIENCE_MS.set(10);
        let is_busy =
            self.0.query_one(&format!("PRAGMA wal_checkpoint({mode})"), [], |row| row.get::<_, bool>(0));
        PATIENCE_MS.set(TURN_WAIT_MS);
        Ok(!is_busy?)
    }

    fn prepare(&self, statement: &str) -> Result<CachedStatement<'_>, Error> {
        // SQLite numbers `$n` by first appearance, and `?n` by `n`.
        Ok(self.0.prepare_cached(&statement.replace('$', "?"))?)
    }
}

/// SQLite's own handler backs off to 100 ms, and so starves beside a busy writer.
fn wait(attempts: i32) -> bool {
    std::thread::sleep(Duration::from_millis(1));
    attempts < PATIENCE_MS.get()
}

fn lock_beside(path: &Path) -> std::io::Result<File> {
    let file = File::create(path.with_extension("lock"))?;
    file.lock()?;
    Ok(file)
}

fn read_rows(mut rows: rusqlite::Rows<'_>, on_row: OnRow<'_>) -> Result<(), Error> {
    while let Some(row) = rows.next()? {
        on_row(Row(row))?;
    }
    Ok(())
}

impl Driver for Connection {
    fn script(&self, statements: &str) -> Result<(), Error> {
        Ok(self.0.execute_batch(statements)?)
    }

    fn define(&self, statements: &str) -> Result<(), Error> {
        self.script(statements)
    }

    fn begin_write(&self) -> Result<(), Error> {
        self.execute("BEGIN IMMEDIATE", &[]).map(drop)
    }

    fn begin_snapshot(&self) -> Result<(), Error> {
        self.execute("BEGIN", &[]).map(drop)
    }

    fn commit(&self) -> Result<(), Error> {
        let has_written = self.0.transaction_state(None::<&str>)? == TransactionState::Write;
        self.execute("COMMIT", &[])?;
        if has_written {
            // The commit stands whatever comes of this.
            let _ = self.restart_long_log();
        }
        Ok(())
    }

    fn execute(&self, statement: &str, params: &[Value<'_>]) -> Result<u64, Error> {
        Ok(self.prepare(statement)?.execute(params_from_iter(params))? as u64)
    }

    fn execute_each(&self, statement: &str, rows: Rows<'_, '_>) -> Result<(), Error> {
        let mut statement = self.prepare(statement)?;
        for row in rows {
            statement.execute(params_from_iter(row))?;
        }
        Ok(())
    }

    fn insert(&self, table: &str, width: usize, rows: Rows<'_, '_>) -> Result<(), Error> {
        let rows = Vec::from_iter(rows);
        let (groups, rest) = rows.as_chunks::<ROWS_AN_INSERT>();
        if !groups.is_empty() {
            // With `FAIL`, SQLite keeps no journal for the statement. A job that fails is undone as a whole.
            let places = vec![format!("({})", vec!["?"; width].join(",")); ROWS_AN_INSERT].join(",");
            let mut statement = self.prepare(&format!("INSERT OR FAIL INTO {table} VALUES {places}"))?;
            for group in groups {
                statement.execute(params_from_iter(group.iter().copied().flatten()))?;
            }
        }
        self.execute_each(&insert_statement(table, width), &mut rest.iter().copied())
    }

    fn query(&self, statement: &str, params: &[Value<'_>], on_row: OnRow<'_>) -> Result<(), Error> {
        read_rows(self.prepare(statement)?.query(params_from_iter(params))?, on_row)
    }

    fn query_any(
        &self,
        statement: &str,
        params: &[Value<'_>],
        list: &[Value<'_>],
        on_row: OnRow<'_>,
    ) -> Result<(), Error> {
        let mut statement = self.prepare(&statement.replace("ANY(", "("))?;
        // In order, each page of an index is read once.
        let mut list = Vec::from_iter(list);
        list.sort_unstable();
        list.into_iter().try_for_each(|item| {
            read_rows(statement.query(params_from_iter(params.iter().chain([item])))?, on_row)
        })
    }

    fn scrub(&self, _: Option<&str>) -> Result<bool, Error> {
        // `secure_delete` has zeroed the rows in their page, so only the log has older copies.
        self.try_checkpoint("TRUNCATE")
    }

    fn has_table(&self) -> &'static str {
        "SELECT name FROM sqlite_schema WHERE name = $1"
    }

    fn is_usable(&self) -> bool {
        self.0.is_autocommit()
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self, place: Assign) -> rusqlite::Result<()> {
        match *self {
            Value::Null => place.assign_null(),
            Value::Int(number) => place.assign_int(number),
            Value::Text(text) => place.assign_transient_text(text),
            Value::Blob(bytes) => place.assign_transient_blob(bytes),
        }
    }
}

impl Columns for rusqlite::Row<'_> {
    fn column(&self, index: usize) -> Result<Value<'_>, Error> {
        Ok(match self.get_ref(index)? {
            ValueRef::Null => Value::Null,
            ValueRef::Integer(number) => Value::Int(number),
            ValueRef::Blob(bytes) => Value::Blob(bytes),
            text => Value::Text(text.as_str().map_err(|error| Error::Failed(error.to_string()))?),
        })
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::*;
        match error.sqlite_error_code() {
            Some(DiskFull) => Self::DiskFull,
            Some(
                DatabaseBusy
                | DatabaseLocked
                | SystemIoFailure
                | CannotOpen
                | ReadOnly
                | OutOfMemory
                | FileLockingProtocolFailed,
            ) => Self::Unavailable(error.to_string()),
            _ => Self::Failed(error.to_string()),
        }
    }
}
