//! Turns a visit to a short link into a redirect or a page.

mod pages;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use brevi_engine::{Answer, Code, Visit};
use hyper::header::{CACHE_CONTROL, HeaderValue, LOCATION};
use hyper::http::request::Parts;
use hyper::{HeaderMap, Method, Request, StatusCode, Uri};

pub use self::pages::Page;
use crate::app::App;

const NEVER_KEEP: HeaderValue = HeaderValue::from_static("private, no-store");
/// Short, because a browser that keeps a redirect hides its clicks and misses its edits.
const KEEP_BRIEFLY: HeaderValue = HeaderValue::from_static("private, max-age=90");

/// Answers if the link is in memory. The request is then left without its headers.
#[inline]
pub fn from_cache<B>(app: &App, request: &mut Request<B>) -> Option<Response> {
    let answer = app.engine.visit_cached(&visit(app, request.method(), request.uri())?)?;
    Some(respond(answer, std::mem::take(request.headers_mut())))
}

pub async fn from_store(app: &App, request: Parts) -> Response {
    let Some(visit) = visit(app, &request.method, &request.uri) else {
        return Page::NotFound.into_response();
    };
    match app.engine.visit(&visit).await {
        Ok(answer) => respond(answer, request.headers),
        Err(error) => {
            // An outage is logged once, by the engine.
            if error.code != Code::Unavailable {
                tracing::error!("a lookup failed: {}", error.for_operator());
            }
            Page::Unavailable.into_response()
        }
    }
}

fn visit<'a>(app: &App, method: &Method, uri: &'a Uri) -> Option<Visit<'a>> {
    Some(Visit { path: app.engine.base_url().strip(uri.path())?, is_probe: method == Method::HEAD })
}

/// `headers` are the request's, whose memory the reply takes over.
fn respond(answer: Answer, mut headers: HeaderMap) -> Response {
    let redirect = match answer {
        Answer::Redirect(redirect) => redirect,
        Answer::NotFound => return Page::NotFound.into_response(),
        Answer::Gone(ending) => return Page::Gone(ending).into_response(),
    };
    let Ok(location) = HeaderValue::from_bytes(redirect.location()) else {
        return Page::Unavailable.into_response();
    };
    headers.clear();
    headers.insert(LOCATION, location);
    headers.insert(CACHE_CONTROL, if redirect.may_be_kept() { KEEP_BRIEFLY } else { NEVER_KEEP });
    let mut response = Response::new(Body::empty());
    *response.status_mut() =
        if redirect.is_permanent() { StatusCode::MOVED_PERMANENTLY } else { StatusCode::FOUND };
    *response.headers_mut() = headers;
    response
}
