//! Generated codes: numbers from a leased block, passed through a keyed permutation.

mod alphabet;
mod format;
mod lease;
mod pool;

pub use alphabet::Alphabet;
pub(crate) use format::CodeFormat;
pub(crate) use lease::shape;
pub(crate) use lease::{Lease, set_aside};
pub use pool::CodePool;
