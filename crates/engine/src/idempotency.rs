//! Idempotency keys: a request that is sent again gets its first reply and changes nothing.

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::{Sql, values};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::damaged;
use crate::{Caller, Code, Engine, Error, Result};

const LIFETIME: Duration = Duration::from_secs(24 * 3600);
const MAX_KEY_LENGTH: usize = 255;

/// A caller's name for one attempt at a change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IdempotencyKey(String);

impl IdempotencyKey {
    pub fn parse(key: &[u8]) -> Result<Self> {
        match str::from_utf8(key) {
            Ok(key) if (1..=MAX_KEY_LENGTH).contains(&key.len()) && !key.contains(char::is_control) => {
                Ok(Self(key.to_owned()))
            }
            _ => Err(Error::invalid(
                "Idempotency-Key",
                format!("an idempotency key is text of 1 to {MAX_KEY_LENGTH} bytes"),
            )),
        }
    }
}

/// A reply that may be kept for replay. Never implement this for one that holds a secret.
pub(crate) trait Replayable: Serialize + DeserializeOwned {}

/// A key, bound to who sent it and to what they asked.
#[derive(Clone, Copy)]
pub(crate) struct Attempt {
    key_hash: [u8; 32],
    request_hash: [u8; 32],
}

impl Attempt {
    /// `None` where the caller gave no key.
    pub(crate) fn new(
        caller: &Caller,
        key: Option<&IdempotencyKey>,
        request: &impl Serialize,
    ) -> Result<Option<Self>> {
        key.map(|key| {
            Ok(Self {
                key_hash: hash(&(caller.user, caller.workspace, &key.0))?,
                request_hash: hash(request)?,
            })
        })
        .transpose()
    }
}

fn hash(value: &impl Serialize) -> Result<[u8; 32]> {
    Ok(blake3::hash(&serde_json::to_vec(value).map_err(damaged)?).into())
}

impl Engine {
    /// Makes `change` and stores its reply in the same transaction, or replays the stored reply.
    /// A refusal stores nothing, so its key stays free.
    pub(crate) fn once<T: Replayable>(
        &self,
        sql: &Sql,
        attempt: Option<Attempt>,
        change: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let Some(attempt) = attempt else { return change() };
        if let Some(reply) = self.earlier_reply(sql, &attempt)? {
            return Ok(reply);
        }
        let reply = change()?;
        sql.execute(
            "INSERT INTO idempotent_replies (key_hash, request_hash, created_at, reply) VALUES ($1, $2, $3, $4)
             ON CONFLICT (key_hash) DO UPDATE SET request_hash = $2, created_at = $3, reply = $4",
            &values![&attempt.key_hash[..], &attempt.request_hash[..], self.clock().now(), self.codec.encode_record(&reply)?.as_str()],
        )?;
        Ok(reply)
    }

    /// The reply that is stored for `attempt`. It is an error if its key was used for something else.
    pub(crate) fn earlier_reply<T: Replayable>(&self, sql: &Sql, attempt: &Attempt) -> Result<Option<T>> {
        let earlier = sql.optional(
            "SELECT request_hash, reply FROM idempotent_replies WHERE key_hash = $1 AND created_at > $2",
            &values![&attempt.key_hash[..], self.clock().now().minus(LIFETIME)],
            |row| {
                (row.get::<&[u8]>(0)? == attempt.request_hash)
                    .then(|| self.codec.decode_record(row.get(1)?))
                    .transpose()
            },
        )?;
        let conflict = || {
            Error::new(
                Code::IdempotencyConflict,
                "this idempotency key was used for a different request; send a new key",
            )
        };
        earlier.map(|reply| reply.ok_or_else(conflict)).transpose()
    }

    /// Deletes expired replies, a slice at a time so that other writes get their turn.
    pub(crate) async fn forget_old_replies(self: Arc<Self>) -> Result<()> {
        let cutoff = self.clock().now().minus(LIFETIME);
        let slice = move |_: &Self, sql: &Sql| {
            Ok(sql.execute(
                "DELETE FROM idempotent_replies WHERE key_hash IN
                 (SELECT key_hash FROM idempotent_replies WHERE created_at <= $1 LIMIT 200)",
                &values![cutoff],
            )?)
        };
        while self.write(slice).await? > 0 {}
        Ok(())
    }
}
