//! Copies SQLite databases into PostgreSQL, in one transaction that is checked before it commits.

use crate::backup::wire;
use crate::connection::Purpose;
use crate::loader::{Loader, Table};
use crate::{Error, Location, Row, Sql};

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
            wire::write(&mut hasher, Some(row.0.column(index)?)).expect("a hasher takes any bytes");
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
        for table in Table::all(&source)? {
            report(&table.name, copy_table(&source, &target, &table)?);
        }
    }
    Ok(target.0.commit()?)
}

fn copy_table(source: &Sql, target: &Sql, table: &Table) -> Result<u64, Error> {
    let (select, width, mut loader) = (table.select(), table.width, Loader::new(target, table)?);
    let (table, mut sent, mut stored) = (&table.name, Digest::default(), Digest::default());
    source.for_each(&select, &[], |row| {
        sent.add(row, width)?;
        (0..width).try_for_each(|index| loader.push(row.get(index)?))
    })?;
    loader.flush()?;
    target.for_each(&select, &[], |row| stored.add(row, width))?;
    if sent != stored {
        return Err(Error::Failed(format!("the copy of `{table}` differs from its source")));
    }
    if sent.rows > 0 {
        target.0.script(&format!("ANALYZE {table}"))?;
    }
    Ok(sent.rows)
}
