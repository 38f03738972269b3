//! The SQLite files of other shorteners, which are only ever read.

use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::{Each, Source, chhoto, kutt};
use crate::Result;
use crate::transfer::sheet::{NOT_UTF8, refuse, unreadable};
use crate::transfer::{Field, fields};

pub(super) struct Database {
    connection: Connection,
}

pub(super) fn open(path: &Path) -> Result<Box<dyn Source>> {
    // Without a log beside it, the file is whole, and opening it so leaves nothing behind.
    let has_log = Path::new(&format!("{}-wal", path.display())).exists();
    let name = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let uri = format!("file:{name}?immutable={}", u8::from(!has_log));
    let connect = || {
        let connection =
            Connection::open_with_flags(uri, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, 1 << 20)?;
        connection.execute_batch("PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON; BEGIN")?;
        Ok::<_, rusqlite::Error>(connection)
    };
    let database = Database { connection: connect().map_err(unreadable)? };
    if database.has("links", "target")?
        && database.has("domains", "address")?
        && database.has("visits", "total")?
    {
        Ok(Box::new(kutt::Kutt::new(database)?))
    } else if database.has("urls", "long_url")? {
        Ok(Box::new(chhoto::Chhoto::new(database)?))
    } else {
        Err(refuse(
            "this database is neither Kutt's nor Chhoto's; for Shlink, give its address in place of a file"
                .into(),
        ))
    }
}

impl Database {
    /// A view or a computed column could be made to run without end, so a table that is or has one does not count.
    pub(super) fn has(&self, table: &str, column: &str) -> Result<bool> {
        let select = "SELECT coalesce(max(c.name = ?2) AND NOT max(c.hidden), 0) FROM sqlite_schema t, pragma_table_xinfo(t.name) c
            WHERE t.name = ?1 AND t.type = 'table' AND t.rootpage > 0";
        self.connection.query_row(select, [table, column], |row| row.get(0)).map_err(unreadable)
    }

    pub(super) fn number(&self, select: &str) -> Result<f64> {
        self.connection.query_row(select, [], |row| row.get(0)).map_err(unreadable)
    }

    /// Gives `each` the number of every row, and its values as text unless one is not UTF-8.
    pub(super) fn rows(
        &self,
        select: &str,
        mut each: impl FnMut(u64, Option<&[String]>) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.connection.prepare(select).map_err(unreadable)?;
        let (width, mut number) = (statement.column_count(), 0);
        let mut rows = statement.query([]).map_err(unreadable)?;
        while let Some(row) = rows.next().map_err(unreadable)? {
            let text = |index| match row.get_ref_unwrap(index) {
                ValueRef::Null => Some(String::new()),
                ValueRef::Integer(number) => Some(number.to_string()),
                ValueRef::Real(number) => Some(number.to_string()),
                ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                    str::from_utf8(bytes).ok().map(str::to_owned)
                }
            };
            number += 1;
            each(number, (0..width).map(text).collect::<Option<Vec<_>>>().as_deref())?;
        }
        Ok(())
    }

    /// The statement's columns are `wanted`.
    pub(super) fn links(&self, select: &str, wanted: &[Field], each: Each<'_>) -> Result<()> {
        self.rows(select, |number, values| match values {
            Some(values) => each(
                number,
                Ok(&fields::cells(wanted.iter().copied().zip(values.iter().map(String::as_str)))),
            ),
            None => each(number, Err(NOT_UTF8)),
        })
    }
}
