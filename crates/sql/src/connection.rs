//! The connection that a job is handed, and the interface that each engine's driver fills in.

use std::path::PathBuf;
use std::time::Instant;

use crate::{Error, FromValue, PostgresUrl, Row, Value, postgres, sqlite};

/// Where a database lives.
#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf, RowSize),
    /// Writers that give the same `lock` take turns, as the writers of one SQLite file do.
    Postgres {
        url: PostgresUrl,
        lock: i64,
    },
}

impl Location {
    /// Refuses work for a server whose breaker is open.
    pub(crate) fn admit(&self, purpose: Purpose) -> Result<(), Error> {
        match self {
            Self::Sqlite(..) => Ok(()),
            Self::Postgres { url, .. } => url.0.breaker.admit(purpose == Purpose::LookUp, Instant::now()),
        }
    }
}

/// What most of a SQLite file is, which decides the size of its pages and of their cache.
#[derive(Clone, Copy)]
pub enum RowSize {
    Small,
    /// Blobs of many kilobytes, which are read and written in order.
    Large,
}

/// What a connection is for, which decides its page cache and its patience.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Short reads, such as those by key.
    LookUp,
    Read,
    Write,
    Migrate,
}

pub(crate) type OnRow<'a> = &'a mut dyn FnMut(Row<'_>) -> Result<(), Error>;
pub(crate) type Rows<'a, 'v> = &'a mut dyn Iterator<Item = &'v [Value<'v>]>;

/// What differs between the engines.
pub(crate) trait Driver {
    fn script(&self, statements: &str) -> Result<(), Error>;
    /// Runs DDL that is written in SQLite's dialect.
    fn define(&self, statements: &str) -> Result<(), Error>;
    fn begin_write(&self) -> Result<(), Error>;
    fn begin_snapshot(&self) -> Result<(), Error>;
    fn commit(&self) -> Result<(), Error>;
    fn execute(&self, statement: &str, params: &[Value<'_>]) -> Result<u64, Error>;
    fn execute_each(&self, statement: &str, rows: Rows<'_, '_>) -> Result<(), Error>;
    fn insert(&self, table: &str, width: usize, rows: Rows<'_, '_>) -> Result<(), Error>;
    fn query(&self, statement: &str, params: &[Value<'_>], on_row: OnRow<'_>) -> Result<(), Error>;
    fn query_any(
        &self,
        statement: &str,
        params: &[Value<'_>],
        list: &[Value<'_>],
        on_row: OnRow<'_>,
    ) -> Result<(), Error>;
    /// See [`Writer::scrub`](crate::Writer::scrub). It is `false` if a reader was in the way.
    fn scrub(&self, table: Option<&str>) -> Result<bool, Error>;
    /// A query that gives a text if there is a table named `$1`.
    fn has_table(&self) -> &'static str;
    /// Whether the next job can have this connection.
    fn is_usable(&self) -> bool;
}

/// A connection to either engine. Its calls block, so it exists only on database threads.
pub struct Sql(pub(crate) Box<dyn Driver>);

impl Sql {
    pub(crate) fn connect(location: &Location, purpose: Purpose) -> Result<Self, Error> {
        Ok(Self(match location {
            Location::Sqlite(path, rows) => Box::new(sqlite::Connection::open(path, *rows, purpose)?),
            Location::Postgres { url, lock } => Box::new(postgres::Connection::open(url, *lock, purpose)?),
        }))
    }

    /// Returns the connection in `slot`, after replacing one that is missing or broken.
    pub(crate) fn reconnect<'a>(
        slot: &'a mut Option<Self>,
        location: &Location,
        purpose: Purpose,
    ) -> Result<&'a Self, Error> {
        let sql = match slot.take().filter(|sql| sql.0.is_usable()) {
            Some(sql) => sql,
            None => Self::connect(location, purpose)?,
        };
        Ok(slot.insert(sql))
    }

    /// Runs one statement and returns the number of rows that it changed.
    pub fn execute(&self, statement: &str, params: &[Value<'_>]) -> Result<u64, Error> {
        self.0.execute(statement, params)
    }

    /// Runs one statement for each row of parameters, in one round trip.
    pub fn execute_each<const N: usize>(
        &self,
        statement: &str,
        rows: &[[Value<'_>; N]],
    ) -> Result<(), Error> {
        if rows.is_empty() {
            return Ok(());
        }
        self.0.execute_each(statement, &mut rows.iter().map(|row| row.as_slice()))
    }

    /// Loads rows by the engine's fastest means. `table` is written `name (column, column)`.
    pub fn insert<const N: usize>(&self, table: &str, rows: &[[Value<'_>; N]]) -> Result<(), Error> {
        if rows.is_empty() {
            return Ok(());
        }
        self.0.insert(table, N, &mut rows.iter().map(|row| row.as_slice()))
    }

    /// Calls `on_row` for each row. `on_row` must not use this connection.
    pub fn for_each(
        &self,
        statement: &str,
        params: &[Value<'_>],
        mut on_row: impl FnMut(Row<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.0.query(statement, params, &mut on_row)
    }

    /// Reads every row.
    pub fn all<T>(
        &self,
        statement: &str,
        params: &[Value<'_>],
        mut read: impl FnMut(Row<'_>) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut rows = Vec::new();
        self.for_each(statement, params, |row| read(row).map(|item| rows.push(item)))?;
        Ok(rows)
    }

    /// Reads the row of a query that has at most one.
    pub fn optional<T>(
        &self,
        statement: &str,
        params: &[Value<'_>],
        read: impl FnMut(Row<'_>) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        Ok(self.all(statement, params, read)?.pop())
    }

    /// Reads the first column of a query that has at most one row. No row and NULL are both `None`.
    pub fn value<T: for<'a> FromValue<'a>>(
        &self,
        statement: &str,
        params: &[Value<'_>],
    ) -> Result<Option<T>, Error> {
        Ok(self.optional(statement, params, |row| row.get::<Option<T>>(0))?.flatten())
    }

    /// Reads the rows that match any value in `list`, in no set order and in one round trip.
    ///
    /// The statement compares with its last parameter as `= ANY($n)`. SQLite runs it once for each
    /// value, so it must not sort, limit or aggregate, and `list` should have no repeats.
    pub fn any<T>(
        &self,
        statement: &str,
        params: &[Value<'_>],
        list: &[Value<'_>],
        mut read: impl FnMut(Row<'_>) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut rows = Vec::new();
        if !list.is_empty() {
            self.0.query_any(statement, params, list, &mut |row| read(row).map(|item| rows.push(item)))?;
        }
        Ok(rows)
    }

    pub fn has_table(&self, name: &str) -> Result<bool, Error> {
        Ok(self.value::<String>(self.0.has_table(), &[name.into()])?.is_some())
    }

    /// Runs `reads` against one unchanging view of the database. For use on a reader.
    pub fn snapshot<T, E: From<Error>>(&self, reads: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        self.0.begin_snapshot()?;
        let result = reads();
        let ended = self.0.script("ROLLBACK");
        result.and_then(|value| Ok(ended.map(|()| value)?))
    }
}

/// The `INSERT` statement for one row of `table`.
pub(crate) fn insert_statement(table: &str, width: usize) -> String {
    let places: Vec<String> = (1..=width).map(|n| format!("${n}")).collect();
    format!("INSERT INTO {table} VALUES ({})", places.join(", "))
}
