//! Deletes what is only kept for a while.

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::values;

use crate::clock::DAY;
use crate::{Engine, Result, idempotency};

const NINETY_DAYS: Duration = DAY.saturating_mul(90);

/// A table, its key, a time in each row, and how long after it the row goes.
const KEPT: [(&str, &str, &str, Duration); 9] = [
    ("idempotent_replies", "key_hash", "created_at", idempotency::LIFETIME),
    ("sessions", "id", "expires_at", Duration::ZERO),
    ("tickets", "hash", "expires_at", Duration::ZERO),
    ("spent_captchas", "hash", "expires_at", DAY),
    ("invitations", "id", "expires_at", Duration::ZERO),
    ("clients", "id", "seen_at", NINETY_DAYS),
    ("deliveries", "id", "created_at", DAY.saturating_mul(30)),
    ("imports", "id", "seen_at", DAY),
    ("notices", "id", "created_at", NINETY_DAYS),
];

impl Engine {
    /// It deletes a slice at a time, so that other writes get their turn.
    pub(crate) async fn forget_old_rows(self: Arc<Self>) -> Result<()> {
        for (table, key, time, lifetime) in KEPT {
            let cutoff = self.clock().now().minus(lifetime);
            let slice = move |_: &Self, sql: &brevi_sql::Sql| {
                let statement = format!(
                    "DELETE FROM {table} WHERE {key} IN (SELECT {key} FROM {table} WHERE {time} <= $1 LIMIT 200)"
                );
                Ok(sql.execute(&statement, &values![cutoff])?)
            };
            while self.write(slice).await? > 0 {}
        }
        Ok(())
    }
}
