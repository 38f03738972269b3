//! Paging: a place in a list as text, and the length of a page.

use crate::{Error, Result};

/// The check digits catch a cursor that was cut short, or is from another `list`.
pub(crate) fn write(list: &str, place: &[i64]) -> String {
    let place: String = place.iter().map(|number| format!("{number:x}-")).collect();
    format!("{place}{:.8}", blake3::hash(format!("{list} {place}").as_bytes()).to_hex().as_str())
}

pub(crate) fn parse<const N: usize>(list: &str, text: &str) -> Result<[i64; N]> {
    let numbers: Vec<_> =
        text.split('-').take(N).map_while(|part| i64::from_str_radix(part, 16).ok()).collect();
    numbers.try_into().ok().filter(|place: &[i64; N]| write(list, place) == text).ok_or_else(|| {
        Error::invalid(
            "cursor",
            "this cursor is not valid; pass the next_cursor of the page before, with the same parameters",
        )
    })
}

/// The length of a page.
pub(crate) fn check_limit(limit: Option<usize>, default: usize) -> Result<usize> {
    const MAX: usize = 1000;
    let limit = Some(limit.unwrap_or(default)).filter(|limit| (1..=MAX).contains(limit));
    limit.ok_or_else(|| Error::invalid("limit", format!("limit must be from 1 to {MAX}")))
}
