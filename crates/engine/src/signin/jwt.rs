//! Short-lived JWTs. Each names its session, so it ends when that does.

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::{Sql, values};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use serde::{Deserialize, Serialize};

use crate::access::{Actor, Permissions};
use crate::changes::{Change, Kind};
use crate::clock::DAY;
use crate::error::damaged;
use crate::ids::{self, SessionId, UserId};
use crate::{Caller, Code, Engine, Error, Permission, Result, Time};

pub(super) const JWT_LIFETIME: Duration = Duration::from_secs(15 * 60);
const AUDIENCE: &str = "brevi-api";
const ROTATE_AFTER_DAYS: u32 = 30;

#[derive(Serialize, Deserialize)]
struct Claims {
    iss: String,
    aud: String,
    sub: UserId,
    sid: SessionId,
    iat: u32,
    exp: u32,
    /// Those in the user's home workspace, for clients to read. The server goes by the current ones.
    permissions: Permissions,
}

impl Engine {
    pub(super) fn sign_jwt(
        &self,
        sql: &Sql,
        user: UserId,
        session: SessionId,
        permissions: Permissions,
    ) -> Result<String> {
        let now = self.clock().now();
        let newest = "SELECT id, secret FROM signing_keys WHERE retired_at IS NULL AND id > $1";
        let key = sql.optional(newest, &values![now.minus(DAY * ROTATE_AFTER_DAYS)], |row| {
            Ok((row.get::<i64>(0)?, row.get::<String>(1)?))
        })?;
        let (id, secret) = key.map_or_else(|| self.new_signing_key(sql, Actor::default()), Ok)?;
        let (iss, aud) = (self.base_url().to_string(), AUDIENCE.into());
        let claims = Claims {
            iss,
            aud,
            sub: user,
            sid: session,
            iat: now.second(),
            exp: now.plus(JWT_LIFETIME).second(),
            permissions,
        };
        let header = Header { kid: Some(id.to_string()), ..Header::new(Algorithm::HS256) };
        let key = EncodingKey::from_secret(self.codec.decode(&secret)?.as_bytes());
        Ok(key.and_then(|key| jsonwebtoken::encode(&header, &claims, &key)).map_err(damaged)?)
    }

    /// The token's session and its end. No other issuer has the key, and nodes may differ in their base URL,
    /// so `iss` is not compared.
    pub(crate) fn verify_jwt(&self, sql: &Sql, token: &str) -> Result<(SessionId, Time)> {
        let invalid = || Error::new(Code::Unauthorized, "this JWT is not valid; log in again");
        let id: i64 = jsonwebtoken::decode_header(token)
            .ok()
            .and_then(|header| header.kid?.parse().ok())
            .ok_or_else(invalid)?;
        let secret = sql.value::<String>(
            "SELECT secret FROM signing_keys WHERE id = $1 AND (retired_at IS NULL OR retired_at > $2)",
            &values![id, self.clock().now().minus(JWT_LIFETIME)],
        )?;
        let mut checks = Validation::new(Algorithm::HS256);
        checks.set_audience(&[AUDIENCE]);
        // The engine's own clock decides that.
        checks.validate_exp = false;
        let key = DecodingKey::from_secret(self.codec.decode(&secret.ok_or_else(invalid)?)?.as_bytes());
        let Claims { sid, exp, .. } =
            key.and_then(|key| jsonwebtoken::decode(token, &key, &checks)).map_err(|_| invalid())?.claims;
        Ok((sid, Time::from_second(exp)))
    }

    /// Signs with a new key from now on. The old one is honoured until its last token has run out.
    pub async fn rotate_signing_key(self: &Arc<Self>, caller: &Caller) -> Result<()> {
        caller.require(Permission::Administer)?;
        self.change(caller, "rotate", |engine, sql, caller, _| {
            engine.new_signing_key(sql, caller.actor()).map(drop)
        })
        .await
    }

    fn new_signing_key(&self, sql: &Sql, actor: Actor<'_>) -> Result<(i64, String)> {
        let now = self.clock().now();
        let (id, secret) = (
            ids::next(sql, "signing_keys", now)?,
            self.codec.encode(&crate::secrets::generate()).into_owned(),
        );
        sql.execute("DELETE FROM signing_keys WHERE retired_at <= $1", &values![now.minus(JWT_LIFETIME)])?;
        sql.execute("UPDATE signing_keys SET retired_at = $1 WHERE retired_at IS NULL", &values![now])?;
        sql.insert("signing_keys (id, secret)", &[values![id, secret.as_str()]])?;
        self.log(sql, Change::new(Kind::SigningKeyRotated, actor))?;
        Ok((id, secret))
    }
}
