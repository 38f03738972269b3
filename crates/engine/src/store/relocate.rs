//! Moves an instance from SQLite to PostgreSQL.

use std::path::Path;

use brevi_sql::{PostgresUrl, Sql};

use super::Storage;
use crate::{Code, Error, Result, aside};

/// Copies every row, and compares the copy with its source before it is committed. The folder is left as
/// it was, but for a migration that is due. `report` hears of each table and its number of rows.
pub async fn copy_to_postgres(
    folder: &Path,
    url: PostgresUrl,
    report: impl FnMut(&str, u64) + Send + 'static,
) -> Result<()> {
    let refusal = |message| Error::new(Code::Conflict, message);
    let source = Storage::Folder(folder.into());
    let (_alone, sources) = (source.lock_alone()?, source.migrated().await?);
    let [target, _] = Storage::Postgres(url).migrated().await?;
    let is_empty = move |sql: &Sql| match sql.value::<i64>("SELECT id FROM instance", &[])? {
        None => Ok(()),
        Some(_) => Err(refusal("that database already holds an instance; give an empty one")),
    };
    aside(move || brevi_sql::copy(&sources, &target, is_empty, report)).await
}
