//! Brings schemas up to date, safely when several processes start together.

use tokio::sync::oneshot;

use crate::connection::Purpose;
use crate::readers::spawn;
use crate::{Error, Location, Sql, values};

/// A named series of migrations. Its version is the number of them that have been applied.
///
/// They are written in SQLite's dialect, with columns of `INTEGER`, `TEXT` and `BLOB`. For
/// PostgreSQL those become 64-bit integers and `BYTEA`, and `WITHOUT ROWID` is dropped. A line
/// that starts with `-- postgres: ` is run there alone.
pub struct Schema {
    pub name: &'static str,
    pub migrations: &'static [&'static str],
}

/// Applies what is missing, each schema in one transaction. If any schema is newer than this
/// program knows, none is changed. Creates SQLite files that do not exist.
pub async fn migrate(schemas: Vec<(Location, Schema)>) -> Result<(), Error> {
    let (reply, done) = oneshot::channel();
    spawn("migrate", move || drop(reply.send(migrate_all(&schemas))))?;
    done.await.map_err(|_| Error::stopped())?
}

fn migrate_all(schemas: &[(Location, Schema)]) -> Result<(), Error> {
    let mut behind = Vec::new();
    for (location, schema) in schemas {
        let sql = Sql::connect(location, Purpose::Migrate)?;
        // A node that starts beside running ones need not wait for their turns.
        let version = sql.value::<i64>(&format!("SELECT version FROM {}_schema", schema.name), &[]);
        if version.is_ok_and(|version| version == Some(schema.migrations.len() as i64)) {
            continue;
        }
        sql.0.begin_write()?;
        let missing = missing_migrations(&sql, schema)?;
        sql.0.script("ROLLBACK")?;
        if !missing.is_empty() {
            behind.push((sql, schema));
        }
    }
    for (sql, schema) in behind {
        sql.0.begin_write()?;
        // Asked again, since another process may have had its turn in between.
        for migration in missing_migrations(&sql, schema)? {
            sql.0.define(migration)?;
        }
        sql.execute(&format!("DELETE FROM {}_schema", schema.name), &[])?;
        sql.insert(&format!("{}_schema (version)", schema.name), &[values![schema.migrations.len() as i64]])?;
        sql.0.commit()?;
    }
    Ok(())
}

fn missing_migrations(sql: &Sql, schema: &Schema) -> Result<&'static [&'static str], Error> {
    sql.0.define(&format!("CREATE TABLE IF NOT EXISTS {}_schema (version INTEGER NOT NULL)", schema.name))?;
    let found: i64 = sql.value(&format!("SELECT version FROM {}_schema", schema.name), &[])?.unwrap_or(0);
    let known = schema.migrations.len() as i64;
    schema.migrations.get(found as usize..).ok_or(Error::NewerSchema { schema: schema.name, found, known })
}
