//! The client for addresses that the operator gives, which may be on a private network.

use std::error::Error;
use std::time::Duration;

use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, Response, StatusCode};

use crate::Engine;

const MAX_REPLY_BYTES: usize = 4 << 20;

pub(crate) type AnyError = Box<dyn Error + Send + Sync>;

impl Engine {
    pub(crate) async fn operators_client(&self) -> Result<&Client, AnyError> {
        self.fetcher.operators.get_or_try_init(|| operators_client(Policy::default())).await
    }

    /// For requests that carry a secret, and so follow no redirect.
    pub(crate) async fn direct_client(&self) -> Result<&Client, AnyError> {
        self.fetcher.direct.get_or_try_init(|| operators_client(Policy::none())).await
    }
}

pub(crate) async fn operators_client(redirects: Policy) -> Result<Client, AnyError> {
    let builder = Client::builder()
        .no_proxy()
        .referer(false)
        .redirect(redirects)
        .connect_timeout(Duration::from_secs(10));
    // This reads the system's certificates.
    Ok(tokio::task::spawn_blocking(|| {
        builder.user_agent(concat!("Brevi/", env!("CARGO_PKG_VERSION"))).build()
    })
    .await??)
}

pub(crate) async fn small_reply(request: RequestBuilder) -> Result<(StatusCode, Vec<u8>), AnyError> {
    let response = request.send().await?;
    Ok((response.status(), small_body(response).await?))
}

pub(crate) async fn small_body(mut response: Response) -> Result<Vec<u8>, AnyError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend(chunk);
        if body.len() > MAX_REPLY_BYTES {
            return Err("its reply is too large".into());
        }
    }
    Ok(body)
}

/// The deepest cause, and never the URL, which may hold a key.
pub(crate) fn describe(error: AnyError) -> String {
    let error =
        error.downcast::<reqwest::Error>().map_or_else(|other| other, |error| error.without_url().into());
    let causes = std::iter::successors(Some(&*error as &dyn Error), |cause| (*cause).source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}
