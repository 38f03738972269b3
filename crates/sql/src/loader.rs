//! Loads rows of any width into a table, a few megabytes at a time.

use crate::{Error, Sql, Value, values};

const BYTES_A_LOAD: usize = 8 << 20;

/// A value that outlives its row.
pub enum Held {
    Null,
    Int(i64),
    Text(String),
    Blob(Vec<u8>),
}

impl Held {
    pub fn value(&self) -> Value<'_> {
        match self {
            Self::Null => Value::Null,
            Self::Int(number) => Value::Int(*number),
            Self::Text(text) => Value::Text(text),
            Self::Blob(bytes) => Value::Blob(bytes),
        }
    }
}

impl From<Value<'_>> for Held {
    fn from(value: Value<'_>) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Int(number) => Self::Int(number),
            Value::Text(text) => Self::Text(text.into()),
            Value::Blob(bytes) => Self::Blob(bytes.into()),
        }
    }
}

impl crate::FromValue<'_> for Held {
    fn from_value(value: Value<'_>) -> Option<Self> {
        Some(value.into())
    }
}

pub(crate) struct Table {
    pub name: String,
    pub width: usize,
    /// With commas between them.
    columns: String,
}

impl Table {
    /// Those of a SQLite database in the order of their making, in which each comes after those that it refers to.
    pub(crate) fn all(sqlite: &Sql) -> Result<Vec<Self>, Error> {
        let names =
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rowid";
        let describe = |name: String| {
            let columns = sqlite.all("SELECT name FROM pragma_table_info($1)", &values![&*name], |row| {
                row.get::<String>(0)
            })?;
            Ok(Self { name, width: columns.len(), columns: columns.join(", ") })
        };
        sqlite.all(names, &[], |row| row.get(0))?.into_iter().map(describe).collect()
    }

    pub(crate) fn select(&self) -> String {
        format!("SELECT {} FROM {}", self.columns, self.name)
    }
}

pub(crate) struct Loader<'a> {
    sql: &'a Sql,
    table: &'a Table,
    held: Vec<Held>,
    bytes: usize,
}

impl<'a> Loader<'a> {
    /// It first deletes the rows that the table has.
    pub(crate) fn new(sql: &'a Sql, table: &'a Table) -> Result<Self, Error> {
        sql.execute(&format!("DELETE FROM {}", table.name), &[])?;
        Ok(Self { sql, table, held: Vec::new(), bytes: 0 })
    }

    /// Takes the values row by row.
    pub(crate) fn push(&mut self, value: Held) -> Result<(), Error> {
        self.bytes += size_of::<Held>()
            + match &value {
                Held::Text(text) => text.len(),
                Held::Blob(bytes) => bytes.len(),
                _ => 0,
            };
        self.held.push(value);
        if self.bytes >= BYTES_A_LOAD && self.held.len().is_multiple_of(self.table.width) {
            self.flush()
        } else {
            Ok(())
        }
    }

    pub(crate) fn flush(&mut self) -> Result<(), Error> {
        let (Table { name, width, columns }, values) =
            (self.table, Vec::from_iter(self.held.iter().map(Held::value)));
        self.sql.0.insert(&format!("{name} ({columns})"), *width, &mut values.chunks(*width))?;
        self.held.clear();
        self.bytes = 0;
        Ok(())
    }
}
