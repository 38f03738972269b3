//! What clicks can be broken down and filtered by, and the one spelling of each value.

use std::borrow::Cow;

pub(crate) const UNKNOWN: &str = "unknown";
pub(crate) const OTHER: &str = "other";
/// The referrer of a visit that named none.
const DIRECT: &str = "direct";
const MAX_VALUE_BYTES: usize = 200;
const MAX_HOST_BYTES: usize = 253;

macro_rules! dimensions {
    ($($variant:ident $name:literal,)*) => {
        /// The order is that of the stored columns, so a new one goes last.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Dimension { $($variant),* }

        pub(crate) const DIMENSIONS: usize = [$($name),*].len();

        impl Dimension {
            pub(crate) const ALL: [Self; DIMENSIONS] = [$(Self::$variant),*];

            pub(crate) fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }
        }
    };
}

dimensions! {
    Country "country",
    City "city",
    Device "device",
    Os "os",
    Browser "browser",
    Language "language",
    Referrer "referrer",
    Source "source",
    Rule "rule",
    Variant "variant",
    UtmSource "utm_source",
    UtmMedium "utm_medium",
    UtmCampaign "utm_campaign",
    Alias "alias",
}

impl Dimension {
    /// Those that users see. `Alias` holds the marks from which a click's slug and domain follow.
    pub(crate) fn shown() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|dimension| *dimension != Self::Alias)
    }

    /// The value that `text` stands for, whether it is from a visit, a file or a filter. It has no
    /// control characters. The error says what the text should have been.
    pub(crate) fn value(self, text: &str) -> Result<Cow<'_, str>, &'static str> {
        let text = text.trim();
        if let Some(word) = [UNKNOWN, OTHER].into_iter().find(|word| text.eq_ignore_ascii_case(word)) {
            return Ok(word.into());
        }
        let one_of = |words: &[&'static str]| {
            words.iter().find(|word| text.eq_ignore_ascii_case(word)).map(|&word| word.into())
        };
        let is_letters = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphabetic());
        match self {
            _ if text.is_empty() => Ok(if self == Self::Referrer { DIRECT } else { UNKNOWN }.into()),
            Self::Country if text.len() == 2 && is_letters(text) => Ok(text.to_ascii_uppercase().into()),
            Self::Country => Err("a two-letter country code, such as GB"),
            Self::Device => {
                one_of(&["desktop", "mobile", "tablet"]).ok_or("desktop, mobile, tablet or other")
            }
            Self::Source => one_of(&["link", "qr"]).ok_or("link or qr"),
            Self::Language => {
                let end = text.bytes().position(|byte| b"-_,; ".contains(&byte)).unwrap_or(text.len());
                let is_code = (2..=3).contains(&end) && is_letters(&text[..end]);
                is_code.then(|| lower(&text[..end])).ok_or("a language code, such as en")
            }
            Self::Referrer => host(text).ok_or("a host or a URL"),
            _ if text.contains(char::is_control) => Err("text without control characters"),
            _ => Ok(text[..text.floor_char_boundary(MAX_VALUE_BYTES)].trim_end().into()),
        }
    }
}

fn lower(text: &str) -> Cow<'_, str> {
    if text.bytes().any(|byte| byte.is_ascii_uppercase()) {
        text.to_ascii_lowercase().into()
    } else {
        text.into()
    }
}

fn host(text: &str) -> Option<Cow<'_, str>> {
    // A browser sends a host that is already in its final form, and parsing that would cost more
    // than all the other work on a click.
    let rest = text.strip_prefix("https://").or_else(|| text.strip_prefix("http://")).unwrap_or(text);
    let is_plain = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-' | b'_');
    let end = rest.bytes().position(|byte| !is_plain(byte)).unwrap_or(rest.len());
    let host: Cow<'_, str> = match rest.as_bytes().get(end) {
        None | Some(b'/') => rest[..end].into(),
        _ if text.contains("://") => url::Url::parse(text).ok()?.host_str()?.to_ascii_lowercase().into(),
        _ => url::Url::parse(&format!("https://{text}")).ok()?.host_str()?.to_owned().into(),
    };
    // Other schemes allow stranger hosts, which would not be read back from an export.
    ((1..=MAX_HOST_BYTES).contains(&host.len()) && (host.starts_with('[') || host.bytes().all(is_plain)))
        .then_some(host)
}
