//! Destinations: parsed and serialised once by the WHATWG rules, and never rewritten otherwise.

pub(crate) mod private;
pub(crate) mod query;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::{Code, Engine, Error, Result};

const MAX_BYTES: usize = 32 * 1024;

/// An http(s) URL that links may lead to. It is ASCII with no controls, so it is safe in a header.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Destination(String);

impl Destination {
    /// Reads what a user typed. No name is resolved and nothing is fetched.
    pub(crate) fn parse(typed: &str, engine: &Engine) -> Result<Self> {
        let (url, config) = (normalise(typed)?, &engine.config);
        if !url.username().is_empty() || url.password().is_some() {
            return refuse(
                "the URL has credentials (a name or password before an @), which can disguise its real host; remove them",
            );
        }
        let is_served = |host: &str| {
            let sites = engine.directory.read();
            let site = sites.at(host.as_bytes());
            site.workspace.is_some() && !site.is_removed
        };
        if config.base_url.is_short_link(&url)
            || url.port().is_none() && url.host_str().is_some_and(is_served)
        {
            return refuse("the URL is a short link of this instance; give the address that it leads to");
        }
        if !config.allow_private_targets && url.host().is_some_and(|host| private::is_private(&host)) {
            return refuse(
                "the URL's host is a loopback, private or link-local one; to allow those, set BREVI_ALLOW_PRIVATE_TARGETS=true",
            );
        }
        Ok(Self(url.into()))
    }

    /// As [`parse`](Self::parse), for a field other than `url`.
    pub(crate) fn parse_in(field: &str, typed: &str, engine: &Engine) -> Result<Self> {
        Self::parse(typed, engine)
            .map_err(|error| Error::new(error.code, format!("{field}: {}", error.message)).in_field(field))
    }

    /// Wraps one that was checked before it was stored.
    pub(crate) fn from_store(url: String) -> Self {
        Self(url)
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn into_string(self) -> String {
        self.0
    }
}

/// The http(s) URL that a browser would open if given `typed`.
pub(crate) fn normalise(typed: &str) -> Result<Url> {
    // Pasted text can carry a byte-order mark or a zero-width space, which are not "white space".
    let text = typed.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{FEFF}' | '\u{200B}'));
    if text.len() > MAX_BYTES {
        return too_long();
    }
    // A browser would drop tabs and line breaks in silence, and so join two pasted URLs into one.
    if let Some(c) = text.chars().find(|c| c.is_control()) {
        return refuse(format!("the URL contains the control character U+{:04X}; remove it", c as u32));
    }
    let parsed = match scheme(text) {
        Some(scheme) if scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https") => {
            Url::parse(text)
        }
        Some(scheme) => return refuse(format!("only http and https URLs are allowed, not {:.32}:", scheme)),
        None if starts_with_host(text) => Url::parse(&format!("https://{text}")),
        None => return refuse("this is not a URL; give one such as https://example.com/page"),
    };
    match parsed {
        Ok(url) if url.as_str().len() > MAX_BYTES => too_long(),
        Ok(url) => Ok(url),
        Err(error) => refuse(format!("this is not a valid URL: {error}")),
    }
}

/// The scheme that `text` starts with. `example.com:8080/page` has none: that is a host and port.
fn scheme(text: &str) -> Option<&str> {
    let (name, rest) = text.split_once(':')?;
    let is_scheme = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    let port = authority(rest);
    let is_host_and_port =
        is_host_name(name) && !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
    (is_scheme && !is_host_and_port).then_some(name)
}

/// A lone word is more likely a slip than a host, so a host without a scheme needs a dot.
fn starts_with_host(text: &str) -> bool {
    let authority = authority(text.strip_prefix("//").unwrap_or(text));
    authority.starts_with('[')
        || !authority.starts_with('.') && is_host_name(authority.split(':').next().unwrap_or_default())
}

fn is_host_name(name: &str) -> bool {
    name.contains(['.', '。']) || name.eq_ignore_ascii_case("localhost")
}

fn authority(text: &str) -> &str {
    text.split(['/', '\\', '?', '#']).next().unwrap_or_default()
}

fn too_long<T>() -> Result<T> {
    refuse(format!("the URL is longer than {} KiB", MAX_BYTES / 1024))
}

fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::new(Code::InvalidUrl, message).in_field("url"))
}
