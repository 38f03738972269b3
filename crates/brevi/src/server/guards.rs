//! The headers that keep a browser from misusing a reply.

use axum::response::Response;
use hyper::header::{self, HeaderName, HeaderValue};

/// A reply keeps any of these that it has set for itself.
pub const GUARDS: [(HeaderName, &str); 5] = [
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::X_FRAME_OPTIONS, "DENY"),
    (header::CONTENT_SECURITY_POLICY, "default-src 'none'; frame-ancestors 'none'"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

/// A visit's redirect, which says how it may be cached, gets none: it shows nothing, and a referrer
/// policy on it would hide from the destination where its visitors come from.
pub fn add(response: &mut Response, is_https: bool) {
    if response.status().is_redirection() && response.headers().contains_key(header::CACHE_CONTROL) {
        return;
    }
    let hsts = is_https.then_some((header::STRICT_TRANSPORT_SECURITY, "max-age=31536000"));
    for (name, value) in GUARDS.into_iter().chain(hsts) {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
}
