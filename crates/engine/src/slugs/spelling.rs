//! The spellings of one slug: in a URL, in another case, and at the end of a sentence.

use std::borrow::Cow;

use icu_casemap::CaseMapper;
use icu_normalizer::ComposingNormalizerBorrowed;
use icu_properties::props::{BinaryProperty, DefaultIgnorableCodePoint};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// No slug is this long, even percent-encoded.
const MAX_PATH_BYTES: usize = 4096;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b'/');

pub(crate) fn nfc(text: &str) -> Cow<'_, str> {
    ComposingNormalizerBorrowed::new_nfc().normalize(text)
}

/// The slug that a request path spells, or `None` if it cannot be one.
pub(crate) fn from_path(path: &str) -> Option<Cow<'_, str>> {
    if path.is_empty() || path.len() > MAX_PATH_BYTES {
        return None;
    }
    if path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'%') {
        return Some(Cow::Borrowed(path));
    }
    let decoded = percent_decode_str(path).decode_utf8().ok()?;
    (!decoded.contains('\0')).then(|| Cow::Owned(nfc(&decoded).into_owned()))
}

pub(crate) fn short_url(root: &str, slug: &str) -> String {
    let mut url = [root, "/"].concat();
    url.extend(utf8_percent_encode(slug, ESCAPED));
    url
}

/// The form in which slugs that look alike but for case, or for invisible characters, are equal.
/// It is stored, so it relies on Unicode's promise that case folding is stable.
pub(crate) fn fold(slug: &str) -> String {
    if slug.is_ascii() {
        return slug.to_ascii_lowercase();
    }
    slug.chars()
        .filter(|&c| !DefaultIgnorableCodePoint::for_char(c))
        .map(|c| CaseMapper::new().simple_fold(c))
        .collect()
}

/// Drops a final slash and whatever a sentence, a bracket or a quote left on the end.
pub(crate) fn without_trailing_punctuation(slug: &str) -> &str {
    slug.trim_end_matches(|c: char| {
        c.is_whitespace() || "/.,;:!?)]}>\"'`*…”’»›。、，；：！？）」』】".contains(c)
    })
}
