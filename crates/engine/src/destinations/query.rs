//! Adds parameters to a destination without touching the rest of it.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashSet;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

/// The parameter that a QR code adds to a short link. It marks a scan, and is never passed on.
pub(crate) const SCAN_MARK: &str = "qr=1";
/// Browsers have encoded these already. From another client, they could not stand in a header or a query.
const UNSAFE: &AsciiSet = &CONTROLS.add(b' ');

/// Where the query of `url` is, without its `?`. With none, it is the empty span before any fragment.
pub(crate) fn span(url: &str) -> Range<usize> {
    let end = memchr::memchr(b'#', url.as_bytes()).unwrap_or(url.len());
    memchr::memchr(b'?', &url.as_bytes()[..end]).map_or(end, |mark| mark + 1)..end
}

fn name(pair: &str) -> Cow<'_, str> {
    form_urlencoded::parse(pair.as_bytes()).next().map(|(name, _)| name).unwrap_or_default()
}

/// `url` with the parameters of `query` after its own, byte for byte, in place of any with the same names.
/// `None` if there are none to add.
pub(crate) fn merge(url: &str, query: &str) -> Option<String> {
    let added = Vec::from_iter(
        query.split('#').next()?.split('&').filter(|pair| !pair.is_empty() && *pair != SCAN_MARK),
    );
    if added.is_empty() {
        return None;
    }
    let (own, names) = (span(url), HashSet::from_iter(added.iter().map(|pair| name(pair))));
    let mut merged = String::with_capacity(url.len() + query.len() + 1);
    merged.push_str(url[..own.start].strip_suffix('?').unwrap_or(&url[..own.start]));
    let kept =
        url[own.clone()].split_terminator('&').filter(|pair| pair.is_empty() || !names.contains(&name(pair)));
    for (index, pair) in kept.chain(added).enumerate() {
        merged.push(if index == 0 { '?' } else { '&' });
        merged.extend(utf8_percent_encode(pair, UNSAFE));
    }
    Some(merged + &url[own.end..])
}
