//! A place in a list, as text: the last link shown and, when sorting by clicks, its count.

use super::Sort;
use crate::clicks::Rank;
use crate::ids::LinkId;
use crate::{Error, Result};

pub(super) fn write(last: Rank, sort: Sort) -> String {
    let place = format!("{:x}-{:x}", last.link.0, last.clicks);
    // The check digits catch a cursor that was cut short, or is from the other order.
    format!("{place}-{:.8}", blake3::hash(format!("{sort:?} {place}").as_bytes()).to_hex().as_str())
}

pub(super) fn parse(text: &str, sort: Sort) -> Result<Rank> {
    let mut numbers = text.split('-').map_while(|part| i64::from_str_radix(part, 16).ok());
    let rank = numbers.next().zip(numbers.next()).map(|(link, clicks)| Rank { clicks, link: LinkId(link) });
    rank.filter(|&rank| write(rank, sort) == text).ok_or_else(|| {
        Error::invalid(
            "cursor",
            "this cursor is not valid; pass the next_cursor of the page before, with the same sort",
        )
    })
}
