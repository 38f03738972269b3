//! Decides whose account an OpenID Connect identity opens.

use std::sync::Arc;

use brevi_sql::{Sql, values};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use super::provider::Identity;
use super::tickets::{Purpose, Ticket};
use super::{Confirmation, SignedIn};
use crate::accounts::User;
use crate::accounts::users::{self, NewUser};
use crate::admin::InstanceSettings;
use crate::changes::{Change, Kind};
use crate::ids::UserId;
use crate::{Caller, Code, Engine, Error, Origin, Result, Role, plans, secrets};

#[derive(Serialize, ToSchema)]
pub struct OidcStart {
    /// Where to send the browser.
    pub url: String,
    /// For a cookie, which ties the provider's answer to this browser.
    #[serde(skip)]
    pub secret: String,
}

pub enum OidcOutcome {
    SignedIn(Box<SignedIn>),
    /// The link to the page that asks for the second factor.
    Challenged(String),
}

impl Engine {
    pub async fn start_oidc(&self) -> Result<OidcStart> {
        let secret = secrets::generate();
        Ok(OidcStart { url: self.authorization_url(&secret).await?, secret })
    }

    /// Starts a sign-in that ties its identity to the caller's account, whatever address it has.
    pub async fn link_oidc(
        self: &Arc<Self>,
        caller: &Caller,
        confirmation: Confirmation,
    ) -> Result<OidcStart> {
        let User { id, email, .. } = self.confirm(caller, confirmation).await?;
        self.oidc()?;
        let ticket = Ticket { user: Some(id), email, password_hash: None };
        let secret = self.write(move |engine, sql| engine.issue(sql, Purpose::Identity, &ticket)).await?;
        Ok(OidcStart { url: self.authorization_url(&secret).await?, secret })
    }

    /// `code` is `None` where the provider turned the user away.
    pub async fn finish_oidc(
        self: &Arc<Self>,
        origin: Arc<Origin>,
        secret: String,
        state: &str,
        code: Option<String>,
    ) -> Result<OidcOutcome> {
        self.oidc()?;
        if secret.is_empty() || !secrets::are_equal(state, &self.flow(&secret)[0]) {
            return Err(Error::new(
                Code::Unauthorized,
                "this sign-in was not started in this browser, or took too long; start again",
            ));
        }
        let code = code.ok_or_else(|| Error::new(Code::Unauthorized, "the provider did not sign you in"))?;
        let identity = self.identify(&secret, code).await?;
        self.write(move |engine, sql| {
            let user = match engine.account_of(sql, &origin, &identity, &secret)? {
                Ok(user) => User::load(sql, user)?,
                Err(why) => {
                    return engine
                        .refuse(sql, origin.stranger(), None, "identity")
                        .map(|_| Err(Error::new(Code::Forbidden, why)));
                }
            };
            Ok(Ok(if user.totp {
                let ticket = Ticket { user: Some(user.id), email: user.email, password_hash: None };
                OidcOutcome::Challenged(engine.issue_link(sql, Purpose::Challenge, &ticket)?)
            } else {
                OidcOutcome::SignedIn(Box::new(engine.sign_in(sql, &origin, user.id, "oidc")?))
            }))
        })
        .await?
    }

    /// The inner error says why there is none.
    fn account_of(
        &self,
        sql: &Sql,
        origin: &Origin,
        identity: &Identity,
        secret: &str,
    ) -> Result<Result<UserId, &'static str>> {
        let name = values![identity.issuer.as_str(), identity.subject.as_str()];
        let known = sql.value("SELECT user_id FROM identities WHERE issuer = $1 AND subject = $2", &name)?;
        let linking = match self.redeem(sql, Purpose::Identity, secret) {
            Err(error) if error.code == Code::InvalidToken => None,
            ticket => ticket?.user,
        };
        let user = match (known, linking, &identity.email) {
            (Some(known), Some(linking), _) if known != linking => {
                return Ok(Err("this identity belongs to another account"));
            }
            (Some(known), ..) => return Ok(Ok(known)),
            (None, Some(linking), _) => linking,
            (None, None, Err(failure)) => return Err(failure.clone()),
            (None, None, Ok(None)) => {
                return Ok(Err(
                    "the provider has not verified your e-mail address; log in another way, and link the provider to your account",
                ));
            }
            (None, None, Ok(Some(email))) => match self.account_at(sql, origin, email)? {
                Some(user) => user,
                None => return Ok(Err("sign-up is closed; ask an admin for an invitation")),
            },
        };
        sql.insert("identities (issuer, subject, user_id)", &[[name[0], name[1], user.into()]])?;
        let linked = json!({"issuer": identity.issuer, "subject": identity.subject});
        self.log(
            sql,
            Change::new(Kind::IdentityLinked, origin.signed_in(user)).about(user).values((), linked),
        )?;
        Ok(Ok(user))
    }

    /// The account of a verified address. One is made if the address is invited, or sign-up is open to it.
    fn account_at(&self, sql: &Sql, origin: &Origin, email: &str) -> Result<Option<UserId>> {
        if let Some(user) = users::lookup(sql, email)? {
            return Ok(Some(user));
        }
        if let Some(user) = self.admit_invited(sql, origin, email)? {
            return Ok(Some(user));
        }
        let is_listed = |(_, host): (_, &str)| {
            self.config
                .oidc
                .iter()
                .flat_map(|oidc| &oidc.domains)
                .any(|domain| domain.eq_ignore_ascii_case(host))
        };
        let plan = match email.rsplit_once('@').is_some_and(is_listed) {
            true => plans::UNLIMITED,
            false if InstanceSettings::read(sql)?.signup => plans::FREE,
            false => return Ok(None),
        };
        self.create_user(
            sql,
            origin.stranger(),
            NewUser { email, role: Role::User, plan, password_hash: None },
        )
        .map(Some)
    }
}
