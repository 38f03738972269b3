//! The PostgreSQL driver. Each connection runs its own small runtime on its database thread.

mod breaker;
mod hosts;
mod tls;
mod turn;
mod types;
mod url;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use futures_util::future::try_join_all;
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::binary_copy::BinaryCopyInWriter;
use tokio_postgres::types::ToSql;
use tokio_postgres::{Client, Statement};

pub(crate) use self::hosts::Hosts;
use self::turn::Turn;
pub use self::url::PostgresUrl;
use crate::connection::{Driver, OnRow, Purpose, Rows, insert_statement};
use crate::{Error, Row, Value};

const LOOKUP_TIMEOUT: Duration = Duration::from_secs(3);
const CALL_TIMEOUT: Duration = Duration::from_secs(15);
const MIGRATION_TIMEOUT: Duration = Duration::from_secs(24 * 3600);
/// Planning a read by key takes longer than running it, so that is done once, for tables that may grow.
const BY_KEY: &str = "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET jit = off";
/// A connection idle for this long is checked for a hang-up before it is used.
const RECHECK_AFTER: Duration = Duration::from_millis(20);
/// `COPY` takes one more round trip than pipelined inserts, so it pays only from this many rows.
const COPY_FROM_ROWS: usize = 8;

pub(crate) struct Connection {
    client: Client,
    runtime: Runtime,
    statements: RefCell<HashMap<String, Statement>>,
    turn: Turn,
    hosts: Arc<Hosts>,
    /// The number of the one that this is connected to.
    host: usize,
    purpose: Purpose,
    last_used: Cell<Instant>,
    broken: Cell<bool>,
}

impl Connection {
    pub(crate) fn open(url: &PostgresUrl, lock: i64, purpose: Purpose) -> Result<Self, Error> {
        let runtime = Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| Error::Unavailable(error.to_string()))?;
        let hosts = url.0.clone();
        let connected = runtime.block_on(hosts.connect());
        let (client, host) =
            connected.inspect_err(|_| hosts.breaker.note(true, Duration::ZERO, Instant::now()))?;
        let connection = Self {
            client,
            runtime,
            statements: RefCell::default(),
            turn: Turn::new(lock, purpose),
            hosts,
            host,
            purpose,
            last_used: Cell::new(Instant::now()),
            broken: Cell::new(false),
        };
        // Otherwise the server would go on with each statement that was given up here, and use up its connections.
        let limit = format!("SET statement_timeout = {}", time_limit(purpose).as_millis());
        connection
            .script(&[limit.as_str(), if purpose == Purpose::LookUp { BY_KEY } else { "" }].join("; "))?;
        Ok(connection)
    }

    fn call<T>(&self, call: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        if self.broken.get() {
            return Err(Error::Unavailable("the connection was lost".into()));
        }
        let limit = time_limit(self.purpose);
        let start = Instant::now();
        let result = self.runtime.block_on(async { tokio::time::timeout(limit, call).await });
        let result = result.unwrap_or_else(|_| Err(Error::Unavailable(silence(limit))));
        self.broken.set(matches!(result, Err(Error::Unavailable(_))));
        self.last_used.set(Instant::now());
        if self.purpose == Purpose::LookUp {
            self.hosts.breaker.note(self.broken.get(), self.last_used.get() - start, self.last_used.get());
        }
        result
    }

    async fn prepare(&self, text: &str) -> Result<Statement, Error> {
        if let Some(statement) = self.statements.borrow().get(text) {
            return Ok(statement.clone());
        }
        let statement = self.client.prepare(text).await?;
        self.statements.borrow_mut().insert(text.to_owned(), statement.clone());
        Ok(statement)
    }

    fn stream(&self, statement: &str, params: Vec<&dyn ToSql>, on_row: OnRow<'_>) -> Result<(), Error> {
        self.call(async {
            let mut rows = pin!(self.client.query_raw(&self.prepare(statement).await?, params).await?);
            while let Some(row) = rows.try_next().await? {
                on_row(Row(&row))?;
            }
            Ok(())
        })
    }
}

fn time_limit(purpose: Purpose) -> Duration {
    match purpose {
        Purpose::LookUp => LOOKUP_TIMEOUT,
        Purpose::Read | Purpose::Write => CALL_TIMEOUT,
        Purpose::Migrate => MIGRATION_TIMEOUT,
    }
}

fn silence(limit: Duration) -> String {
    format!("PostgreSQL gave no answer in {} s", limit.as_secs())
}

impl Driver for Connection {
    fn script(&self, statements: &str) -> Result<(), Error> {
        self.call(async { Ok(self.client.batch_execute(statements).await?) })
    }

    fn define(&self, statements: &str) -> Result<(), Error> {
        self.script(
            &statements
                .replace(" INTEGER", " BIGINT")
                .replace(" BLOB", " BYTEA")
                .replace(" WITHOUT ROWID", "")
                .replace("-- postgres: ", ""),
        )
    }

    fn begin_write(&self) -> Result<(), Error> {
        self.call(self.turn.take(&self.client))
    }

    fn begin_snapshot(&self) -> Result<(), Error> {
        self.script("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL jit = off")
    }

    fn commit(&self) -> Result<(), Error> {
        // A lone COMMIT of an aborted transaction rolls back and reports success.
        self.script("SELECT 1; COMMIT")
    }

    fn execute(&self, statement: &str, params: &[Value<'_>]) -> Result<u64, Error> {
        self.call(async { Ok(self.client.execute_raw(&self.prepare(statement).await?, params).await?) })
    }

    fn execute_each(&self, statement: &str, rows: Rows<'_, '_>) -> Result<(), Error> {
        self.call(async {
            let statement = self.prepare(statement).await?;
            try_join_all(rows.map(|row| self.client.execute_raw(&statement, row))).await?;
            Ok(())
        })
    }

    fn insert(&self, table: &str, width: usize, rows: Rows<'_, '_>) -> Result<(), Error> {
        let one_row = insert_statement(table, width);
        if rows.size_hint().0 < COPY_FROM_ROWS {
            return self.execute_each(&one_row, rows);
        }
        self.call(async {
            let typed = self.prepare(&one_row).await?;
            let copy = self.prepare(&format!("COPY {table} FROM STDIN BINARY")).await?;
            let mut writer = pin!(BinaryCopyInWriter::new(self.client.copy_in(&copy).await?, typed.params()));
            for row in rows {
                writer.as_mut().write_raw(row).await?;
            }
            writer.finish().await?;
            Ok(())
        })
    }

    fn query(&self, statement: &str, params: &[Value<'_>], on_row: OnRow<'_>) -> Result<(), Error> {
        self.stream(statement, params.iter().map(|param| param as &dyn ToSql).collect(), on_row)
    }

    fn query_any(
        &self,
        statement: &str,
        params: &[Value<'_>],
        list: &[Value<'_>],
        on_row: OnRow<'_>,
    ) -> Result<(), Error> {
        let params = params.iter().map(|param| param as &dyn ToSql);
        self.stream(statement, params.chain([&list as &dyn ToSql]).collect(), on_row)
    }

    fn scrub(&self, table: Option<&str>) -> Result<bool, Error> {
        table.map_or(Ok(()), |table| self.script(&format!("VACUUM FULL {table}"))).map(|()| true)
    }

    fn has_table(&self) -> &'static str {
        "SELECT to_regclass($1::text)::text"
    }

    fn is_usable(&self) -> bool {
        if self.last_used.get().elapsed() > RECHECK_AFTER {
            // The socket is only read while the runtime runs: one turn polls it, the next reads it.
            self.runtime.block_on(async {
                tokio::task::yield_now().await;
                tokio::task::yield_now().await;
            });
        }
        !self.broken.get() && !self.client.is_closed() && self.host == self.hosts.current()
    }
}
