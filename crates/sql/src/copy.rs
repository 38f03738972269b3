//! Copies SQLite databases into PostgreSQL, in one transaction that is checked before it commits.

use crate::connection::Purpose;
use crate::{Error, Location, Row, Sql, Value, values};

const BYTES_A_LOAD: usize = 8 << 20;

/// A value that outlives its row.
enum Held {
    Null,
    Int(i64),
    Text(String),
    Blob(Vec<u8>),
}

impl Held {
    fn of(value: Value<'_>) -> (Self, usize) {
        match value {
            Value::Null => (Self::Null, 0),
            Value::Int(number) => (Self::Int(number), 0),
            Value::Text(text) => (Self::Text(text.into()), text.len()),
            Value::Blob(bytes) => (Self::Blob(bytes.into()), bytes.len()),
        }
    }

    fn value(&self) -> Value<'_> {
        match self {
            Self::Null => Value::Null,
            Self::Int(number) => Value::Int(*number),
            Self::Text(text) => Value::Text(text),
            Self::Blob(bytes) => Value::Blob(bytes),
        }
    }
}

/// The number of some rows and the sum of their hashes, which is the same in any order.
#[derive(Default, PartialEq, Eq)]
struct Digest {
    rows: u64,
    sum: u128,
}

impl Digest {
    fn add(&mut self, row: Row<'_>, width: usize) -> Result<(), Error> {
        let mut hasher = blake3::Hasher::new();
        for index in 0..width {
            let (kind, number, bytes) = match row.0.column(index)? {
                Value::Null => (0, 0, &[][..]),
                Value::Int(number) => (1, number, &[][..]),
                Value::Text(text) => (2, text.len() as i64, text.as_bytes()),
                Value::Blob(bytes) => (3, bytes.len() as i64, bytes),
            };
            hasher.update(&[kind]).update(&number.to_le_bytes()).update(bytes);
        }
        self.rows += 1;
        self.sum = self.sum.wrapping_add(u128::from_le_bytes(hasher.finalize().as_bytes().as_chunks().0[0]));
        Ok(())
    }
}

/// Replaces the rows of each table at `target`, which has the same schemas, if `may_start` agrees.
/// `report` hears of each table and its rows. Nothing may be writing to `sources`. This blocks.
pub fn copy<E: From<Error>>(
    sources: &[Location],
    target: &Location,
    may_start: impl FnOnce(&Sql) -> Result<(), E>,
    mut report: impl FnMut(&str, u64),
) -> Result<(), E> {
    let target = Sql::connect(target, Purpose::Migrate)?;
    target.0.begin_write()?;
    may_start(&target)?;
    for source in sources {
        let source = Sql::connect(source, Purpose::Read)?;
        // In the order of their making, a table comes after those that it refers to.
        let tables =
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rowid";
        for table in source.all(tables, &[], |row| row.get::<String>(0))? {
            report(&table, copy_table(&source, &target, &table)?);
        }
    }
    Ok(target.0.commit()?)
}

fn copy_table(source: &Sql, target: &Sql, table: &str) -> Result<u64, Error> {
    let columns: Vec<String> =
        source.all("SELECT name FROM pragma_table_info($1)", &values![table], |row| row.get(0))?;
    let (width, columns) = (columns.len(), columns.join(", "));
    let load = |held: &mut Vec<Held>| {
        let values = Vec::from_iter(held.iter().map(Held::value));
        let loaded = target.0.insert(&format!("{table} ({columns})"), width, &mut values.chunks(width));
        held.clear();
        loaded
    };
    let (select, mut held, mut bytes) = (format!("SELECT {columns} FROM {table}"), Vec::new(), 0);
    let (mut sent, mut stored) = (Digest::default(), Digest::default());
    target.execute(&format!("DELETE FROM {table}"), &[])?;
    source.for_each(&select, &[], |row| {
        sent.add(row, width)?;
        for index in 0..width {
            let (value, length) = Held::of(row.0.column(index)?);
            held.push(value);
            bytes += length + size_of::<Held>();
        }
        if bytes >= BYTES_A_LOAD {
            bytes = 0;
            load(&mut held)?;
        }
        Ok(())
    })?;
    load(&mut held)?;
    target.for_each(&select, &[], |row| stored.add(row, width))?;
    if sent != stored {
        return Err(Error::Failed(format!("the copy of `{table}` differs from its source")));
    }
    if sent.rows > 0 {
        target.0.script(&format!("ANALYZE {table}"))?;
    }
    Ok(sent.rows)
}
