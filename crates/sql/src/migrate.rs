//! Brings schemas up to date, safely when several processes start together.

use std::path::{Path, PathBuf};

use tokio::sync::oneshot;

use crate::connection::Purpose;
use crate::readers::spawn;
use crate::{Error, Location, Sql, values};

/// A named series of migrations. Its version is the number of them that have been applied.
///
/// They are written in SQLite's dialect, with columns of `INTEGER`, `TEXT` and `BLOB`. For
/// PostgreSQL those become 64-bit integers and `BYTEA`, and `WITHOUT ROWID` is dropped. A line
/// that starts with `-- postgres: ` is run there alone.
#[derive(Clone, Copy)]
pub struct Schema {
    pub name: &'static str,
    pub migrations: &'static [&'static str],
    /// Tables whose rows no backup may hold.
    pub never_saved: &'static [&'static str],
}

/// Applies what is missing, each schema in one transaction. If any schema is newer than this
/// program knows, none is changed. Creates SQLite files that do not exist. Before a schema that has
/// data is changed, all are backed up to `safety_copy`.
pub async fn migrate(schemas: Vec<(Location, Schema)>, safety_copy: Option<PathBuf>) -> Result<(), Error> {
    let (reply, done) = oneshot::channel();
    spawn("migrate", move || drop(reply.send(migrate_all(&schemas, safety_copy.as_deref()))))?;
    done.await.map_err(|_| Error::stopped())?
}

fn migrate_all(schemas: &[(Location, Schema)], safety_copy: Option<&Path>) -> Result<(), Error> {
    let (mut behind, mut has_data) = (Vec::new(), false);
    for (location, schema) in schemas {
        let sql = Sql::connect(location, Purpose::Migrate)?;
        // A node that starts beside running ones need not wait for their turns.
        if version(&sql, schema).is_ok_and(|version| version == schema.migrations.len() as i64) {
            continue;
        }
        sql.0.begin_write()?;
        let missing = missing_migrations(&sql, schema)?;
        sql.0.script("ROLLBACK")?;
        if !missing.is_empty() {
            has_data |= missing.len() < schema.migrations.len();
            behind.push((sql, schema));
        }
    }
    safety_copy.filter(|_| has_data).map(|path| crate::backup::write(schemas, path)).transpose()?;
    for (sql, schema) in behind {
        sql.0.begin_write()?;
        upgrade(&sql, schema)?;
        sql.0.commit()?;
    }
    Ok(())
}

/// It asks again what is missing, since another process may have had its turn in between.
pub(crate) fn upgrade(sql: &Sql, schema: &Schema) -> Result<(), Error> {
    for migration in missing_migrations(sql, schema)? {
        sql.0.define(migration)?;
    }
    sql.execute(&format!("DELETE FROM {}_schema", schema.name), &[])?;
    sql.insert(&format!("{}_schema (version)", schema.name), &[values![schema.migrations.len() as i64]])
}

pub(crate) fn version(sql: &Sql, schema: &Schema) -> Result<i64, Error> {
    Ok(sql.value(&format!("SELECT version FROM {}_schema", schema.name), &[])?.unwrap_or(0))
}

impl Schema {
    /// Whether [`migrate`] would change it.
    pub fn is_behind(&self, sql: &Sql) -> Result<bool, Error> {
        Ok(!sql.has_table(&format!("{}_schema", self.name))?
            || version(sql, self)? < self.migrations.len() as i64)
    }
}

fn missing_migrations(sql: &Sql, schema: &Schema) -> Result<&'static [&'static str], Error> {
    sql.0.define(&format!("CREATE TABLE IF NOT EXISTS {}_schema (version INTEGER NOT NULL)", schema.name))?;
    let (found, known) = (version(sql, schema)?, schema.migrations.len() as i64);
    schema.migrations.get(found as usize..).ok_or(Error::NewerSchema { schema: schema.name, found, known })
}
