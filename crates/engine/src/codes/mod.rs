//! Generated codes: numbers from a leased block, passed through a keyed permutation.

mod alphabet;
mod format;
mod lease;

pub use alphabet::Alphabet;
pub(crate) use format::CodeFormat;
pub(crate) use lease::Lease;
