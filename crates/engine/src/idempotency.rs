//! Idempotency keys: a request that is sent again gets its first reply and changes nothing.

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::{Sql, values};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::damaged;
use crate::{Caller, Code, Engine, Error, Result};

pub(crate) const LIFETIME: Duration = crate::clock::DAY;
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

impl Replayable for () {}

/// A key, bound to who sent it and to what they asked.
#[derive(Clone, Copy)]
pub(crate) struct Attempt {
    key_hash: [u8; 32],
    request_hash: [u8; 32],
}

impl Attempt {
    /// `None` where the caller gave no key.
    pub(crate) fn new(caller: &Caller, request: &impl Serialize) -> Result<Option<Self>> {
        caller
            .origin
            .idempotency_key
            .as_ref()
            .map(|key| {
                Ok(Self {
                    key_hash: hash(&(caller.user, caller.workspace, &key.0))?,
                    request_hash: hash(&(&key.0, request))?,
                })
            })
            .transpose()
    }
}

fn hash(value: &impl Serialize) -> Result<[u8; 32]> {
    Ok(blake3::hash(&serde_json::to_vec(value).map_err(damaged)?).into())
}

impl Engine {
    /// Runs `job` on the caller's `request` in a write, unless their idempotency key has been used for it.
    pub(crate) async fn change<R: Serialize + Send + 'static, T: Replayable + Send + 'static>(
        self: &Arc<Self>,
        caller: &Caller,
        request: R,
        job: impl FnOnce(&Self, &Sql, &Caller, R) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (attempt, caller) = (Attempt::new(caller, &request)?, caller.clone());
        self.write_access(move |engine, sql| engine.once(sql, attempt, || job(engine, sql, &caller, request)))
            .await
    }

    /// As [`change`](Self::change), where the reply holds a secret. It is not kept, so a repeat is refused.
    pub(crate) async fn change_once<R: Serialize + Send + 'static, T: Send + 'static>(
        self: &Arc<Self>,
        caller: &Caller,
        request: R,
        job: impl FnOnce(&Self, &Sql, &Caller, R) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (attempt, caller) = (Attempt::new(caller, &request)?, caller.clone());
        self.write(move |engine, sql| {
            let mut reply = None;
            engine
                .once(sql, attempt, || job(engine, sql, &caller, request).map(|made| reply = Some(made)))?;
            reply.ok_or_else(|| {
                Error::new(
                    Code::IdempotencyConflict,
                    "this request was carried out, and its reply held a secret that is shown only once",
                )
            })
        })
        .await
    }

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
            return crate::store::await_replicas(sql).map(|()| reply);
        }
        let reply = change()?;
        sql.execute(
            "INSERT INTO idempotent_replies (key_hash, request_hash, created_at, reply) VALUES ($1, $2, $3, $4)
             ON CONFLICT (key_hash) DO UPDATE SET request_hash = $2, created_at = $3, reply = $4",
            &values![&attempt.key_hash[..], self.request_mark(&attempt).as_bytes(), self.clock().now(), self.codec.encode_record(&reply)?.as_str()],
        )?;
        Ok(reply)
    }

    /// The stored reply, for work that takes several transactions and stores its own last.
    pub(crate) async fn replay<T: Replayable + Send + 'static>(
        self: &Arc<Self>,
        attempt: Option<Attempt>,
    ) -> Result<Option<T>> {
        let Some(attempt) = attempt else { return Ok(None) };
        self.read(move |engine, sql| engine.earlier_reply(sql, &attempt)).await
    }

    /// Keeps work that reaches outside from being done again for a key that has a reply. A replay outranks this refusal.
    pub(crate) async fn refuse_repeat(self: &Arc<Self>, caller: &Caller) -> Result<()> {
        self.replay::<()>(Attempt::new(caller, &"another request")?).await.map(drop)
    }

    /// Keyed, so that a backup cannot confirm a guess at what was asked.
    fn request_mark(&self, attempt: &Attempt) -> String {
        self.derive("request", &attempt.request_hash)
    }

    /// The reply that is stored for `attempt`. It is an error if its key was used for something else.
    fn earlier_reply<T: Replayable>(&self, sql: &Sql, attempt: &Attempt) -> Result<Option<T>> {
        let earlier = sql.optional(
            "SELECT request_hash, reply FROM idempotent_replies WHERE key_hash = $1 AND created_at > $2",
            &values![&attempt.key_hash[..], self.clock().now().minus(LIFETIME)],
            |row| {
                Ok((
                    row.get::<&[u8]>(0)? == self.request_mark(attempt).as_bytes(),
                    row.get::<Option<String>>(1)?,
                ))
            },
        )?;
        let conflict = match earlier {
            None => return Ok(None),
            Some((true, Some(reply))) => return Ok(Some(self.codec.decode_record(&reply)?)),
            Some((true, None)) => {
                "this request was carried out, and its reply named something that has since been erased"
            }
            Some((false, _)) => "this idempotency key was used for a different request; send a new key",
        };
        Err(Error::new(Code::IdempotencyConflict, conflict))
    }

    /// Drops the replies that hold any of these ids. Their keys stay used.
    pub(crate) async fn forget_replies_naming(
        self: &Arc<Self>,
        ids: foldhash::HashSet<String>,
    ) -> Result<()> {
        let keys = self.read(move |engine, sql| {
            let mut keys = Vec::new();
            sql.for_each(
                "SELECT key_hash, reply FROM idempotent_replies WHERE reply IS NOT NULL",
                &[],
                |row| {
                    if engine
                        .codec
                        .decode(row.get(1)?)?
                        .split('"')
                        .any(|text| text.len() == 20 && ids.contains(text))
                    {
                        keys.push(row.get::<Vec<u8>>(0)?);
                    }
                    Ok(())
                },
            )?;
            Ok(keys)
        });
        for keys in keys.await?.chunks(200).map(<[_]>::to_vec) {
            let statement = "UPDATE idempotent_replies SET reply = NULL WHERE key_hash = $1";
            self.write(move |_, sql| {
                Ok(sql.execute_each(statement, &Vec::from_iter(keys.iter().map(|key| values![&key[..]])))?)
            })
            .await?;
        }
        Ok(())
    }
}
