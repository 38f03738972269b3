//! Turns a visit to a short link into a redirect or a page.

mod abuse;
mod pages;
mod proxies;
mod request;

use std::net::IpAddr;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use brevi_engine::{Answer, Code, Complaint, Error, Form, Reason, Redirect, Visit};
use hyper::header::{ALLOW, CACHE_CONTROL, HeaderValue, LOCATION};
use hyper::{Method, Request, StatusCode};

pub use self::pages::{Page, failed_sign_in};
pub use self::proxies::Proxies;
pub use self::request::{Head, host, lines};
use crate::app::{AdminSide, App};
use crate::rest::{Failure, body};

const NEVER_KEEP: &str = "private, no-store";
/// Short, because a browser that keeps a redirect hides its clicks and misses its edits.
const KEEP_BRIEFLY: &str = "private, max-age=90";
const MAX_FORM_BYTES: usize = 16 * 1024;

/// The status of a redirect, and its `Cache-Control`.
#[inline]
pub fn terms(redirect: &Redirect) -> (StatusCode, &'static str) {
    let status = if redirect.is_permanent() { StatusCode::MOVED_PERMANENTLY } else { StatusCode::FOUND };
    (status, if redirect.may_be_kept() { KEEP_BRIEFLY } else { NEVER_KEEP })
}

pub async fn answer(app: &App, peer: IpAddr, request: Request<Body>) -> Response {
    let (request, body) = request.into_parts();
    let form = match request.method {
        Method::GET | Method::HEAD => None,
        Method::POST => match body::read(app, body, MAX_FORM_BYTES).await {
            Ok((form, _)) => Some(form),
            Err(error) => return Failure::from(error).into_response(),
        },
        _ => return wrong_method(),
    };
    let field = |wanted: &str| {
        Some(form_urlencoded::parse(form.as_ref()?).find(|(name, _)| name == wanted).unwrap_or_default().1)
    };
    let (password, referrer) = (field("password"), field("referrer"));
    let complaint = field("report").filter(|reason| !reason.is_empty()).map(|reason| Complaint {
        reason: reason.parse().unwrap_or(Reason::Other),
        note: field("note").unwrap_or_default().replace("\r\n", "\n"),
    });
    let has_been_warned = field("warned").is_some_and(|warned| !warned.is_empty());
    let filled = password.as_deref().map(|password| Form { password, has_been_warned, complaint });
    let headers = lines(&request.headers);
    let target = request.uri.path_and_query().map_or("", |target| target.as_str());
    let visit = Head { peer, is_head: request.method == Method::HEAD, target, headers: &headers }.visit(app);
    let visit = Visit {
        host: host(&request.uri, &request.headers),
        referrer: referrer.as_ref().map_or(visit.referrer, |sent| sent.as_bytes()),
        ..visit
    };
    // After a form, 303 has the browser ask with GET, and so keeps the password from the destination.
    let send = |(status, caching), location: &[u8]| match HeaderValue::from_bytes(location) {
        Ok(location) => {
            let status = if form.is_some() { StatusCode::SEE_OTHER } else { status };
            (status, [(LOCATION, location), (CACHE_CONTROL, HeaderValue::from_static(caching))])
                .into_response()
        }
        Err(_) => Page::Unavailable.into_response(),
    };
    let referrer = || format!("{:.320}", String::from_utf8_lossy(visit.referrer));
    match app.engine.visit(&visit, filled.as_ref()).await {
        Ok(Answer::Redirect(redirect)) => send(terms(&redirect), redirect.location()),
        Ok(Answer::Elsewhere(url)) => send((StatusCode::FOUND, NEVER_KEEP), url.as_bytes()),
        Ok(Answer::Home) => match home(app, visit.host).await {
            Some(url) => send((StatusCode::FOUND, NEVER_KEEP), url.as_bytes()),
            None => Page::Home.into_response(),
        },
        Ok(Answer::NotFound) => Page::NotFound.into_response(),
        Ok(Answer::Gone(ending)) => Page::Gone(ending).into_response(),
        Ok(Answer::Gate(gate)) => pages::gate(gate, &referrer()),
        Ok(Answer::Alert(alert)) => abuse::alert(alert, &referrer()),
        Ok(Answer::Reported(outcome)) => abuse::reported(outcome),
        Ok(Answer::Card(card, url)) => pages::card(&card, &url),
        Ok(Answer::Preview(preview)) => pages::preview(preview, &previewed(&visit)),
        Ok(Answer::TakesNoForm) => wrong_method(),
        Err(error) => unavailable(&error),
    }
}

/// An outage is left to the engine, which logs it once.
pub fn log_failure(error: &Error) {
    if error.code == Code::Internal {
        tracing::error!("a visit failed: {}", error.for_operator());
    }
}

pub fn unavailable(error: &Error) -> Response {
    log_failure(error);
    Page::Unavailable.into_response()
}

/// The page that stands for the root of `host`, if this server has one.
async fn home(app: &App, host: &[u8]) -> Option<String> {
    if !app.role.serves_api() || app.engine.is_added_domain(host) {
        None
    } else if app.engine.takes_anonymous_links().await.unwrap_or(false) {
        Some(format!("{}/dashboard/public/shorten", app.engine.base_url()))
    } else {
        (app.admin_side == AdminSide::Shared).then(|| format!("{}/dashboard/", app.engine.admin_url()))
    }
}

fn wrong_method() -> Response {
    ([(ALLOW, "GET, HEAD")], Failure::wrong_method()).into_response()
}

/// The short link whose preview `visit` asks for, relative to that.
fn previewed(visit: &Visit<'_>) -> String {
    let last = visit.path.rsplit('/').next().unwrap_or_default();
    let slug = ["+", "%2B", "%2b"].into_iter().find_map(|plus| last.strip_suffix(plus)).unwrap_or(last);
    ["./", slug, if visit.query.is_empty() { "" } else { "?" }, visit.query].concat()
}
