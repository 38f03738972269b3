//! Brings everything that is stored under the current key, while the instance runs.
//!
//! The table `encryption_keys` lists the keys that stored data may need. While it lists several, each process keeps
//! saying which it seals with. A worker rewrites the data once only its own key is still spoken for.

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::{Held, Sql, Value, values};

use super::{Keyring, lacking};
use crate::{Code, Engine, Error, Result, Time};

/// A key that nobody has spoken for in this long is in no running process's hands.
const QUIET_FOR: Duration = Duration::from_secs(5);
const ROWS_A_WRITE: i64 = 500;

/// Each table that has sealed columns, its key, and those columns.
const SEALED: [(&str, &str, &[&str]); 16] = [
    ("instance", "id", &["secret"]),
    ("links", "id", &["url", "options"]),
    ("changes", "position", &["old_values", "new_values"]),
    ("domains", "id", &["root_url", "not_found_url"]),
    ("users", "id", &["totp_secret"]),
    ("signing_keys", "id", &["secret"]),
    ("outbox", "id", &["body"]),
    ("webhooks", "id", &["secret", "url"]),
    ("deliveries", "id", &["body"]),
    ("list_entries", "id", &["value", "note"]),
    ("api_keys", "id", &["token"]),
    ("imports", "id", &["outcome"]),
    ("reports", "id", &["note"]),
    ("certificates", "id", &["private_key"]),
    ("acme_accounts", "id", &["credentials"]),
    ("idempotent_replies", "key_hash", &["reply"]),
];

/// The ids of the keys that stored data may need, and when each was last spoken for. It is an error if one is lacking.
pub(crate) fn keys_in_use(sql: &Sql, keyring: &Keyring) -> Result<Vec<(String, Time)>> {
    let keys = listed(sql)?;
    match keys.iter().find(|(id, _)| !keyring.has(id)) {
        Some((id, _)) => Err(Error::new(Code::InvalidRequest, lacking(id))),
        None => Ok(keys),
    }
}

fn listed(sql: &Sql) -> Result<Vec<(String, Time)>> {
    Ok(sql.all("SELECT id, seen_at FROM encryption_keys ORDER BY id", &[], |row| {
        Ok((row.get(0)?, row.get(1)?))
    })?)
}

/// Says that this process seals with its current key.
pub(crate) fn enlist(sql: &Sql, keyring: &Keyring, now: Time) -> Result<()> {
    // Nobody speaks for a key while it is the only one, so a new key gives the others time to be spoken for.
    let wake = "UPDATE encryption_keys SET seen_at = $2 WHERE NOT EXISTS (SELECT 1 FROM encryption_keys WHERE id = $1)";
    sql.execute(wake, &values![keyring.current(), now])?;
    let upsert = "INSERT INTO encryption_keys (id, seen_at) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET seen_at = $2";
    Ok(sql.execute(upsert, &values![keyring.current(), now]).map(drop)?)
}

impl Engine {
    /// The keys besides the current one that stored data may need.
    pub(crate) fn other_keys(&self, sql: &Sql) -> Result<Vec<(String, Time)>> {
        Ok(listed(sql)?.into_iter().filter(|(id, _)| id != self.config.keyring.current()).collect())
    }

    pub(crate) async fn speak_for_key(self: Arc<Self>) -> Result<()> {
        let engine = self.clone();
        if !self.is_in_touch() || self.store.lookups.read(move |sql| engine.other_keys(sql)).await?.is_empty()
        {
            return Ok(());
        }
        self.write(|engine, sql| enlist(sql, &engine.config.keyring, engine.clock().now())).await
    }

    pub(crate) async fn rotate_keys(self: Arc<Self>) -> Result<()> {
        let (others, now) = (self.read(Self::other_keys).await?, self.clock().now());
        if others.is_empty() || others.iter().any(|(_, seen_at)| now < seen_at.plus(QUIET_FOR)) {
            return Ok(());
        }
        tracing::info!("bringing stored data under the current encryption key");
        for (table, key, columns) in SEALED {
            let mut after = Some(if key == "key_hash" { Held::Blob(Vec::new()) } else { Held::Int(0) });
            while let Some(from) = after {
                after = self
                    .write(move |engine, sql| engine.reseal(sql, (table, key, columns), from.value()))
                    .await?;
            }
        }
        self.reindex_links().await?;
        while !self.store.writer.scrub(None).await? {}
        let retire = move |engine: &Self, sql: &Sql| {
            // A process that has spoken for another key meanwhile may have sealed with it.
            let is_over = engine.other_keys(sql)? == others;
            let delete = || {
                sql.execute(
                    "DELETE FROM encryption_keys WHERE id <> $1",
                    &values![engine.config.keyring.current()],
                )
            };
            Ok(is_over.then(delete).transpose()?.is_some())
        };
        if self.write(retire).await? {
            tracing::info!("the database now needs only the first of BREVI_ENCRYPTION_KEYS");
        }
        Ok(())
    }

    /// Returns the key of the last row that it looked at.
    fn reseal(
        &self,
        sql: &Sql,
        (table, key, columns): (&str, &str, &[&str]),
        after: Value<'_>,
    ) -> Result<Option<Held>> {
        let (keyring, mut last) = (&self.config.keyring, None);
        let mut stale = Vec::from_iter(columns.iter().map(|_| Vec::<(Held, String)>::new()));
        let select = format!(
            "SELECT {key}, {} FROM {table} WHERE {key} > $1 ORDER BY {key} LIMIT $2",
            columns.join(", ")
        );
        sql.for_each(&select, &[after, ROWS_A_WRITE.into()], |row| {
            for (index, stale) in stale.iter_mut().enumerate() {
                if let Some(stored) =
                    row.get::<Option<&str>>(index + 1)?.filter(|stored| !keyring.is_current(stored))
                {
                    stale.push((row.get(0)?, keyring.seal(&keyring.open(stored)?).into_owned()));
                }
            }
            row.get(0).map(|key| last = Some(key))
        })?;
        for (column, stale) in columns.iter().zip(&stale) {
            let rows = Vec::from_iter(stale.iter().map(|(key, text)| [key.value(), text.as_str().into()]));
            sql.execute_each(&format!("UPDATE {table} SET {column} = $2 WHERE {key} = $1"), &rows)?;
        }
        Ok(last)
    }
}
