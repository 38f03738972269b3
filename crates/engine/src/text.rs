//! The checks on free text that users give.

use crate::{Error, Result};

/// Text of at most `max` characters, with no control characters.
pub(crate) fn check_line(field: &str, text: &str, max: usize) -> Result<()> {
    check(field, text, max, &[])
}

/// As [`check_line`], but tabs and line breaks are allowed.
pub(crate) fn check_lines(field: &str, text: &str, max: usize) -> Result<()> {
    check(field, text, max, &['\t', '\n', '\r'])
}

fn check(field: &str, text: &str, max: usize, allowed: &[char]) -> Result<()> {
    if text.len() > max && text.chars().count() > max {
        return Err(Error::invalid(field, format!("{field} is longer than {max} characters")));
    }
    match text.chars().find(|c| c.is_control() && !allowed.contains(c)) {
        Some(c) => Err(Error::invalid(
            field,
            format!("{field} contains the control character U+{:04X}; remove it", c as u32),
        )),
        None => Ok(()),
    }
}

/// A name that is safe in a URL, a header and a mail.
pub(crate) fn check_name(field: &str, name: &str) -> Result<()> {
    if (1..=64).contains(&name.len())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    {
        return Ok(());
    }
    Err(Error::invalid(field, format!("{field} must be 1 to 64 small letters, digits and hyphens")))
}
