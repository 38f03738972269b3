//! New accounts that nobody invited: the first admin, and public sign-ups.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::tickets::{Purpose, Ticket};
use super::{Redemption, SignedIn};
use crate::access::Actor;
use crate::accounts::email;
use crate::accounts::users::{self, NewUser};
use crate::admin::InstanceSettings;
use crate::changes::{Change, Kind};
use crate::mail::Letter;
use crate::{Code, Engine, Error, Origin, Result, Role, plans};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAccount {
    email: String,
    /// At least 10 characters.
    password: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    /// What follows `#token=` in the link that the server printed.
    token: String,
    email: String,
    /// At least 10 characters.
    password: String,
}

/// What a login page needs to know.
#[derive(Serialize, ToSchema)]
pub struct WaysIn {
    /// Whether the instance still has no admin.
    needs_setup: bool,
    signup: bool,
    oidc: bool,
    /// Whether reset links come by mail. If not, an admin passes them on.
    mail: bool,
}

impl Engine {
    pub async fn ways_in(self: &Arc<Self>) -> Result<WaysIn> {
        self.read(|engine, sql| {
            let (mail, oidc) = (engine.can_mail(), engine.config.oidc.is_some());
            Ok(WaysIn {
                needs_setup: !users::has_admin(sql, None)?,
                signup: mail && InstanceSettings::read(sql)?.signup,
                oidc,
                mail,
            })
        })
        .await
    }

    /// A new link that makes the first admin, unless there is one.
    pub async fn setup_link(self: &Arc<Self>) -> Result<Option<String>> {
        if !self.ways_in().await?.needs_setup {
            return Ok(None);
        }
        self.write(|engine, sql| {
            engine.log(sql, Change::new(Kind::SetupLinkMade, Actor::default()))?;
            engine.issue_link(sql, Purpose::Setup, &Ticket::default()).map(Some)
        })
        .await
    }

    pub async fn set_up(
        self: &Arc<Self>,
        origin: Arc<Origin>,
        Setup { token, email, password }: Setup,
    ) -> Result<SignedIn> {
        let held = token.clone();
        self.read(move |engine, sql| engine.ticket(sql, Purpose::Setup, &held)).await?;
        let (email, hash) = (email::parse(&email)?, self.hasher.choose("password", &password).await?);
        self.write(move |engine, sql| {
            engine.redeem(sql, Purpose::Setup, &token)?;
            if users::has_admin(sql, None)? {
                return Err(Error::spent_link());
            }
            let new = NewUser {
                email: &email,
                role: Role::Admin,
                plan: plans::UNLIMITED,
                password_hash: Some(&hash),
            };
            engine.sign_in(sql, &origin, engine.create_user(sql, origin.stranger(), new)?, "setup")
        })
        .await
    }

    /// Mails a link that makes the account. It answers alike for an address that has one.
    pub async fn sign_up(
        self: &Arc<Self>,
        origin: Arc<Origin>,
        NewAccount { email, password }: NewAccount,
    ) -> Result<()> {
        self.require_signup().await?;
        let email = email::parse(&email)?;
        super::passwords::check("password", &password)?;
        self.admit_mail(&origin, &email).await?;
        let password_hash = Some(self.hasher.hash(&password).await?);
        self.write(move |engine, sql| {
            let letter = if users::lookup(sql, &email)?.is_some() {
                let text = format!(
                    "Someone tried to sign up at {} with this address, which has an account already. Nothing has changed.\n\n\
                     If that was you, log in, or reset your password.",
                    engine.admin_url()
                );
                Letter::new("You already have an account", text)
            } else {
                let link = engine.issue_link(sql, Purpose::Signup, &Ticket { user: None, email: email.clone(), password_hash })?;
                let text = format!("Open this link within a day to finish signing up:\n\n{link}\n\nIf that was not you, ignore this mail.");
                Letter::new("Confirm your address", text)
            };
            engine.post(sql, &email, &letter)
        })
        .await
    }

    /// Takes the sign-up's password again, so that nobody confirms an account whose password a stranger chose.
    pub async fn confirm_signup(
        self: &Arc<Self>,
        origin: Arc<Origin>,
        Redemption { token, password }: Redemption,
    ) -> Result<SignedIn> {
        self.require_signup().await?;
        let held = token.clone();
        let Ticket { email, password_hash, .. } =
            self.read(move |engine, sql| engine.ticket(sql, Purpose::Signup, &held)).await?;
        let check = async {
            let wrong = || {
                Error::new(Code::WrongCredentials, "this is not the password that you signed up with")
                    .in_field("password")
            };
            self.hasher.verify(&password, password_hash).await?.then_some(()).ok_or_else(wrong)
        };
        self.attempt(&origin, &email, check).await?;
        self.write(move |engine, sql| {
            let ticket = engine.redeem(sql, Purpose::Signup, &token)?;
            let new = NewUser {
                email: &email,
                role: Role::User,
                plan: plans::FREE,
                password_hash: ticket.password_hash.as_deref(),
            };
            engine.sign_in(sql, &origin, engine.create_user(sql, origin.stranger(), new)?, "signup")
        })
        .await
    }

    async fn require_signup(self: &Arc<Self>) -> Result<()> {
        let closed = || Error::new(Code::Forbidden, "sign-up is closed; ask an admin for an invitation");
        self.ways_in().await?.signup.then_some(()).ok_or_else(closed)
    }
}
