//! TLS, and what plain HTTP is for once there is TLS.

use std::sync::Arc;

use anyhow::Result;
use axum::response::{IntoResponse, Redirect, Response};
use brevi_engine::Engine;
use hyper::Uri;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;

use crate::redirect::{Page, unavailable};

pub const CHALLENGES: &str = "/.well-known/acme-challenge/";

/// TLS 1.2 stays, since a printed link has to open on an old phone too.
pub async fn acceptor(engine: &Arc<Engine>) -> Result<TlsAcceptor> {
    let builder = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()?;
    let mut config = builder.with_no_client_auth().with_cert_resolver(engine.start_certificates().await?);
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    config.ticketer = aws_lc_rs::Ticketer::new()?;
    Ok(Arc::new(config).into())
}

pub async fn answer_challenge(engine: &Arc<Engine>, token: &str) -> Response {
    match engine.acme_answer(token.into()).await {
        Ok(answer) => answer.ok_or(Page::NotFound).into_response(),
        Err(error) => unavailable(&error),
    }
}

/// The same address over HTTPS. A host that is not ours becomes the main one, so this leads nowhere else.
pub fn upgrade(engine: &Engine, host: &[u8], uri: &Uri) -> Response {
    let (base, host) = (engine.base_url(), String::from_utf8_lossy(host));
    let name = host.split(':').next().unwrap_or_default();
    let is_ours =
        engine.is_added_domain(name.as_bytes()) || name.eq_ignore_ascii_case(engine.admin_url().host());
    let port = base.domain().strip_prefix(base.host()).unwrap_or_default();
    let target = uri
        .path_and_query()
        .map(|target| target.as_str())
        .filter(|target| target.starts_with('/'))
        .unwrap_or("/");
    Redirect::permanent(&format!("https://{}{port}{target}", if is_ours { name } else { base.host() }))
        .into_response()
}
