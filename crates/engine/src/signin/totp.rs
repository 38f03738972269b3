//! The second factor: codes from an authenticator app (RFC 6238), and recovery codes.

use std::sync::Arc;

use brevi_sql::{Sql, values};
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};
use totp_rs::{Builder, Secret};
use utoipa::ToSchema;

use super::Confirmation;
use crate::access::Actor;
use crate::accounts::User;
use crate::changes::{Change, Kind};
use crate::error::damaged;
use crate::ids::UserId;
use crate::limits::{Class, Rate};
use crate::mail::{Letter, Topic};
use crate::{Caller, Code, Engine, Error, Origin, Result, secrets};

const RECOVERY_CODES: usize = 10;
/// Three codes in a million are right at any time, so these are held tighter than passwords.
const WRONG_CODES: Rate = Rate::new(10, 6 * 3600);

#[derive(Serialize, ToSchema)]
pub struct TotpSecret {
    /// In base32, for typing in.
    secret: String,
    /// An `otpauth://` URL, for a QR code.
    url: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TotpCode {
    code: String,
}

#[derive(Serialize, ToSchema)]
pub struct RecoveryCodes {
    /// Each works once in place of the app's code. They are shown only now.
    recovery_codes: Vec<String>,
}

/// As people type a code: with spaces or dashes, in either case.
fn tidy(code: &str) -> String {
    code.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

impl Engine {
    /// Makes a secret, which counts once [`enable_totp`](Self::enable_totp) has seen a code from it.
    pub async fn begin_totp(
        self: &Arc<Self>,
        caller: &Caller,
        confirmation: Confirmation,
    ) -> Result<TotpSecret> {
        let user = self.confirm(caller, confirmation).await?;
        // A colon divides the two names in the URL.
        let [issuer, account] = [self.base_url().host(), &user.email].map(|name| name.replace(':', "-"));
        let totp = Builder::new()
            .with_secret(Secret::new_stack(rand::random()))
            .with_issuer(Some(issuer))
            .with_account_name(account);
        let totp = totp.build().map_err(damaged)?;
        let made = TotpSecret { secret: totp.secret().to_base32(), url: totp.to_url().map_err(damaged)? };
        self.write(move |engine, sql| {
            let statement = "UPDATE users SET totp_secret = $2 WHERE id = $1 AND totp_step IS NULL";
            match sql.execute(statement, &values![user.id, &*engine.codec.encode(&made.secret)])? {
                0 => Err(Error::new(Code::Conflict, "TOTP is on already; turn it off first")),
                _ => Ok(made),
            }
        })
        .await
    }

    /// Turns TOTP on, and ends the user's other sessions.
    pub async fn enable_totp(
        self: &Arc<Self>,
        caller: &Caller,
        TotpCode { code }: TotpCode,
    ) -> Result<RecoveryCodes> {
        let ((user, session), caller) = (caller.session()?, caller.clone());
        self.write_access(move |engine, sql| {
            if User::load(sql, user)?.totp {
                return Err(Error::new(Code::Conflict, "TOTP is on already"));
            }
            if !engine.spend_app_code(sql, user, &tidy(&code))? {
                return Err(Error::invalid(
                    "code",
                    "the code is wrong; start with a new secret, and check that the app has that and the right time",
                ));
            }
            sql.execute("DELETE FROM sessions WHERE user_id = $1 AND id <> $2", &values![user, session])?;
            engine.log(sql, Change::new(Kind::TotpEnabled, caller.actor()).about(user))?;
            replace_recovery_codes(sql, user)
        })
        .await
    }

    pub async fn disable_totp(self: &Arc<Self>, caller: &Caller, confirmation: Confirmation) -> Result<()> {
        let (user, caller) = (self.confirm(caller, confirmation).await?.id, caller.clone());
        self.write(move |engine, sql| engine.remove_totp(sql, caller.actor(), user)).await
    }

    pub async fn renew_recovery_codes(
        self: &Arc<Self>,
        caller: &Caller,
        confirmation: Confirmation,
    ) -> Result<RecoveryCodes> {
        let (user, caller) = (self.confirm(caller, confirmation).await?, caller.clone());
        if !user.totp {
            return Err(Error::new(Code::Conflict, "TOTP is off, so there is nothing to recover from"));
        }
        self.write(move |engine, sql| {
            engine.log(sql, Change::new(Kind::RecoveryCodesMade, caller.actor()).about(user.id))?;
            replace_recovery_codes(sql, user.id)
        })
        .await
    }

    pub(crate) fn remove_totp(&self, sql: &Sql, actor: Actor<'_>, user: UserId) -> Result<()> {
        let was_on = User::load(sql, user)?.totp;
        sql.execute("UPDATE users SET totp_secret = NULL, totp_step = NULL WHERE id = $1", &values![user])?;
        sql.execute("DELETE FROM recovery_codes WHERE user_id = $1", &values![user])?;
        if was_on {
            let text = format!(
                "Your account at {} no longer needs a code to log in.\n\nIf you did not ask for that, tell an admin.",
                self.admin_url()
            );
            self.notify(sql, user, Topic::Security, &Letter::new("Two-step sign-in is off", text))?;
            self.log(sql, Change::new(Kind::TotpDisabled, actor).about(user))?;
        }
        Ok(())
    }

    /// Whether `code` is right, as the app's or a recovery code. It is then used up.
    pub(super) fn spend_code(&self, sql: &Sql, origin: &Origin, user: UserId, code: &str) -> Result<bool> {
        let code = tidy(code);
        if sql.execute(
            "DELETE FROM recovery_codes WHERE user_id = $1 AND hash = $2",
            &values![user, &secrets::hash(&code)[..]],
        )? == 1
        {
            return self
                .log(sql, Change::new(Kind::RecoveryCodeUsed, origin.signed_in(user)).about(user))
                .map(|()| true);
        }
        self.in_write(self.take(Class::Attempts, user, WRONG_CODES))?;
        let is_right = self.spend_app_code(sql, user, &code)?;
        self.in_write(self.put_back(Class::Attempts, user, WRONG_CODES, is_right.into()));
        Ok(is_right)
    }

    /// `totp_step` is that of the last code that was taken, and only a later one is taken again.
    fn spend_app_code(&self, sql: &Sql, user: UserId, code: &str) -> Result<bool> {
        let Some(secret) =
            sql.value::<String>("SELECT totp_secret FROM users WHERE id = $1", &values![user])?
        else {
            return Ok(false);
        };
        let secret = Secret::try_from_base32(self.codec.decode(&secret)?).map_err(damaged)?;
        let totp = Builder::new().with_secret(secret).build().map_err(damaged)?;
        let Some(step) = totp.check(code, self.clock().now().second().into()) else { return Ok(false) };
        Ok(sql.execute(
            "UPDATE users SET totp_step = $2 WHERE id = $1 AND (totp_step IS NULL OR totp_step < $2)",
            &values![user, step as i64],
        )? == 1)
    }
}

/// A code has 80 random bits, in letters and digits that are hard to mistake for each other.
fn replace_recovery_codes(sql: &Sql, user: UserId) -> Result<RecoveryCodes> {
    let group = |_| {
        String::from_iter(
            (0..4)
                .filter_map(|_| b"0123456789abcdefghjkmnpqrstvwxyz".choose(&mut rand::rng()))
                .map(|&byte| char::from(byte)),
        )
    };
    let recovery_codes = Vec::from_iter((0..RECOVERY_CODES).map(|_| [(); 4].map(group).join("-")));
    let hashes = Vec::from_iter(recovery_codes.iter().map(|code| secrets::hash(&tidy(code))));
    sql.execute("DELETE FROM recovery_codes WHERE user_id = $1", &values![user])?;
    sql.insert(
        "recovery_codes (user_id, hash)",
        &Vec::from_iter(hashes.iter().map(|hash| values![user, &hash[..]])),
    )?;
    Ok(RecoveryCodes { recovery_codes })
}
