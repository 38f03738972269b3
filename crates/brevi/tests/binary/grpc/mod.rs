//! The gRPC API, as `grpcurl` and a generated client see it.

mod access;
mod clicks;
mod clients;
mod links;
mod lists;
mod serving;
mod visits;

use brevi_testkit::{Grpcurl, Store, on_both_stores, wait_until};
use serde_json::{Value, json};

use crate::site::*;

const CREATE: &str = "CreateShortUrl";
const REDIRECT: &str = "Redirect";
const INFO: &str = "GetShortUrlInfo";
const UPDATE: &str = "UpdateShortUrl";
const DELETE: &str = "DeleteShortUrl";
const USAGE: &str = "GetUsageStats";
const LIST: &str = "ListShortUrls";
const BATCH: &str = "BatchCreateShortUrls";
const STREAM: &str = "StreamClicks";

const INVALID_ARGUMENT: i64 = 3;
const NOT_FOUND: i64 = 5;
const ALREADY_EXISTS: i64 = 6;
const PERMISSION_DENIED: i64 = 7;
const RESOURCE_EXHAUSTED: i64 = 8;
const FAILED_PRECONDITION: i64 = 9;
const ABORTED: i64 = 10;
const UNIMPLEMENTED: i64 = 12;
const UNAVAILABLE: i64 = 14;
const UNAUTHENTICATED: i64 = 16;

/// A client with no credentials.
fn stranger(site: &Site) -> Grpcurl {
    Grpcurl::plain(site.server.address.port())
}

fn admin(site: &Site) -> Grpcurl {
    stranger(site).bearer(&site.key)
}

fn to(name: &str) -> String {
    format!("https://example.com/{name}")
}

/// The request that makes `/slug` lead to `https://example.com/slug`.
fn named(slug: &str) -> Value {
    json!({"original_url": to(slug), "custom_slug": slug})
}

fn slug(slug: &str) -> Value {
    json!({"slug": slug})
}

/// Protobuf's JSON has an `int64` as text.
#[track_caller]
fn number(message: &Value, field: &str) -> i64 {
    text(message, field).parse().unwrap()
}
