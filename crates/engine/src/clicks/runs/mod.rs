//! Runs: a workspace's clicks of one UTC day, sorted by link and visitor and cut into segments.
//!
//! A run never changes. A day gets one from each fold, and they are then merged. Sorted this way, a
//! link's clicks are one seek away, and visitors are counted exactly by comparing neighbours.

mod jobs;
mod piles;
mod reader;
mod rewrite;
mod rules;
pub(super) mod table;
mod writer;

pub(super) use self::jobs::Job;
pub(super) use self::piles::Piles;
pub(super) use self::reader::{Fetch, Fetched};
pub(crate) use self::reader::{Piece, Run};
pub(super) use self::rewrite::Plan;
pub(super) use self::rules::Rule;
pub(super) use self::writer::NewRun;
