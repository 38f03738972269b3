//! Links made by people with no account. They share one workspace and one plan, and each has a secret that manages it.

mod captcha;
mod switch;

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::captcha::{Captcha, CaptchaConfig, Turnstile};
pub use self::switch::AnonymousSettings;
use crate::destinations::Destination;
use crate::ids::{LinkId, WorkspaceId};
use crate::limits::Class;
use crate::{
    Caller, Code, Engine, Error, Link, LinkPatch, NewLink, Origin, Precondition, Result, Status, secrets,
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAnonymousLink {
    url: String,
    /// A solved proof of work, or Turnstile's token. Each is good once.
    captcha: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AnonymousPatch {
    url: String,
}

#[derive(Serialize, ToSchema)]
pub struct AnonymousLink {
    short_url: String,
    url: String,
    status: Status,
    clicks: u64,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    expires_at: Option<Timestamp>,
    /// Whoever has it can read, change and delete the link.
    token: String,
    /// The page that does so.
    manage_url: String,
}

impl Engine {
    pub async fn create_anonymous_link(
        self: &Arc<Self>,
        origin: &Origin,
        new: NewAnonymousLink,
    ) -> Result<AnonymousLink> {
        self.require_anonymous().await?;
        let caller = self.admit_anonymous(origin).await?;
        // A slip in the URL should not cost the solution.
        Destination::parse(&new.url, self)?;
        self.spend_captcha(origin, new.captcha).await?;
        self.charge_destination(origin).await?;
        let created = self
            .create_link(&caller, NewLink { url: new.url, reuse: Some(false), ..NewLink::default() })
            .await?;
        Ok(self.show_anonymous(created.link))
    }

    pub async fn anonymous_link(self: &Arc<Self>, origin: &Origin, token: &str) -> Result<AnonymousLink> {
        let (id, caller) = (self.managed_by(token)?, self.admit_anonymous(origin).await?);
        Ok(self.show_anonymous(self.link(&caller, &id).await?))
    }

    pub async fn update_anonymous_link(
        self: &Arc<Self>,
        origin: &Origin,
        token: &str,
        patch: AnonymousPatch,
    ) -> Result<AnonymousLink> {
        let (id, caller) = (self.managed_by(token)?, self.admit_anonymous(origin).await?);
        self.require_anonymous().await?;
        Destination::parse(&patch.url, self)?;
        self.charge_destination(origin).await?;
        let patch = LinkPatch { url: Some(Some(patch.url)), ..LinkPatch::default() };
        Ok(self.show_anonymous(self.update_link(&caller, &id, patch, Precondition::default()).await?))
    }

    pub async fn delete_anonymous_link(self: &Arc<Self>, origin: &Origin, token: &str) -> Result<()> {
        let (id, caller) = (self.managed_by(token)?, self.admit_anonymous(origin).await?);
        self.delete_link(&caller, &id, Precondition::default()).await
    }

    /// The plan's rates hold for each address.
    async fn admit_anonymous(self: &Arc<Self>, origin: &Origin) -> Result<Caller> {
        if let Some(rate) = self.terms(WorkspaceId::ANONYMOUS).await?.plan.limits.requests {
            self.take(Class::Requests, origin.network(), rate).await?;
        }
        Ok(Caller::anonymous(origin))
    }

    async fn charge_destination(self: &Arc<Self>, origin: &Origin) -> Result<()> {
        let Some(rate) = self.terms(WorkspaceId::ANONYMOUS).await?.plan.limits.creations else {
            return Ok(());
        };
        self.take(Class::Creations, origin.network(), rate).await.map(drop)
    }

    fn show_anonymous(
        &self,
        Link { id, short_url, url, status, clicks, expires_at, .. }: Link,
    ) -> AnonymousLink {
        let token = LinkId::parse(&id).map(|id| self.manage_token(id)).unwrap_or_default();
        let manage_url = self.base_url().token_link("public/manage", &token);
        AnonymousLink { short_url, url, status, clicks, expires_at, token, manage_url }
    }

    fn manage_token(&self, link: LinkId) -> String {
        link.token(&self.derive("manage", link.to_string().as_bytes()))
    }

    /// The id of the link that `token` manages.
    fn managed_by(&self, token: &str) -> Result<String> {
        let link = LinkId::leading(token).filter(|link| secrets::are_equal(&self.manage_token(*link), token));
        link.map(|link| link.to_string())
            .ok_or_else(|| Error::new(Code::NotFound, "this secret manages no link; copy all of it"))
    }
}
