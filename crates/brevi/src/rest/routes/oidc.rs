//! The routes for OpenID Connect. A browser is sent to the first two.

use axum::response::{AppendHeaders, Redirect};
use brevi_engine::{Confirmation, Error, OidcOutcome, OidcStart};
use hyper::HeaderMap;
use hyper::header::ACCEPT;
use serde::Deserialize;
use utoipa::IntoParams;

use super::prelude::*;
use crate::app::App;
use crate::redirect::failed_sign_in;
use crate::rest::Failure;
use crate::rest::cookies::{self, Jar};

/// Sign in through the provider
#[utoipa::path(
    get, path = "/api/v1/auth/oidc", tag = "auth", security(()),
    responses((status = 303, description = "On to the provider")),
)]
pub async fn start_oidc(State(app): Shared, _: Stranger, headers: HeaderMap) -> Response {
    match app.engine.start_oidc().await {
        Ok(OidcStart { url, secret }) => {
            ([cookies::set(&app, Jar::Oidc, &secret)], Redirect::to(&url)).into_response()
        }
        Err(error) => refuse(&app, &headers, error),
    }
}

/// A browser gets a page, and any other client the API's error.
fn refuse(app: &App, headers: &HeaderMap, error: Error) -> Response {
    let (why, reply) = (error.message.clone(), Failure::from(error).into_response());
    if !headers.get(ACCEPT).is_some_and(|accepted| accepted.as_bytes().starts_with(b"text/html")) {
        return reply;
    }
    failed_sign_in(reply.status(), &why, &format!("{}/dashboard/login", app.engine.admin_url()))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Callback {
    state: Option<String>,
    code: Option<String>,
    error: Option<String>,
}

/// Where the provider sends the browser back to
///
/// Register this as the client's redirect URI.
#[utoipa::path(
    get, path = "/api/v1/auth/oidc/callback", tag = "auth", security(()), params(Callback),
    responses((status = 303, description = "On to the dashboard, with a session cookie or to give the second factor")),
)]
pub async fn finish_oidc(
    State(app): Shared,
    Stranger(origin): Stranger,
    headers: HeaderMap,
    Params(Callback { state, code, error }): Params<Callback>,
) -> Response {
    if let Some(error) = error {
        tracing::warn!("the OpenID Connect provider refused a sign-in: {:?}", format!("{error:.60}"));
    }
    let (secret, spent) =
        (cookies::read(&app, Jar::Oidc, &headers).unwrap_or_default(), cookies::set(&app, Jar::Oidc, ""));
    match app.engine.finish_oidc(origin, secret, &state.unwrap_or_default(), code).await {
        Err(error) => refuse(&app, &headers, error),
        Ok(OidcOutcome::Challenged(link)) => ([spent], Redirect::to(&link)).into_response(),
        Ok(OidcOutcome::SignedIn(session)) => {
            let cookies = AppendHeaders([spent, cookies::set(&app, Jar::Session, &session.cookie)]);
            (cookies, Redirect::to(&format!("{}/dashboard", app.engine.admin_url()))).into_response()
        }
    }
}

/// Link the provider to one's account
///
/// Send the browser to `url`. Whoever signs in there can then open this account, whatever their address.
#[utoipa::path(
    post, path = "/api/v1/me/oidc", tag = "account", request_body = Confirmation,
    responses((status = 200, description = "Where to go", body = OidcStart)),
)]
pub async fn link_oidc(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Input(input): Input<Confirmation>,
) -> Reply<impl IntoResponse> {
    let start = app.engine.link_oidc(&caller, input).await?;
    Ok(([cookies::set(&app, Jar::Oidc, &start.secret)], Json(start)))
}
