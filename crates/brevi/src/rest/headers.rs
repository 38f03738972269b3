//! The API's own request headers.

use brevi_engine::{Error, IdempotencyKey, Precondition};
use hyper::HeaderMap;
use hyper::header::{HeaderName, IF_MATCH};
use utoipa::IntoParams;

pub const WORKSPACE: HeaderName = HeaderName::from_static("x-workspace");
pub const RESPOND_ASYNC: &str = "respond-async";
pub const CSRF_TOKEN: HeaderName = HeaderName::from_static("x-csrf-token");

#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
pub struct Idempotency {
    /// For 24 hours, the same request with this key gets its first reply again and changes nothing.
    /// `X-Idempotency-Key` means the same.
    #[param(rename = "Idempotency-Key", value_type = Option<String>, max_length = 255)]
    pub key: Option<IdempotencyKey>,
}

impl Idempotency {
    pub fn read(headers: &HeaderMap) -> Result<Self, Error> {
        let mut given =
            ["idempotency-key", "x-idempotency-key"].into_iter().flat_map(|name| headers.get_all(name));
        let first = given.next();
        if given.any(|other| Some(other) != first) {
            return Err(Error::invalid("Idempotency-Key", "the request has two different idempotency keys"));
        }
        Ok(Self { key: first.map(|key| IdempotencyKey::parse(key.as_bytes())).transpose()? })
    }
}

#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
pub struct Prefer {
    /// `respond-async` allows a 202, before the link is stored. It implies `reuse: false`.
    #[param(rename = "Prefer", value_type = Option<String>)]
    pub is_async: bool,
}

impl Prefer {
    pub fn read(headers: &HeaderMap) -> Self {
        let lines =
            headers.get_all("prefer").iter().flat_map(|line| line.to_str().unwrap_or_default().split(','));
        let mut names = lines.filter_map(|preference| preference.split([';', '=']).next());
        Self { is_async: names.any(|name| name.trim().eq_ignore_ascii_case(RESPOND_ASYNC)) }
    }
}

#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
pub struct IfMatch {
    /// The link's `version` or `ETag`. If the link has changed since, the answer is 412.
    #[param(rename = "If-Match", value_type = Option<String>)]
    versions: Option<Vec<i64>>,
}

impl IfMatch {
    /// A weak tag is taken too, and one such as `3-gzip`, since proxies that compress replies make those.
    fn read(headers: &HeaderMap) -> Result<Self, Error> {
        let tags =
            headers.get_all(IF_MATCH).iter().flat_map(|value| value.to_str().unwrap_or_default().split(','));
        let tags: Vec<_> = tags.map(|tag| tag.trim().trim_start_matches("W/").trim_matches('"')).collect();
        if tags.is_empty() || tags == ["*"] {
            return Ok(Self { versions: None });
        }
        let versions = tags
            .into_iter()
            .map(|tag| tag.split_once('-').map_or(tag, |(version, _)| version).parse())
            .collect::<Result<_, _>>();
        let versions = versions
            .map_err(|_| Error::invalid("If-Match", "If-Match must be the link's version, such as \"3\""))?;
        Ok(Self { versions: Some(versions) })
    }
}

pub fn precondition(headers: &HeaderMap) -> Result<Precondition, Error> {
    Ok(Precondition { versions: IfMatch::read(headers)?.versions })
}
