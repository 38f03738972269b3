//! Reads from a request what the engine wants to know of a visit.

use std::net::IpAddr;

use brevi_engine::Visit;
use httparse::Header;
use hyper::header::HOST;
use hyper::{HeaderMap, Uri};

use super::proxies::FORWARDING_HEADERS;
use crate::app::App;
use crate::warnings::Warning;

/// A visit, however it arrived.
pub struct Head<'h, 'a> {
    pub peer: IpAddr,
    pub is_head: bool,
    /// The path and the query.
    pub target: &'a str,
    pub headers: &'h [Header<'a>],
}

impl<'a> Head<'_, 'a> {
    #[inline]
    pub fn visit(&self, app: &App) -> Visit<'a> {
        let (path, query) = match self.target.bytes().position(|byte| byte == b'?') {
            Some(mark) => (&self.target[..mark], &self.target[mark + 1..]),
            None => (self.target, ""),
        };
        let mut visit = Visit { path, query, is_probe: self.is_head, ..Visit::default() };
        let (mut is_forwarded, mut is_proxied) = (false, false);
        for &Header { name, value } in self.headers {
            let is = |wanted: &str| name.eq_ignore_ascii_case(wanted);
            if is("host") {
                visit.host = value;
            } else if is("user-agent") {
                visit.agent = value;
            } else if is("referer") {
                visit.referrer = value;
            } else if is("accept-language") {
                visit.language = value;
            } else if FORWARDING_HEADERS.into_iter().any(is) {
                is_forwarded = true;
            } else if is("sec-purpose") || is("purpose") || is("x-purpose") || is("x-moz") {
                // `prefetch`, `prefetch;prerender` and `preview`.
                visit.is_probe |= value.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(b"pre"));
            } else if is("x-forwarded-proto") || is("x-forwarded-host") || is("via") {
                is_proxied = true;
            } else if app.country_header.as_deref().is_some_and(is) && app.proxies.contains(self.peer) {
                visit.country = country(value);
            }
        }
        let warning;
        (visit.address, warning) = match is_forwarded {
            true => app.proxies.visitor(self.peer, self.headers),
            false if is_proxied && app.proxies.contains(self.peer) => {
                (None, Some(Warning::NoForwardedAddress))
            }
            false => (Some(self.peer), None),
        };
        warning.into_iter().for_each(|warning| app.warnings.raise(warning));
        visit
    }
}

/// HTTP/2 gives the host in the address, and so may HTTP/1.1.
pub fn host<'a>(uri: &'a Uri, headers: &'a HeaderMap) -> &'a [u8] {
    uri.authority()
        .map(|host| host.as_str().as_bytes())
        .or_else(|| Some(headers.get(HOST)?.as_bytes()))
        .unwrap_or_default()
}

/// Proxies write `XX` or `ZZ` where they do not know, and Cloudflare `T1` for Tor.
fn country(value: &[u8]) -> Option<[u8; 2]> {
    let code = <[u8; 2]>::try_from(value).ok()?.map(|letter| letter.to_ascii_uppercase());
    (code.iter().all(u8::is_ascii_uppercase) && !matches!(&code, b"XX" | b"ZZ")).then_some(code)
}

/// hyper's headers, as the fast lane has them.
pub fn lines(headers: &HeaderMap) -> Vec<Header<'_>> {
    headers.iter().map(|(name, value)| Header { name: name.as_str(), value: value.as_bytes() }).collect()
}
