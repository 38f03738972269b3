//! The rules for a slug that a user chooses.

use icu_properties::props::{
    BinaryProperty, DefaultIgnorableCodePoint, EmojiComponent, EnumeratedProperty, ExtendedPictographic,
    GeneralCategory, GeneralCategoryGroup,
};

use super::Reserved;
use super::spelling::nfc;
use crate::{Code, Error, Result};

const MAX_CHARACTERS: usize = 128;

/// A valid custom slug, in NFC and otherwise as typed.
#[derive(Clone, Debug)]
pub(crate) struct Slug(String);

impl Slug {
    /// `reserved` is `None` on an added domain.
    pub(crate) fn parse(text: &str, reserved: Option<&Reserved>) -> Result<Self> {
        let invalid = |message: String| Err(Error::new(Code::InvalidSlug, message).in_field("slug"));
        // Composing shortens text by a small factor at most, so far longer input is not normalised.
        let slug = if text.len() > 16 * MAX_CHARACTERS { text.into() } else { nfc(text) };
        if !(1..=MAX_CHARACTERS).contains(&slug.chars().count()) {
            return invalid(format!("a slug has 1 to {MAX_CHARACTERS} characters"));
        }
        if slug.ends_with('.') {
            return invalid("a slug cannot end with a dot".into());
        }
        for segment in slug.split('/') {
            if matches!(segment, "" | "." | "..") {
                return invalid(
                    "a slash goes between two parts of a slug, and no part may be `.` or `..`".into(),
                );
            }
            let mut characters = segment.char_indices();
            if let Some((_, c)) =
                characters.find(|&(at, c)| !(stands_alone(c) || at > 0 && attaches(c, &segment[..at])))
            {
                return invalid(format!(
                    "a slug cannot contain {c:?} there; use letters, digits, emoji and - _ . ~ /"
                ));
            }
        }
        if reserved
            .map_or_else(|| super::is_never_a_slug(&super::fold(&slug)), |reserved| reserved.contains(&slug))
        {
            return Err(Error::new(
                Code::SlugReserved,
                format!("the slug `{slug}` is reserved; choose another"),
            )
            .in_field("slug"));
        }
        Ok(Self(slug.into_owned()))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

/// A visible letter, digit or emoji, or one of our separators.
fn stands_alone(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphanumeric() || "-_.~".contains(c);
    }
    let category = GeneralCategory::for_char(c);
    let is_letter_or_digit = GeneralCategoryGroup::Letter.contains(category)
        || matches!(category, GeneralCategory::DecimalNumber | GeneralCategory::LetterNumber);
    // The halves of a flag and the skin tones are emoji components that show by themselves.
    let is_emoji = ExtendedPictographic::for_char(c)
        || EmojiComponent::for_char(c) && GeneralCategoryGroup::Symbol.contains(category);
    (is_letter_or_digit || is_emoji) && !DefaultIgnorableCodePoint::for_char(c)
}

/// A mark, joiner or emoji selector that belongs to the text `before` it.
fn attaches(c: char, before: &str) -> bool {
    let is_mark = GeneralCategoryGroup::Mark.contains(GeneralCategory::for_char(c));
    if !DefaultIgnorableCodePoint::for_char(c) {
        return is_mark;
    }
    // An invisible character after plain ASCII could only disguise a slug. A keycap is the exception.
    let has_use = before.ends_with(|last: char| !last.is_ascii() || last.is_ascii_digit() && c == '\u{FE0F}');
    has_use && (is_mark || c == '\u{200C}' || EmojiComponent::for_char(c))
}
