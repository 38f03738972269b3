//! Loads a backup, at the schemas' versions of its own day.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use super::{MAGIC, in_file, model, wire};
use crate::connection::Purpose;
use crate::loader::{Loader, Table};
use crate::migrate::upgrade;
use crate::{Error, Held, Location, Schema, Sql};

/// A backup that has been read to its end once, and found whole.
pub struct Verified<'a>(&'a Path);

fn unpack(path: &Path) -> io::Result<impl Read + use<>> {
    let (mut file, mut start) = (File::open(path)?, Vec::new());
    (&mut file).take(MAGIC.len() as u64).read_to_end(&mut start)?;
    if start != MAGIC {
        return Err(io::Error::other("this is not a backup of Brevi's, or is one of a newer release"));
    }
    Ok(BufReader::with_capacity(1 << 17, zstd::Decoder::new(file)?))
}

pub fn verify(path: &Path) -> Result<Verified<'_>, Error> {
    let damaged = |why: String| {
        io::Error::other(format!("the backup is damaged or cut short ({why}), so nothing was restored"))
    };
    match io::copy(&mut unpack(path).map_err(in_file(path))?, &mut io::sink()) {
        Ok(1..) => Ok(Verified(path)),
        outcome => {
            Err(in_file(path)(damaged(outcome.err().map_or("it is empty".into(), |error| error.to_string()))))
        }
    }
}

/// Replaces the rows of each database, in a transaction each. The last is therefore the one to judge by whether
/// a restore has finished. This blocks.
pub fn restore(databases: &[(Location, Schema)], Verified(path): Verified<'_>) -> Result<(), Error> {
    let mut input = unpack(path).map_err(in_file(path))?;
    let mut next = || wire::read(&mut input).map_err(in_file(path));
    let is = |value: Option<Held>, name: &str| match value {
        Some(Held::Text(text)) if text == name => Ok(()),
        _ => Err(in_file(path)(io::Error::other(format!(
            "the backup does not have `{name}` where this release expects it"
        )))),
    };
    for (location, schema) in databases {
        is(next()?, schema.name)?;
        let version = if let Some(Held::Int(version)) = next()? { version } else { i64::MAX };
        let (model, sql) = (model(schema, version)?, Sql::connect(location, Purpose::Migrate)?);
        sql.0.begin_write()?;
        upgrade(&sql, &Schema { migrations: &schema.migrations[..version as usize], ..*schema })?;
        // An index is built several times faster at the end than row by row.
        let indexes = "SELECT name, sql FROM sqlite_schema WHERE type = 'index' AND sql IS NOT NULL";
        let indexes: Vec<(String, String)> = model.all(indexes, &[], |row| Ok((row.get(0)?, row.get(1)?)))?;
        indexes.iter().try_for_each(|(name, _)| sql.0.script(&format!("DROP INDEX {name}")))?;
        for table in Table::all(&model)? {
            is(next()?, &table.name)?;
            let (mut loader, mut has_rows) = (Loader::new(&sql, &table)?, false);
            while let Some(value) = next()? {
                has_rows = loader.push(value).map(|()| true)?;
            }
            loader.flush()?;
            if has_rows && matches!(location, Location::Postgres { .. }) {
                sql.0.script(&format!("ANALYZE {}", table.name))?;
            }
        }
        indexes.iter().try_for_each(|(_, definition)| sql.0.script(definition))?;
        sql.0.commit()?;
    }
    Ok(())
}
