//! The one client for addresses that users give. It reaches public hosts alone, within fixed bounds.

mod guard;
mod operators;
mod pace;
mod resolver;
mod shares;

use std::sync::Arc;
use std::time::Duration;

use reqwest::header::LOCATION;
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, Response};
use tokio::sync::OnceCell;
use tokio::time::timeout;
use url::Url;

pub(crate) use self::guard::Guard;
pub(crate) use self::operators::{AnyError, describe, operators_client, small_body, small_reply};
use self::pace::Pace;
use self::resolver::GuardedResolver;
pub(crate) use self::resolver::resolver;
pub(crate) use self::shares::Shares;
use crate::{Config, Engine, Time};

const MAX_REDIRECTS: usize = 5;

/// What a fetch is for. Each has [`Shares`] of its own, which bound how many run at once.
#[derive(Clone, Copy)]
pub(crate) enum Lane {
    /// A caller is waiting.
    Verify,
    Background,
    Webhook,
}

impl Lane {
    /// The limit is for all of a fetch, with its redirects and its body.
    async fn in_time<T>(self, fetch: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        let limit = Duration::from_secs(if let Self::Webhook = self { 15 } else { 10 });
        timeout(limit, fetch).await.unwrap_or(Err(Failure::Timeout))
    }
}

/// It reads as the end of a sentence about an address, and tells nothing of a private network.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Failure {
    #[error("has no public address")]
    NotPublic,
    #[error("has no public address")]
    NoAddress,
    #[error("could not be looked up in DNS")]
    Lookup,
    #[error("did not take a connection, or has a certificate that is not valid")]
    Connection,
    #[error("did not answer in time")]
    Timeout,
    #[error("gave an answer that is not valid HTTP")]
    Garbled,
    #[error("redirects more than {MAX_REDIRECTS} times, or to what is not an http or https URL")]
    Redirects,
    #[error("answered with the status {0}")]
    Status(u16),
    /// It says nothing about the address.
    #[error("was not fetched, because this server is busy")]
    Busy,
    #[error("redirects to a host whose turn has not come")]
    TooSoon(Time),
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let mut causes =
            std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
        let own = causes.find_map(|cause| cause.downcast_ref::<Self>()).cloned();
        own.unwrap_or(if error.is_connect() { Self::Connection } else { Self::Garbled })
    }
}

pub(crate) struct Fetcher {
    pub guard: Guard,
    client: OnceCell<Client>,
    operators: OnceCell<Client>,
    direct: OnceCell<Client>,
    pub pace: Pace,
}

impl Fetcher {
    pub(crate) fn new(config: &Config) -> Self {
        Self {
            guard: Guard::new(config.fetch_networks.clone()),
            client: OnceCell::new(),
            operators: OnceCell::new(),
            direct: OnceCell::new(),
            pace: Pace::default(),
        }
    }
}

impl Engine {
    /// Gets `url`, follows its redirects, and has `read` take what it wants of the last response.
    pub(crate) async fn get<T, F: Future<Output = Result<T, Failure>>>(
        &self,
        lane: Lane,
        url: &str,
        read: impl FnOnce(Response) -> F,
    ) -> Result<T, Failure> {
        let follow = async {
            let mut url = Url::parse(url).map_err(|_| Failure::Redirects)?;
            let mut hosts = Vec::new();
            for _ in 0..=MAX_REDIRECTS {
                let response = self.send(url.clone(), Client::get).await?;
                let Some(next) =
                    response.headers().get(LOCATION).filter(|_| response.status().is_redirection())
                else {
                    return read(response).await;
                };
                hosts.push(url.host_str().map(str::to_owned));
                url = url.join(&String::from_utf8_lossy(next.as_bytes())).map_err(|_| Failure::Redirects)?;
                // The caller has waited for the first host's turn.
                if matches!(lane, Lane::Background) && !hosts.contains(&url.host_str().map(str::to_owned)) {
                    self.fetcher.pace.ask(url.as_str(), self.clock().now()).map_err(Failure::TooSoon)?;
                }
            }
            Err(Failure::Redirects)
        };
        lane.in_time(follow).await
    }

    /// Sends a request that `build` makes, and follows no redirect. The response's body is not to be read.
    pub(crate) async fn send_once(
        &self,
        lane: Lane,
        url: &str,
        build: impl FnOnce(&Client, Url) -> RequestBuilder,
    ) -> Result<Response, Failure> {
        lane.in_time(self.send(Url::parse(url).map_err(|_| Failure::Redirects)?, build)).await
    }

    /// A name is checked by the resolver, whose answer is what gets connected to. A literal never reaches it.
    async fn send(
        &self,
        url: Url,
        build: impl FnOnce(&Client, Url) -> RequestBuilder,
    ) -> Result<Response, Failure> {
        self.fetcher.guard.check_url(&url)?;
        let client = self.fetcher.client.get_or_try_init(|| self.new_client()).await.map_err(|error| {
            tracing::error!("no address can be fetched: {error}");
            Failure::Busy
        })?;
        Ok(build(client, url).send().await?)
    }

    async fn new_client(&self) -> Result<Client, AnyError> {
        let resolver = GuardedResolver {
            resolver: resolver(self.config.dns_server)?,
            guard: self.fetcher.guard.clone(),
        };
        let agent = format!("BreviBot/{} (+{})", env!("CARGO_PKG_VERSION"), self.base_url());
        let builder = Client::builder().no_proxy().redirect(Policy::none()).pool_max_idle_per_host(0);
        let builder = builder.user_agent(agent).dns_resolver(Arc::new(resolver));
        // This reads the system's certificates.
        Ok(tokio::task::spawn_blocking(|| builder.build()).await??)
    }
}
