//! The characters that codes are made of.

use std::str::FromStr;

const BASE62: &str = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// Ten or more different ASCII letters and digits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alphabet(String);

impl Alphabet {
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl Default for Alphabet {
    fn default() -> Self {
        Self(BASE62.into())
    }
}

impl FromStr for Alphabet {
    type Err = &'static str;

    /// Takes `base62`, `print` (base62 without the look-alikes `0OIl`), or the characters themselves.
    fn from_str(text: &str) -> Result<Self, &'static str> {
        let is_first = |(index, c): (usize, char)| c.is_ascii_alphanumeric() && text.find(c) == Some(index);
        match text {
            "base62" => Ok(Self::default()),
            "print" => Ok(Self(BASE62.replace(['0', 'O', 'I', 'l'], ""))),
            _ if text.len() >= 10 && text.char_indices().all(is_first) => Ok(Self(text.into())),
            _ => Err("it must be base62, print, or ten or more different ASCII letters and digits"),
        }
    }
}
