//! Brevi's two cookies. No script can read them, and no other site can send them with a change.

use brevi_engine::SESSION_LIFETIME;
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use hyper::HeaderMap;
use hyper::header::{COOKIE, HeaderName, SET_COOKIE};

use crate::app::App;

#[derive(Clone, Copy)]
pub enum Jar {
    Session,
    /// A sign-in that is with the OpenID Connect provider.
    Oidc,
}

/// The prefix keeps a sibling host from planting the cookie. It needs https and the path `/`.
fn name(app: &App, jar: Jar) -> &'static str {
    let base = app.engine.admin_url();
    let name = match jar {
        Jar::Session => "__Host-brevi_session",
        Jar::Oidc => "__Host-brevi_oidc",
    };
    if base.is_https() && base.path().is_empty() { name } else { name.trim_start_matches("__Host-") }
}

pub fn read(app: &App, jar: Jar, headers: &HeaderMap) -> Option<String> {
    let lines = headers.get_all(COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    lines
        .flat_map(Cookie::split_parse)
        .flatten()
        .find(|cookie| cookie.name() == name(app, jar))
        .map(|cookie| cookie.value().to_owned())
}

/// An empty `value` removes the cookie.
pub fn set(app: &App, jar: Jar, value: &str) -> (HeaderName, String) {
    let seconds = match jar {
        _ if value.is_empty() => 0,
        Jar::Session => SESSION_LIFETIME.as_secs() as i64,
        Jar::Oidc => 600,
    };
    let base = app.engine.admin_url();
    let cookie = Cookie::build((name(app, jar), value))
        .path(format!("{}/", base.path()))
        .max_age(Duration::seconds(seconds));
    (SET_COOKIE, cookie.http_only(true).same_site(SameSite::Lax).secure(base.is_https()).to_string())
}
