//! Changing a password, and resetting one that is lost.

use std::sync::Arc;

use brevi_sql::{Sql, values};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::tickets::{Purpose, Ticket};
use super::{Confirmation, Redemption, SignedIn, sessions};
use crate::access::Actor;
use crate::accounts::{User, UserPatch, email, users};
use crate::changes::{Change, Kind};
use crate::ids::UserId;
use crate::mail::{Letter, Topic};
use crate::{Caller, Engine, Error, Origin, Permission, Result};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EmailAddress {
    email: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PasswordChange {
    /// The current one. An account with none must have signed in within ten minutes.
    password: Option<String>,
    new_password: String,
}

#[derive(Serialize, ToSchema)]
pub struct ResetLink {
    /// The link to pass on, good once and for an hour. Null if it went by mail.
    link: Option<String>,
}

impl Engine {
    /// Ends all the user's sessions, and starts a new one for the caller.
    pub async fn change_password(
        self: &Arc<Self>,
        caller: &Caller,
        change: PasswordChange,
    ) -> Result<SignedIn> {
        let user = self.confirm(caller, Confirmation { password: change.password }).await?.id;
        let (hash, caller) =
            (self.hasher.choose("new_password", &change.new_password).await?, caller.clone());
        self.write_access(move |engine, sql| {
            engine.set_password(sql, Kind::PasswordChanged, caller.actor(), user, &hash)?;
            engine.sign_in(sql, &caller.origin, user, "password")
        })
        .await
    }

    /// Answers alike, and as soon, whether or not there is such an account.
    pub async fn request_reset(
        self: &Arc<Self>,
        origin: Arc<Origin>,
        EmailAddress { email }: EmailAddress,
    ) -> Result<()> {
        let email = email::parse(&email)?;
        self.require_store()?;
        self.admit_mail(&origin, &email).await?;
        self.write_later(move |engine, sql| {
            let user = users::lookup(sql, &email)?.map(|user| User::load(sql, user)).transpose()?;
            match user.filter(|user| !user.banned) {
                None => Ok(()),
                Some(user) if engine.can_mail() => engine.mail_reset(sql, origin.stranger(), &user).map(drop),
                Some(user) => {
                    let text = format!("Someone asked to reset the password of {email}. There is no mail server, so make a reset link and pass it on.");
                    engine.notify_admins(sql, Topic::PasswordReset, &Letter::new("A user needs a reset link", text))?;
                    engine.log(sql, Change::new(Kind::ResetRequested, origin.stranger()).about(user.id))
                }
            }
        });
        Ok(())
    }

    /// An admin's reset of someone's password. It leaves their second factor on.
    pub async fn send_reset(self: &Arc<Self>, caller: &Caller, who: String) -> Result<ResetLink> {
        caller.require(Permission::Administer)?;
        self.change_once(caller, ("reset", who), |engine, sql, caller, (_, who)| {
            let link = engine.mail_reset(sql, caller.actor(), &users::find(sql, &who)?)?;
            Ok(ResetLink { link: (!engine.can_mail()).then_some(link) })
        })
        .await
    }

    /// Lifts a ban, turns TOTP off, and returns a link that sets a new password.
    pub async fn unlock(self: &Arc<Self>, caller: &Caller, who: String) -> Result<String> {
        caller.require(Permission::Administer)?;
        self.change_once(caller, ("unlock", who), |engine, sql, caller, (_, who)| {
            let open = UserPatch { banned: Some(false), totp: Some(false), ..UserPatch::default() };
            let user = engine.patch_user(sql, caller.actor(), users::find(sql, &who)?, open)?;
            engine.reset_link(sql, caller.actor(), &user)
        })
        .await
    }

    /// Sets the password and ends every session. It signs nobody in, so a second factor is still asked for.
    pub async fn reset_password(
        self: &Arc<Self>,
        origin: Arc<Origin>,
        Redemption { token, password }: Redemption,
    ) -> Result<()> {
        let held = token.clone();
        let email = self.read(move |engine, sql| engine.ticket(sql, Purpose::Reset, &held)).await?.email;
        let (hash, asker) = (self.hasher.choose("password", &password).await?, origin.clone());
        self.write_access(move |engine, sql| {
            let user = engine.redeem(sql, Purpose::Reset, &token)?.user.ok_or_else(Error::spent_link)?;
            engine.set_password(sql, Kind::PasswordReset, asker.signed_in(user), user, &hash)
        })
        .await?;
        self.forgive_attempts(&origin, &email).await;
        Ok(())
    }

    fn set_password(&self, sql: &Sql, kind: Kind, actor: Actor<'_>, user: UserId, hash: &str) -> Result<()> {
        sql.execute("UPDATE users SET password_hash = $2 WHERE id = $1", &values![user, hash])?;
        sessions::end_all(sql, user)?;
        let text = format!(
            "The password of your account at {} was changed, and its sessions were ended. Its API keys still work.\n\n\
             If that was not you, reset the password, revoke any key that you do not know, and tell an admin.",
            self.admin_url()
        );
        self.notify(sql, user, Topic::Security, &Letter::new("Your password was changed", text))?;
        self.log(sql, Change::new(kind, actor).about(user))
    }

    fn reset_link(&self, sql: &Sql, actor: Actor<'_>, user: &User) -> Result<String> {
        self.log(sql, Change::new(Kind::ResetRequested, actor).about(user.id))?;
        self.issue_link(
            sql,
            Purpose::Reset,
            &Ticket { user: Some(user.id), email: user.email.clone(), password_hash: None },
        )
    }

    fn mail_reset(&self, sql: &Sql, actor: Actor<'_>, user: &User) -> Result<String> {
        let link = self.reset_link(sql, actor, user)?;
        let text = format!(
            "Open this link within an hour to choose a new password:\n\n{link}\n\nIf you did not ask for it, ignore this mail."
        );
        self.post(sql, &user.email, &Letter::new("Reset your password", text)).map(|()| link)
    }
}
