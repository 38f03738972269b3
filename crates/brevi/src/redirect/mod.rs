//! Turns a visit to a short link into a redirect or a page.

mod pages;
mod proxies;
mod request;

use std::net::IpAddr;

use axum::response::{IntoResponse, Response};
use brevi_engine::{Answer, Code, Redirect};
use httparse::Header;
use hyper::header::{CACHE_CONTROL, HeaderValue, LOCATION};
use hyper::http::request::Parts;
use hyper::{Method, StatusCode};

pub use self::pages::Page;
pub use self::proxies::{FORWARDING_HEADERS, Proxies};
pub use self::request::Head;
use crate::app::App;

const NEVER_KEEP: &str = "private, no-store";
/// Short, because a browser that keeps a redirect hides its clicks and misses its edits.
const KEEP_BRIEFLY: &str = "private, max-age=90";

/// The status of a redirect, and its `Cache-Control`.
#[inline]
pub fn terms(redirect: &Redirect) -> (StatusCode, &'static str) {
    let status = if redirect.is_permanent() { StatusCode::MOVED_PERMANENTLY } else { StatusCode::FOUND };
    (status, if redirect.may_be_kept() { KEEP_BRIEFLY } else { NEVER_KEEP })
}

pub async fn answer(app: &App, peer: IpAddr, request: Parts) -> Response {
    let headers =
        request.headers.iter().map(|(name, value)| Header { name: name.as_str(), value: value.as_bytes() });
    let target = request.uri.path_and_query().map_or("", |target| target.as_str());
    let head =
        Head { peer, is_head: request.method == Method::HEAD, target, headers: &Vec::from_iter(headers) };
    let Some(visit) = head.visit(app) else { return Page::NotFound.into_response() };
    let page = match app.engine.visit(&visit).await {
        Ok(Answer::Redirect(redirect)) => match HeaderValue::from_bytes(redirect.location()) {
            Ok(location) => {
                let (status, caching) = terms(&redirect);
                return (status, [(LOCATION, location), (CACHE_CONTROL, HeaderValue::from_static(caching))])
                    .into_response();
            }
            Err(_) => Page::Unavailable,
        },
        Ok(Answer::NotFound) => Page::NotFound,
        Ok(Answer::Gone(ending)) => Page::Gone(ending),
        Err(error) => {
            // An outage is logged once, by the engine.
            if error.code != Code::Unavailable {
                tracing::error!("a lookup failed: {}", error.for_operator());
            }
            Page::Unavailable
        }
    };
    page.into_response()
}
