//! The stored forms of clicks. Each starts with a version byte.

mod batch;
mod columns;
mod dictionary;
mod link_clicks;
mod packing;
mod totals;

use brevi_sql::Error;
use serde::{Deserialize, Serialize};

pub(crate) use self::batch::Batch;
pub(crate) use self::columns::{Columns, Field};
pub(crate) use self::dictionary::{Dictionary, MAX_VALUES, Names, Renumbering};
use self::link_clicks::LinkClicks;
pub(crate) use self::totals::{QUARTER, Quarter, Sighting, Tally, Totals, Visitors};
use crate::error::damaged;

const VERSION: u8 = 1;

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(value, vec![VERSION]).expect("a vector takes any number of bytes")
}

pub(crate) fn decode<'a, T: Deserialize<'a>>(stored: &'a [u8]) -> Result<T, Error> {
    match stored {
        [VERSION, rest @ ..] => postcard::from_bytes(rest).map_err(damaged),
        _ => Err(damaged("clicks are in a format that this release does not know")),
    }
}

/// Brings `bytes` into the processor's cache at the speed of a copy. Left to their parser, they would
/// be waited for one line at a time.
pub(crate) fn warm(bytes: &[u8]) {
    std::hint::black_box(bytes.iter().step_by(64).fold(0, |sum: u8, byte| sum.wrapping_add(*byte)));
}
