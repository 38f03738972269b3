//! Backups: every row of some databases in one file, which either engine can load.
//!
//! The file is [`MAGIC`] and then one Zstandard frame with a checksum. For each database, that holds its schema's
//! name and version, and then each table of that version: its name, its values row by row, and an end mark.

mod restore;
pub(crate) mod wire;

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

pub use self::restore::{Verified, restore, verify};
use crate::connection::Purpose;
use crate::loader::Table;
use crate::migrate::version;
use crate::{Error, Location, Schema, Sql, Value};

const MAGIC: &[u8; 15] = b"brevi backup 1\n";

fn in_file(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::Backup(format!("{}: {error}", path.display()))
}

/// An empty SQLite database with the schema's first `version` migrations, which says what tables those make.
fn model(schema: &Schema, version: i64) -> Result<Sql, Error> {
    let known = schema.migrations.len() as i64;
    let migrations = schema.migrations.get(..version as usize);
    let sql = Sql(Box::new(crate::sqlite::Connection::in_memory()?));
    for migration in migrations.ok_or(Error::NewerSchema { schema: schema.name, found: version, known })? {
        sql.0.define(migration)?;
    }
    Ok(sql)
}

/// Writes the databases as they are at this moment, in the order of their snapshots, and holds up no writer.
/// The file appears whole or not at all, and replaces only a backup. Only its owner can read it. This blocks.
pub fn write(databases: &[(Location, Schema)], path: &Path) -> Result<(), Error> {
    let (failed, mut start) = (in_file(path), Vec::new());
    if path.exists() {
        let is_file = path.is_file();
        is_file
            .then(|| File::open(path)?.take(MAGIC.len() as u64).read_to_end(&mut start))
            .transpose()
            .map_err(&failed)?;
        if !is_file || !start.is_empty() && start != MAGIC {
            return Err(failed(io::Error::other(
                "this is not a backup, so it is not replaced; give another file's name",
            )));
        }
    }
    let open = |(location, schema): &(Location, Schema)| {
        let sql = Sql::connect(location, Purpose::Migrate)?;
        sql.0.begin_snapshot()?;
        version(&sql, schema).map(|version| (sql, version))
    };
    let snapshots: Vec<_> = databases.iter().map(open).collect::<Result<_, _>>()?;
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
    let mut file = tempfile::Builder::new().prefix(UNFINISHED).tempfile_in(folder).map_err(&failed)?;
    let mut packer = file.write_all(MAGIC).and_then(|()| zstd::Encoder::new(&file, 1)).map_err(&failed)?;
    packer.include_checksum(true).map_err(&failed)?;
    let mut out = BufWriter::with_capacity(1 << 17, packer);
    let mut put = |value: Option<Value<'_>>| wire::write(&mut out, value).map_err(&failed);
    for ((sql, version), (_, schema)) in snapshots.into_iter().zip(databases) {
        [schema.name.into(), version.into()].into_iter().try_for_each(|value| put(Some(value)))?;
        for table in Table::all(&model(schema, version)?)? {
            put(Some(table.name.as_str().into()))?;
            if !schema.never_saved.contains(&table.name.as_str()) {
                sql.for_each(&table.select(), &[], |row| {
                    (0..table.width).try_for_each(|index| put(Some(row.0.column(index)?)))
                })?;
            }
            put(None)?;
        }
    }
    out.into_inner().map_err(io::Error::from).and_then(zstd::Encoder::finish).map_err(&failed)?;
    file.as_file().sync_all().map_err(&failed)?;
    file.persist(path).map_err(io::Error::from).and_then(|_| File::open(folder)?.sync_all()).map_err(&failed)
}

/// How the name of a backup starts while it is being written.
pub const UNFINISHED: &str = ".unfinished-backup-";
