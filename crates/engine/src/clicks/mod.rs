//! Clicks: from a buffer in memory, through the journal, into sorted runs of packed columns.
//!
//! Everything else reads them through [`Selection`] and [`days`](read::days), or as counts.

mod cache;
mod click;
mod counts;
mod dimension;
mod erase;
mod fold;
pub(crate) mod format;
mod import;
mod journal;
mod merge;
pub(crate) mod read;
mod record;
mod runs;
mod selection;
mod upkeep;

pub(crate) use self::cache::ReadCache;
pub(crate) use self::click::{Click, DAILY_TOTAL, DAY, Key, PERSON, VISITOR_BITS};
pub(crate) use self::counts::{Count, Rank};
pub(crate) use self::dimension::{DIMENSIONS, Dimension, OTHER, UNKNOWN};
pub(crate) use self::import::Staging;
pub(crate) use self::merge::Merge;
pub(crate) use self::record::{Recorder, Spool};
pub(crate) use self::selection::{Exclusions, Links, Selection};

#[cfg(test)]
mod tests;
