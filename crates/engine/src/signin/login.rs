//! Logging in with a password, and proving oneself again before a sensitive change.

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::{Sql, values};
use serde::Deserialize;
use utoipa::ToSchema;

use super::SignedIn;
use super::tickets::Purpose;
use crate::accounts::{User, email, users};
use crate::ids::UserId;
use crate::{Caller, Code, Engine, Error, Origin, Result, Time};

/// Someone with no password proves themselves by having signed in this recently.
const FRESH_FOR: Duration = Duration::from_secs(600);

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Login {
    email: String,
    password: String,
    /// With TOTP on, the app's code or a recovery code.
    code: Option<String>,
}

/// The second step of a sign-in through OpenID Connect, for a user with TOTP on.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Challenge {
    token: String,
    code: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Confirmation {
    /// The current password. An account with none must have signed in within ten minutes.
    pub(crate) password: Option<String>,
}

fn password_hash(sql: &Sql, user: Option<UserId>) -> Result<Option<String>> {
    Ok(sql.value("SELECT password_hash FROM users WHERE id = $1", &values![user])?)
}

impl Engine {
    pub async fn log_in(
        self: &Arc<Self>,
        origin: Arc<Origin>,
        Login { email, password, code }: Login,
    ) -> Result<SignedIn> {
        let email = email::parse(&email)?;
        let attempt = async {
            let (origin, address) = (origin.clone(), email.clone());
            let (user, hash) = self
                .read(move |_, sql| {
                    users::lookup(sql, &address).and_then(|user| Ok((user, password_hash(sql, user)?)))
                })
                .await?;
            let is_right = self.hasher.verify(&password, hash.clone()).await?;
            self.write(move |engine, sql| {
                // The password may have changed while it was being checked.
                let is_right = is_right && password_hash(sql, user)? == hash;
                match user.filter(|_| is_right) {
                    Some(user) => engine.pass_second_factor(sql, &origin, user, code.as_deref(), "password"),
                    None => {
                        engine.refuse(sql, origin.stranger(), user, "e-mail address or password").map(Err)
                    }
                }
            })
            .await?
        };
        self.attempt(&origin, &email, attempt).await
    }

    pub async fn answer_challenge(
        self: &Arc<Self>,
        origin: Arc<Origin>,
        Challenge { token, code }: Challenge,
    ) -> Result<SignedIn> {
        let (asker, held) = (origin.clone(), token.clone());
        let ticket = self.read(move |engine, sql| engine.ticket(sql, Purpose::Challenge, &held)).await?;
        let answer = async {
            self.write(move |engine, sql| {
                let user =
                    engine.ticket(sql, Purpose::Challenge, &token)?.user.ok_or_else(Error::spent_link)?;
                let outcome = engine.pass_second_factor(sql, &asker, user, Some(&code), "oidc")?;
                if outcome.is_ok() {
                    engine.redeem(sql, Purpose::Challenge, &token)?;
                }
                Ok(outcome)
            })
            .await?
        };
        self.attempt(&origin, &ticket.email, answer).await
    }

    /// The inner error is a refusal whose log entry has to be kept.
    fn pass_second_factor(
        &self,
        sql: &Sql,
        origin: &Origin,
        user: UserId,
        code: Option<&str>,
        method: &str,
    ) -> Result<Result<SignedIn>> {
        if User::load(sql, user)?.totp {
            let code = code.filter(|code| !code.trim().is_empty()).ok_or_else(|| {
                Error::new(
                    Code::CodeRequired,
                    "this account needs the code from its authenticator app, or a recovery code",
                )
                .in_field("code")
            })?;
            if !self.spend_code(sql, origin, user, code)? {
                return Ok(Err(self.refuse(sql, origin.stranger(), Some(user), "code")?.in_field("code")));
            }
        }
        self.sign_in(sql, origin, user, method).map(Ok)
    }

    /// Checks that the person at a session is its user, so that a stolen session cannot take the account.
    pub(crate) async fn confirm(
        self: &Arc<Self>,
        caller: &Caller,
        Confirmation { password }: Confirmation,
    ) -> Result<User> {
        let (id, session) = caller.session()?;
        let (user, hash) =
            self.read(move |_, sql| Ok((User::load(sql, id)?, password_hash(sql, Some(id))?))).await?;
        if hash.is_none() {
            let is_fresh = self.clock().now() < Time(session.0).plus(FRESH_FOR);
            return if is_fresh {
                Ok(user)
            } else {
                Err(Error::new(Code::Forbidden, "sign in again, and then do this within ten minutes"))
            };
        }
        let password = password.ok_or_else(|| Error::invalid("password", "give the current password"))?;
        let attempt = async {
            if self.hasher.verify(&password, hash).await? {
                return Ok(());
            }
            let caller = caller.clone();
            Err(self
                .write(move |engine, sql| engine.refuse(sql, caller.actor(), Some(id), "password"))
                .await?)
        };
        // The session itself is good, and a 401 would say otherwise.
        self.attempt(&caller.origin, &user.email, attempt).await.map_err(|error| match error.code {
            Code::WrongCredentials => Error { code: Code::Forbidden, ..error.in_field("password") },
            _ => error,
        })?;
        Ok(user)
    }
}
