//! One record of the click store. It never holds the visitor's address.

use super::DIMENSIONS;
use crate::ids::{LinkId, WorkspaceId};

/// Seconds in a UTC day.
pub(crate) const DAY: u32 = 86_400;

/// The `visitor` of a record that stands for a link's whole day, once its detail has been given up.
pub(crate) const DAILY_TOTAL: u64 = 0;
/// The bit of `visitor` that marks the rest as a visitor's hash. Imported clicks that came without a
/// visitor have a hash of their row there instead.
pub(crate) const PERSON: u64 = 1 << 48;
pub(crate) const VISITOR_BITS: u32 = 49;

/// The order of a run. Records with one key are the same click to an import.
pub(crate) type Key = (LinkId, u64, u32, u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Click {
    pub link: LinkId,
    /// A hash of 48 bits, and [`PERSON`].
    pub visitor: u64,
    /// 32 bits, to keep a record small.
    pub workspace: u32,
    /// Since 1970.
    pub second: u32,
    /// Zero for a click that Brevi served. For an imported one, a short hash of its row.
    pub origin: u32,
    /// How many clicks this stands for: more than one only in history that came as a total.
    pub count: u32,
    /// The visitors among those, where the record has no hash to tell them by.
    pub visitors: u32,
    /// For each dimension, a number in the dictionary that the record is kept with.
    pub values: [u16; DIMENSIONS],
    pub is_bot: bool,
}

impl Click {
    /// One click by a person, of whom nothing is known.
    pub(crate) fn new(workspace: WorkspaceId, link: LinkId, second: u32) -> Self {
        let (workspace, values) = (workspace.0 as u32, [0; DIMENSIONS]);
        Self {
            link,
            visitor: DAILY_TOTAL + 1,
            workspace,
            second,
            origin: 0,
            count: 1,
            visitors: 0,
            values,
            is_bot: false,
        }
    }

    /// The `visitor` of someone with this hash.
    pub(crate) fn visitor_from(hash: u64) -> u64 {
        PERSON | hash >> 16
    }

    pub(crate) fn key(&self) -> Key {
        (self.link, self.visitor, self.second, self.origin)
    }

    pub(crate) fn day(&self) -> u32 {
        self.second / DAY
    }
}
