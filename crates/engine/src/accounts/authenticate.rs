//! Turns an API key into a caller.

use std::time::{Duration, Instant};

use brevi_sql::{Sql, values};
use quick_cache::sync::Cache;

use super::keys;
use crate::error::damaged;
use crate::{Caller, Code, Engine, Error, Result};

/// How long a checked key is trusted: short enough for any change to it to hold within a second.
const TRUST_FOR: Duration = Duration::from_millis(500);

/// Keys that were valid a moment ago, by hash.
pub(crate) struct KeyCache(Cache<[u8; 32], (Caller, Instant)>);

impl Default for KeyCache {
    fn default() -> Self {
        Self(Cache::new(4096))
    }
}

impl Engine {
    pub async fn authenticate(&self, key: &str) -> Result<Caller> {
        self.require_store()?;
        let hash = keys::hash(key);
        let now = Instant::now();
        if let Some((caller, _)) = self.keys.0.get(&hash).filter(|(_, checked)| now - *checked < TRUST_FOR) {
            return Ok(caller);
        }
        let caller = self.promptly(self.store.lookups.read(move |sql| holder(sql, &hash))).await?;
        let caller = caller.ok_or_else(|| {
            Error::new(Code::Unauthorized, "this API key is not valid; make one with `brevi key create`")
        })?;
        self.keys.0.insert(hash, (caller, now));
        Ok(caller)
    }
}

fn holder(sql: &Sql, hash: &[u8]) -> Result<Option<Caller>> {
    Ok(sql.optional(
        "SELECT u.id, u.role, k.workspace_id FROM api_keys k JOIN users u ON u.id = k.user_id WHERE k.hash = $1",
        &values![hash],
        |row| Ok(Caller { user: row.get(0)?, role: row.get::<&str>(1)?.parse().map_err(damaged)?, workspace: row.get(2)? }),
    )?)
}
