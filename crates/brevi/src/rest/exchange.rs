//! What is known of the request that a task is answering, and goes on its reply whatever that is.

use std::cell::{Cell, RefCell};
use std::net::IpAddr;
use std::time::Instant;

use axum::extract::{MatchedPath, Request};
use axum::response::Response;
use brevi_engine::{Caller, Code, Error, Headroom, Origin};
use hyper::HeaderMap;
use hyper::header::{HeaderName, HeaderValue};
use opentelemetry::Context;
use opentelemetry::context::FutureExt;

use crate::app::App;
use crate::telemetry::record::{Facts, record};

pub const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
/// The two fields of the IETF's current draft, and the three of its earlier ones, which more clients read.
pub const RATE_LIMIT: [HeaderName; 5] = [
    HeaderName::from_static("ratelimit-policy"),
    HeaderName::from_static("ratelimit"),
    HeaderName::from_static("ratelimit-limit"),
    HeaderName::from_static("ratelimit-remaining"),
    HeaderName::from_static("ratelimit-reset"),
];

struct Exchange {
    number: i64,
    peer: IpAddr,
    headroom: Cell<Option<Headroom>>,
    facts: RefCell<Facts>,
}

tokio::task_local!(static EXCHANGE: Exchange);

/// Runs `answer` in the trace's `context`, and records what came of it.
pub async fn run(
    app: &App,
    peer: IpAddr,
    context: Context,
    answer: impl Future<Output = Response>,
) -> Response {
    let (start, exchange) = (
        Instant::now(),
        Exchange { number: rand::random(), peer, headroom: Cell::new(None), facts: RefCell::default() },
    );
    let answer = async {
        let mut response = answer.with_context(context.clone()).await;
        let (id, (facts, headroom)) =
            (request_id(), EXCHANGE.with(|exchange| (exchange.facts.take(), exchange.headroom.get())));
        if !facts.is_visit {
            response.headers_mut().extend(HeaderValue::try_from(&id).map(|id| (REQUEST_ID, id)));
        }
        headroom.into_iter().for_each(|headroom| describe(headroom, response.headers_mut()));
        record(app, facts, &id, &context, &response, start.elapsed());
        response
    };
    EXCHANGE.scope(exchange, answer).await
}

/// Outside an exchange, as in a stream's later messages, nothing is noted.
fn learn(fact: impl FnOnce(&mut Facts)) {
    let _ = EXCHANGE.try_with(|exchange| fact(&mut exchange.facts.borrow_mut()));
}

/// `operation` has to come from a fixed set.
pub fn name(operation: String, is_visit: bool) {
    learn(|facts| (facts.operation, facts.is_visit) = (Some(operation), is_visit));
}

/// Names the exchange after the route that `request` has matched.
pub fn name_route(request: Request) -> Request {
    let method = Some(request.method().as_str())
        .filter(|method| ["GET", "POST", "PUT", "PATCH", "DELETE"].contains(method));
    if let Some((method, path)) = method.zip(request.extensions().get::<MatchedPath>()) {
        name([method, " ", path.as_str()].concat(), false);
    }
    request
}

pub fn note_change() {
    learn(|facts| facts.is_change = true);
}

pub fn note_caller(caller: &Caller) {
    note(caller.headroom);
    learn(|facts| (facts.has_caller, facts.user) = (true, caller.user_hint()));
}

pub fn has_caller() -> bool {
    EXCHANGE.try_with(|exchange| exchange.facts.borrow().has_caller).unwrap_or(false)
}

pub fn note_error(error: &Error) {
    note(error.limit);
    if matches!(error.code, Code::Internal | Code::Unavailable) {
        learn(|facts| facts.cause = Some(error.for_operator()));
    }
}

pub fn number_and_peer() -> (i64, IpAddr) {
    EXCHANGE.with(|exchange| (exchange.number, exchange.peer))
}

/// A refusal that comes before the router gets an id of its own.
pub fn request_id() -> String {
    Origin::request_id(EXCHANGE.try_with(|exchange| exchange.number).unwrap_or_else(|_| rand::random()))
}

/// The reply describes the last limit that is noted.
pub fn note(headroom: Option<Headroom>) {
    if headroom.is_some() {
        let _ = EXCHANGE.try_with(|exchange| exchange.headroom.set(headroom));
    }
}

fn describe(Headroom { class, rate, level }: Headroom, headers: &mut HeaderMap) {
    let values = [
        format!("\"{}\";q={};w={}", class.as_str(), rate.count, rate.seconds),
        format!("\"{}\";r={};t={}", class.as_str(), level.remaining, level.wait),
        rate.count.to_string(),
        level.remaining.to_string(),
        level.wait.to_string(),
    ];
    headers.extend(RATE_LIMIT.into_iter().zip(values.into_iter().flat_map(HeaderValue::try_from)));
}
