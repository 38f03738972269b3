//! Talks to the OpenID Connect provider: discovery, the code flow with PKCE, and the user's claims.

use std::fmt::Write;
use std::io;
use std::str::FromStr;
use std::time::{Duration, Instant};

use futures_util::TryFutureExt;
use futures_util::future::BoxFuture;
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreProviderMetadata, CoreUserInfoClaims,
};
use openidconnect::{
    AsyncHttpClient, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet,
    EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce, OAuth2TokenResponse,
    PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, RequestTokenError, Scope, TokenResponse,
};
use parking_lot::Mutex;

use crate::base_url::is_this_machine;
use crate::fetch::{AnyError, small_body};
use crate::{Code, Engine, Error, Result};

/// Short, since the provider's keys come with it.
const REDISCOVER_AFTER: Duration = Duration::from_secs(60);
const PATIENCE: Duration = Duration::from_secs(10);

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

#[derive(Clone)]
pub struct Issuer(IssuerUrl);

impl FromStr for Issuer {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_safe = |issuer: &IssuerUrl| {
            issuer.url().scheme() == "https"
                || issuer.url().scheme() == "http" && is_this_machine(issuer.url())
        };
        IssuerUrl::new(text.into())
            .ok()
            .filter(is_safe)
            .map(Self)
            .ok_or("it must be the provider's https issuer URL")
    }
}

#[derive(Clone)]
pub struct OidcConfig {
    pub issuer: Issuer,
    pub client_id: String,
    pub client_secret: Option<String>,
    /// Anyone with a verified address at one of these gets an account.
    pub domains: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Discovery(Mutex<Option<(Client, Instant)>>);

/// Who the provider says that someone is.
pub(super) struct Identity {
    pub issuer: String,
    pub subject: String,
    /// Only if the provider has verified it. A failure to learn it matters only to a stranger.
    pub email: Result<Option<String>>,
}

/// The operator named it, so it may be on a private network.
struct Provider(reqwest::Client);

impl<'a> AsyncHttpClient<'a> for Provider {
    type Error = io::Error;
    type Future = BoxFuture<'a, io::Result<HttpResponse>>;

    fn call(&'a self, request: HttpRequest) -> Self::Future {
        let exchange = async {
            let mut request = reqwest::Request::try_from(request)?;
            *request.timeout_mut() = Some(PATIENCE);
            let (reply, mut response) = (self.0.execute(request).await?, HttpResponse::default());
            (*response.status_mut(), *response.headers_mut()) = (reply.status(), reply.headers().clone());
            *response.body_mut() = small_body(reply).await?;
            Ok::<_, AnyError>(response)
        };
        Box::pin(exchange.map_err(io::Error::other))
    }
}

fn failed(error: impl std::error::Error) -> Error {
    let (mut cause, mut source) = (error.to_string(), error.source());
    while let Some(deeper) = source {
        let _ = write!(cause, ": {deeper}");
        source = deeper.source();
    }
    let cause = Some(brevi_sql::Error::Failed(format!("the OpenID Connect provider failed: {cause}")));
    Error {
        cause,
        ..Error::new(Code::Unavailable, "the sign-in provider failed; the server's log has the cause")
    }
}

impl Engine {
    pub(super) fn oidc(&self) -> Result<&OidcConfig> {
        self.config
            .oidc
            .as_ref()
            .ok_or_else(|| Error::new(Code::NotFound, "this instance has no OpenID Connect provider"))
    }

    async fn provider(&self) -> Result<Provider> {
        Ok(Provider(self.direct_client().await.map_err(|error| failed(io::Error::other(error)))?.clone()))
    }

    async fn oidc_client(&self) -> Result<Client> {
        let config = self.oidc()?;
        if let Some((client, _)) =
            self.discovery.0.lock().as_ref().filter(|(_, read)| read.elapsed() < REDISCOVER_AFTER)
        {
            return Ok(client.clone());
        }
        let fetch = self.provider().await?;
        let metadata =
            CoreProviderMetadata::discover_async(config.issuer.0.clone(), &fetch).await.map_err(failed)?;
        let takes_basic = metadata
            .token_endpoint_auth_methods_supported()
            .is_none_or(|ways| ways.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let client = CoreClient::from_provider_metadata(
            metadata,
            ClientId::new(config.client_id.clone()),
            config.client_secret.clone().map(ClientSecret::new),
        )
        .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody })
        .set_redirect_uri(
            RedirectUrl::new(format!("{}/api/v1/auth/oidc/callback", self.admin_url())).map_err(failed)?,
        );
        *self.discovery.0.lock() = Some((client.clone(), Instant::now()));
        Ok(client)
    }

    /// The state, the nonce and the PKCE verifier all follow from a secret that only the browser holds.
    pub(super) fn flow(&self, secret: &str) -> [String; 3] {
        ["state", "nonce", "verifier"].map(|part| self.derive(part, secret.as_bytes()))
    }

    pub(crate) async fn authorization_url(&self, secret: &str) -> Result<String> {
        let ([state, nonce, verifier], client) = (self.flow(secret), self.oidc_client().await?);
        let request = client.authorize_url(
            CoreAuthenticationFlow::AuthorizationCode,
            || CsrfToken::new(state),
            || Nonce::new(nonce),
        );
        let challenge = PkceCodeChallenge::from_code_verifier_sha256(&PkceCodeVerifier::new(verifier));
        Ok(request.add_scope(Scope::new("email".into())).set_pkce_challenge(challenge).url().0.into())
    }

    pub(super) async fn identify(&self, secret: &str, code: String) -> Result<Identity> {
        let ([_, nonce, verifier], client) = (self.flow(secret), self.oidc_client().await?);
        let exchange = client
            .exchange_code(AuthorizationCode::new(code))
            .map_err(failed)?
            .set_pkce_verifier(PkceCodeVerifier::new(verifier));
        let fetch = self.provider().await?;
        let tokens = exchange.request_async(&fetch).await.map_err(|error| match error {
            RequestTokenError::ServerResponse(refusal) => Error::new(
                Code::Unauthorized,
                format!("the provider refused this sign-in ({:.60}); start again", refusal.error().as_ref()),
            ),
            error => failed(error),
        })?;
        let id_token = tokens.id_token().ok_or_else(|| failed(io::Error::other("it sent no ID token")))?;
        // Some providers add audiences of their own, and then say which client the token is for.
        let verifier = client.id_token_verifier().set_other_audience_verifier_fn(|_| true);
        let claims = id_token.claims(&verifier, &Nonce::new(nonce)).map_err(failed)?.clone();
        if claims.authorized_party().map_or(claims.audiences().len() > 1, |party| party != client.client_id())
        {
            return Err(failed(io::Error::other("its ID token was issued to another client")));
        }
        let mut email = Ok(claims.email().filter(|_| claims.email_verified() == Some(true)).cloned());
        // Many providers keep the address out of the ID token.
        if matches!(email, Ok(None))
            && let Ok(request) =
                client.user_info(tokens.access_token().clone(), Some(claims.subject().clone()))
        {
            let verified = |info: CoreUserInfoClaims| {
                info.email().filter(|_| info.email_verified() == Some(true)).cloned()
            };
            email = request.request_async(&fetch).await.map(verified).map_err(failed);
        }
        let email = email.map(|email| crate::accounts::email::parse(&email?).ok());
        Ok(Identity { issuer: claims.issuer().to_string(), subject: claims.subject().to_string(), email })
    }
}
