//! The public address that short links are made from.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use url::{Host, Position, Url};

use crate::slugs::{from_path, is_route};

/// An http(s) URL with an optional path and nothing else. It is shown without a final slash.
#[derive(Clone, Debug)]
pub struct BaseUrl(Url, String);

impl FromStr for BaseUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("it must be a whole http or https URL, such as https://s.example.com")?;
        if !url[Position::AfterPath..].is_empty()
            || !url[Position::BeforeUsername..Position::BeforeHost].is_empty()
        {
            return Err("it may have a path, but no credentials, query or fragment".into());
        }
        let path = url.path().trim_end_matches('/').to_owned();
        Ok(Self(url, path))
    }
}

impl fmt::Display for BaseUrl {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.as_str())
    }
}

impl BaseUrl {
    pub fn as_str(&self) -> &str {
        self.0.as_str().trim_end_matches('/')
    }

    /// The path that every route is under: empty, or such as `/go`.
    pub fn path(&self) -> &str {
        &self.1
    }

    pub fn is_https(&self) -> bool {
        self.0.scheme() == "https"
    }

    pub fn host(&self) -> &str {
        host_name(&self.0)
    }

    /// A link to a page of the dashboard. The token is in the fragment, which reaches no server's log.
    pub(crate) fn token_link(&self, page: &str, token: &str) -> String {
        format!("{self}/dashboard/{page}#token={token}")
    }

    /// The host, with its port if that is not the scheme's own.
    pub fn domain(&self) -> &str {
        &self.0[Position::BeforeHost..Position::AfterPort]
    }

    /// Whether `domain` names this host, with or without its port.
    pub fn has_domain(&self, domain: &str) -> bool {
        domain.eq_ignore_ascii_case(self.domain())
            || Host::parse(domain).ok() == self.0.host().map(|host| host.to_owned())
    }

    /// What follows the base path and its slash in `path`, if `path` is under it.
    #[inline]
    pub fn strip<'a>(&self, path: &'a str) -> Option<&'a str> {
        match if self.path().is_empty() { path } else { path.strip_prefix(self.path())? } {
            "" => Some(""),
            rest => rest.strip_prefix('/'),
        }
    }

    /// The slug in `text`, if `text` is a short URL of this instance.
    pub(crate) fn slug_within<'a>(&self, text: &'a str) -> Option<Cow<'a, str>> {
        from_path(text.strip_prefix(self.as_str())?.strip_prefix('/')?)
    }

    /// Whether a visit to `url` would be answered by one of the main domain's short links.
    pub(crate) fn is_short_link(&self, url: &Url) -> bool {
        self.path_of(url).is_some_and(|rest| !rest.is_empty() && !is_route(rest))
    }

    pub(crate) fn is_root(&self, url: &Url) -> bool {
        self.path_of(url) == Some("")
    }

    /// What follows this address and its slash in `url`, if `url` is under it.
    fn path_of<'a>(&self, url: &'a Url) -> Option<&'a str> {
        let ours = &self.0;
        // Without a port, http and https count as one site, since one redirects to the other.
        let same_port =
            url.port() == ours.port() || url.port_or_known_default() == ours.port_or_known_default();
        let same_host = host_name(url) == host_name(ours) || is_this_machine(url) && is_this_machine(ours);
        self.strip(url.path()).filter(|_| same_port && same_host)
    }
}

fn host_name(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_end_matches('.')
}

pub(crate) fn is_this_machine(url: &Url) -> bool {
    match url.host() {
        // A scheme other than the web's has its IPv4 address as a name.
        Some(Host::Domain(_)) => matches!(host_name(url), "localhost" | "127.0.0.1"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}
