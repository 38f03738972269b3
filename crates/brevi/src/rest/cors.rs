//! Lets the listed origins call the API from a browser, with a bearer token. Cookies are never shared.

use std::str::FromStr;
use std::time::Duration;

use hyper::header::{ETAG, HeaderValue, LOCATION, RETRY_AFTER};
use tower_http::cors::{AllowHeaders, AllowMethods, AllowOrigin, CorsLayer};
use url::Url;

use super::exchange::{RATE_LIMIT, REQUEST_ID};

/// An origin as browsers write it.
#[derive(Clone)]
pub struct WebOrigin(String);

impl WebOrigin {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for WebOrigin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url = Url::parse(text).ok().filter(|url| matches!(url.path(), "" | "/") && url.query().is_none());
        let origin = url.filter(|url| url.host_str().is_some_and(|host| !host.contains('*')));
        origin
            .map(|url| Self(url[..url::Position::BeforePath].to_owned()))
            .ok_or("it must list origins, such as https://app.example.com")
    }
}

pub fn layer(origins: &[WebOrigin]) -> CorsLayer {
    CorsLayer::new()
        .allow_origin(AllowOrigin::list(origins.iter().flat_map(|origin| HeaderValue::from_str(&origin.0))))
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers(Vec::from_iter(
            [ETAG, LOCATION, RETRY_AFTER, REQUEST_ID].into_iter().chain(RATE_LIMIT),
        ))
        .max_age(Duration::from_secs(3600))
}
