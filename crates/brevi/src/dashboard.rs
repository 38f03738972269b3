//! Serves the dashboard's files from the binary. Their names hold their hashes, and they are compressed already.

use std::sync::Arc;

use axum::Router;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use bytes::Bytes;
use hyper::header::{
    ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_SECURITY_POLICY, CONTENT_TYPE, VARY,
};
use hyper::{HeaderMap, Uri};
use include_dir::{Dir, include_dir};

use crate::app::{AdminSide, App};
use crate::redirect::Page;

static FILES: Dir<'_> = include_dir!("$BREVI_DASHBOARD_FILES");
const INDEX: &str = include_str!(concat!(env!("BREVI_DASHBOARD_FILES"), "/index.html"));
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; \
    connect-src 'self'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'";
const TURNSTILE: &str = "https://challenges.cloudflare.com";

pub fn routes(app: &App) -> Router<Arc<App>> {
    if !app.role.serves_api() {
        return Router::new();
    }
    let page = |base: &str, policy: String| {
        let base = maud::html!((base)).into_string();
        let body =
            if app.admin_side == AdminSide::Shared { "<body>" } else { "<body data-private-dashboard>" };
        let index = Bytes::from(
            INDEX.replace("<base href=\"", &format!("<base href=\"{base}")).replace("<body>", body),
        );
        get(async move || ([(CONTENT_SECURITY_POLICY, policy)], Html(index)))
    };
    let with_turnstile =
        POLICY.replace("script-src 'self'", &format!("frame-src {TURNSTILE}; script-src 'self' {TURNSTILE}"));
    let public = page(
        app.engine.base_url().path(),
        if app.engine.has_turnstile() { with_turnstile } else { POLICY.into() },
    );
    // The dashboard's own router takes every other path.
    let index = page(app.engine.admin_url().path(), POLICY.into());
    let router = Router::new().route("/dashboard/assets/{*file}", get(asset));
    router
        .route("/dashboard", index.clone())
        .route("/dashboard/", index.clone())
        .route("/dashboard/public/{*page}", public)
        .route("/dashboard/{*page}", index)
}

/// Whether the pages for people with no account need `path`, which follows the base URL and its slash.
pub fn is_public(path: &str) -> bool {
    ["dashboard/public/", "dashboard/assets/", "api/v1/public/"].iter().any(|start| path.starts_with(start))
}

async fn asset(uri: Uri, headers: HeaderMap) -> Response {
    let name = uri.path().trim_start_matches("/dashboard/");
    let kind = match name.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("json") => "application/json",
        _ => return Page::NotFound.into_response(),
    };
    let offers =
        headers.get_all(ACCEPT_ENCODING).iter().flat_map(|line| line.to_str().unwrap_or_default().split(','));
    let accepted = Vec::from_iter(offers.filter_map(|offer| match offer.split_once(';') {
        Some((encoding, weight)) => {
            (weight.trim().trim_start_matches("q=").parse() != Ok(0.0)).then_some(encoding.trim())
        }
        None => Some(offer.trim()),
    }));
    let packed =
        [("br", "br"), ("gzip", "gz")].into_iter().filter(|(encoding, _)| accepted.contains(encoding));
    let mut files = packed
        .map(|(encoding, ending)| (Some([(CONTENT_ENCODING, encoding)]), format!("{name}.{ending}")))
        .chain([(None, name.into())]);
    let Some((encoding, file)) = files.find_map(|(encoding, name)| Some((encoding, FILES.get_file(name)?)))
    else {
        return Page::NotFound.into_response();
    };
    (
        [
            (CONTENT_TYPE, kind),
            (CACHE_CONTROL, "public, max-age=31536000, immutable"),
            (VARY, "accept-encoding"),
        ],
        encoding,
        file.contents(),
    )
        .into_response()
}
