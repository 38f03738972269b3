//! What is known of the request that a task is answering, and goes on its reply whatever that is.

use std::cell::Cell;
use std::net::IpAddr;

use axum::response::Response;
use brevi_engine::{Headroom, Origin};
use hyper::HeaderMap;
use hyper::header::{HeaderName, HeaderValue};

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
}

tokio::task_local!(static EXCHANGE: Exchange);

pub async fn run(peer: IpAddr, answer: impl Future<Output = Response>) -> Response {
    let answer = async {
        let mut response = answer.await;
        response.headers_mut().extend(HeaderValue::try_from(request_id()).map(|id| (REQUEST_ID, id)));
        if let Some(headroom) = EXCHANGE.with(|exchange| exchange.headroom.get()) {
            describe(headroom, response.headers_mut());
        }
        response
    };
    EXCHANGE.scope(Exchange { number: rand::random(), peer, headroom: Cell::new(None) }, answer).await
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
