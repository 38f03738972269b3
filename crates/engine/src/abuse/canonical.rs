//! A URL in Safe Browsing's canonical form, in which its different spellings are one.

use std::fmt::Write;
use std::net::Ipv4Addr;

use url::Host;

/// No name in DNS is longer.
const MAX_HOST_BYTES: usize = 253;

/// The host, the path and the query, with no scheme, port or fragment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Canonical {
    text: String,
    host_end: usize,
}

impl Canonical {
    /// `url` is as the WHATWG rules serialise it, as every destination is.
    pub(super) fn of(url: &str) -> Self {
        let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
        let rest = &rest[..rest.find('#').unwrap_or(rest.len())];
        let (authority, target) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let host = &authority[authority.rfind('@').map_or(0, |at| at + 1)..];
        let host = &host[..host.rfind(':').filter(|_| !host.ends_with(']')).unwrap_or(host.len())];
        let mut text = String::with_capacity(rest.len());
        push_host(&mut text, host);
        let host_end = text.len();
        if target.contains('%') || target.contains("//") {
            push_target(&mut text, &unescaped(target));
        } else {
            text.push_str(target);
        }
        Self { text, host_end }
    }

    pub(super) fn as_str(&self) -> &str {
        &self.text
    }

    pub(super) fn host(&self) -> &str {
        &self.text[..self.host_end]
    }

    /// The host, and then each domain above it.
    pub(super) fn hosts(&self) -> impl Iterator<Item = &str> {
        let all = std::iter::successors(Some(self.host()), |host| Some(host.split_once('.')?.1));
        all.filter(|host| host.len() <= MAX_HOST_BYTES)
    }

    /// What Safe Browsing may list this URL under: up to five hosts, each with up to six paths.
    pub(super) fn expressions(&self) -> Vec<String> {
        let (host, target) = self.text.split_at(self.host_end);
        let mut hosts = vec![host];
        if let Ok(Host::Domain(_)) = Host::parse(host) {
            // Browsers leave out the private section of the Public Suffix List.
            let is_public_suffix = |name: &str| {
                psl::suffix(name.as_bytes())
                    .is_some_and(|suffix| suffix == name && suffix.typ() != Some(psl::Type::Private))
            };
            let above = Vec::from_iter(self.hosts().take_while(|name| !is_public_suffix(name)));
            hosts.extend(above.into_iter().rev().take(4).filter(|name| *name != host));
        }
        let path = &target[..target.find('?').unwrap_or(target.len())];
        let mut paths = vec![target, path];
        paths.extend(path.match_indices('/').take(4).map(|(at, _)| &path[..=at]));
        paths.sort_unstable();
        paths.dedup();
        hosts.iter().flat_map(|host| paths.iter().map(move |path| [*host, path].concat())).collect()
    }
}

fn push_host(out: &mut String, host: &str) {
    if !host.starts_with(['.', '[']) && !host.ends_with('.') && !host.contains("..") {
        return out.push_str(host);
    }
    let name = Vec::from_iter(host.split('.').filter(|label| !label.is_empty())).join(".");
    let _ = match Host::parse(&name) {
        Ok(Host::Ipv6(address)) => match address.segments() {
            [0, 0, 0, 0, 0, 0xffff, ..] | [0x64, 0xff9b, 0, 0, 0, 0, ..] => {
                write!(out, "{}", Ipv4Addr::from_bits(address.to_bits() as u32))
            }
            _ => out.write_str(&name),
        },
        Ok(host) => write!(out, "{host}"),
        Err(_) => out.write_str(&name),
    };
}

/// Unescapes until no escape is left, in one pass however deeply they nest.
fn unescaped(text: &str) -> Vec<u8> {
    let (mut bytes, digit) = (Vec::with_capacity(text.len()), |byte| char::from(byte).to_digit(16));
    for byte in text.bytes() {
        bytes.push(byte);
        while let [.., b'%', high, low] = bytes[..]
            && let Some((high, low)) = digit(high).zip(digit(low))
        {
            bytes.splice(bytes.len() - 3.., [(high * 16 + low) as u8]);
        }
    }
    bytes
}

fn push_target(out: &mut String, target: &[u8]) {
    let (path, query) = target.split_at(memchr::memchr(b'?', target).unwrap_or(target.len()));
    let (mut segments, mut is_folder) = (Vec::new(), true);
    for segment in path.split(|byte| *byte == b'/') {
        is_folder = matches!(segment, b"" | b"." | b"..");
        if segment == b".." {
            segments.pop();
        } else if !is_folder {
            segments.push(segment);
        }
    }
    segments.extend(is_folder.then_some(&[][..]));
    for &byte in segments.iter().flat_map(|segment| b"/".iter().chain(*segment)).chain(query) {
        match byte {
            ..=b' ' | 127.. | b'#' | b'%' => out.push_str(percent_encoding::percent_encode_byte(byte)),
            _ => out.push(byte.into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(typed: &str) -> Canonical {
        Canonical::of(crate::destinations::normalise(typed).unwrap().as_str())
    }

    #[test]
    fn every_spelling_of_a_url_comes_to_one() {
        for (typed, canonical) in [
            ("HTTPS://Bad.Example:8443#top", "bad.example/"),
            ("http://u:p@..bad...example../a", "bad.example/a"),
            ("http://bücher.example/ü?ü", "xn--bcher-kva.example/%C3%BC?%C3%BC"),
            ("http://bad.example/%2561%25%36%32/%252525/%zz", "bad.example/ab/%25/%25zz"),
            ("http://bad.example//a///b/%252e%252e/./c//?x=//..%2f%23", "bad.example/a/c/?x=//../%23"),
            ("http://bad.example/a b%7f?", "bad.example/a%20b%7F?"),
            ("http://0xcb.0.0161.9/", "203.0.113.9/"),
            ("http://3405803785../", "203.0.113.9/"),
            ("http://[::ffff:203.0.113.9]:81/", "203.0.113.9/"),
            ("http://[64:ff9b::cb00:7109]/", "203.0.113.9/"),
            ("http://[2001:0DB8:0:0::1]/", "[2001:db8::1]/"),
        ] {
            assert_eq!(of(typed).as_str(), canonical, "{typed}");
        }
        assert_eq!(of(&format!("a.example/%{}41", "25".repeat(16_000))).as_str(), "a.example/A");
    }

    #[test]
    fn expressions_are_built_up_from_the_registered_domain() {
        let expressions = |typed| of(typed).expressions().join(" ");
        assert_eq!(expressions("shop.co.uk/a?b"), "shop.co.uk/ shop.co.uk/a shop.co.uk/a?b");
        assert_eq!(expressions("http://203.0.113.9/a/"), "203.0.113.9/ 203.0.113.9/a/");
        assert_eq!(expressions("me.github.io"), "me.github.io/ github.io/");
        assert_eq!(
            expressions("u.v.w.x.y.z.com"),
            "u.v.w.x.y.z.com/ z.com/ y.z.com/ x.y.z.com/ w.x.y.z.com/"
        );
        assert_eq!(expressions("z.com/1/2/3/4/5"), "z.com/ z.com/1/ z.com/1/2/ z.com/1/2/3/ z.com/1/2/3/4/5");
    }
}
