//! Finds out who is calling, and from where. All of it happens before any body is read.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use brevi_engine::{Caller, Code, Credentials, Error, Origin, Purpose};
use hyper::HeaderMap;
use hyper::header::{AUTHORIZATION, AsHeaderName, HOST, ORIGIN, USER_AGENT};
use hyper::http::request::Parts;

use super::cookies::{self, Jar};
use super::headers::{CSRF_TOKEN, Idempotency, WORKSPACE};
use super::{Failure, exchange};
use crate::app::App;
use crate::redirect;

/// The caller that the request's bearer token or session cookie names.
pub struct Authenticated(pub Caller);

/// The same, for the one change that no rate limit may refuse.
pub struct Leaving(pub Caller);

/// Anyone, within the limit on their address.
pub struct Stranger(pub Arc<Origin>);

impl FromRequestParts<Arc<App>> for Authenticated {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, app: &Arc<App>) -> Result<Self, Failure> {
        let purpose = if request.method.is_safe() { Purpose::Read } else { Purpose::Change };
        Ok(Self(authenticate(&request.headers, app, purpose, true).await?))
    }
}

impl FromRequestParts<Arc<App>> for Leaving {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, app: &Arc<App>) -> Result<Self, Failure> {
        Ok(Self(authenticate(&request.headers, app, Purpose::LogOut, true).await?))
    }
}

impl FromRequestParts<Arc<App>> for Stranger {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, app: &Arc<App>) -> Result<Self, Failure> {
        let origin = origin(&request.headers, app, !request.method.is_safe())?;
        exchange::note(Some(app.engine.admit_stranger(&origin).await?));
        // There is no session yet for a CSRF token to belong to, and another site must not start one.
        if !request.method.is_safe() && is_from_another_site(&request.headers, app) {
            return Err(Error::new(
                Code::Forbidden,
                "another site may do this only if it is in BREVI_CORS_ORIGINS",
            )
            .into());
        }
        Ok(Self(origin))
    }
}

fn text(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("?").trim()).filter(|text| !text.is_empty())
}

pub async fn authenticate(
    headers: &HeaderMap,
    app: &App,
    purpose: Purpose,
    takes_cookie: bool,
) -> Result<Caller, Error> {
    let bearer = text(headers, AUTHORIZATION)
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let cookie =
        (bearer.is_none() && takes_cookie).then(|| cookies::read(app, Jar::Session, headers)).flatten();
    let credentials = match (bearer, &cookie) {
        (Some((_, token)), _) => Credentials::Bearer(token.trim()),
        (None, Some(session)) => {
            Credentials::Cookie { session, csrf_token: text(headers, CSRF_TOKEN).unwrap_or_default() }
        }
        (None, None) => Credentials::None,
    };
    identify(headers, app, credentials, purpose).await
}

/// For an API that carries its key in a place of its own.
pub async fn with_key(
    headers: &HeaderMap,
    app: &App,
    key: Option<&str>,
    purpose: Purpose,
) -> Result<Caller, Error> {
    identify(headers, app, key.map_or(Credentials::None, |key| Credentials::Bearer(key.trim())), purpose)
        .await
}

async fn identify(
    headers: &HeaderMap,
    app: &App,
    credentials: Credentials<'_>,
    purpose: Purpose,
) -> Result<Caller, Error> {
    let origin = origin(headers, app, purpose != Purpose::Read)?;
    let caller = app.engine.authenticate(credentials, text(headers, WORKSPACE), purpose, origin).await?;
    exchange::note_caller(&caller);
    Ok(caller)
}

/// The client's, as far as trusted proxies tell it.
pub fn address(headers: &HeaderMap, app: &App) -> IpAddr {
    let (_, peer) = exchange::number_and_peer();
    app.proxies.visitor(peer, &redirect::lines(headers)).0.unwrap_or(peer)
}

fn origin(headers: &HeaderMap, app: &App, is_change: bool) -> Result<Arc<Origin>, Error> {
    let agent = headers.get(USER_AGENT).map_or(&[][..], |agent| agent.as_bytes());
    let key = if is_change {
        exchange::note_change();
        Idempotency::read(headers)?.key
    } else {
        None
    };
    Ok(Origin::new(exchange::number_and_peer().0, Some(address(headers, app)), agent, key))
}

/// Browsers say so in `Sec-Fetch-Site`, or on plain HTTP in `Origin` alone. Other clients send neither.
fn is_from_another_site(headers: &HeaderMap, app: &App) -> bool {
    let origin = text(headers, ORIGIN);
    if app.cors_origins.iter().any(|listed| Some(listed.as_str()) == origin) {
        return false;
    }
    match text(headers, "sec-fetch-site") {
        Some(site) => !matches!(site, "same-origin" | "none"),
        None => origin.is_some_and(|origin| {
            let host = origin.split_once("://").map(|(_, host)| host);
            host.is_none() || host != text(headers, HOST) && host != Some(app.engine.admin_url().domain())
        }),
    }
}
