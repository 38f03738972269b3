//! The headers that keep a browser from misusing a reply.

use axum::response::Response;
use hyper::header::{self, HeaderName, HeaderValue};

use super::Door;

pub const HSTS: &str = "max-age=31536000";

/// A reply keeps any of these that it has set for itself.
pub const GUARDS: [(HeaderName, &str); 5] = [
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::X_FRAME_OPTIONS, "DENY"),
    (header::CONTENT_SECURITY_POLICY, "default-src 'none'; frame-ancestors 'none'"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

/// A visit's redirect, which says how it may be cached, gets only HSTS, and that over our own TLS: it shows nothing, and a referrer
/// policy on it would hide from the destination where its visitors come from.
pub fn add(response: &mut Response, is_https: bool, door: Door) {
    let is_visit =
        response.status().is_redirection() && response.headers().contains_key(header::CACHE_CONTROL);
    let has_hsts = door == Door::Tls || is_https && !is_visit && door != Door::Upgrade;
    let hsts = has_hsts.then_some((header::STRICT_TRANSPORT_SECURITY, HSTS));
    for (name, value) in GUARDS.into_iter().filter(|_| !is_visit).chain(hsts) {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
}
