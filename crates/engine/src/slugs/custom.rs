//! The rules for a slug that a user chooses.

use icu_properties::props::{
    BinaryProperty, DefaultIgnorableCodePoint, EmojiComponent, EnumeratedProperty, ExtendedPictographic,
    GeneralCategory, GeneralCategoryGroup,
};

use super::Reserved;
use super::spelling::nfc;
use crate::{Code, Error, Result};

const MAX_CHARACTERS: usize = 128;
const MAX_ADOPTED: usize = 255;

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

    /// Checks a slug that worked elsewhere, and so only has to be one that a visit can reach. An admin may keep
    /// those that are reserved by policy.
    pub(crate) fn adopt(text: &str, reserved: Option<&Reserved>, is_admin: bool) -> Result<String> {
        let refuse = |code, message: &str| Err(Error::new(code, message).in_field("slug"));
        let slug = nfc(&text[..text.floor_char_boundary(16 * MAX_ADOPTED)]);
        if !(1..=MAX_ADOPTED).contains(&slug.chars().count()) {
            refuse(Code::InvalidSlug, &format!("an imported slug has 1 to {MAX_ADOPTED} characters"))
        } else if slug.contains(char::is_control) || slug.split('/').any(|part| matches!(part, "." | "..")) {
            refuse(Code::InvalidSlug, "a slug cannot have a control character, or `.` or `..` as a part")
        } else if super::is_never_a_slug(&slug) || reserved.is_some() && super::is_route(&slug) {
            refuse(
                Code::SlugReserved,
                "Brevi answers at this path itself; on an added domain, most such slugs are free",
            )
        } else if !is_admin
            && reserved.is_some_and(|reserved| reserved.contains(&slug) || slug.ends_with('+'))
        {
            // With a plus, it would answer in place of the preview of someone else's link.
            refuse(Code::SlugReserved, "this slug is reserved, and only an admin can import it")
        } else {
            Ok(slug.into_owned())
        }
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
