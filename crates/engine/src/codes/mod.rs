//! Generated codes: numbers from a leased block, passed through a keyed permutation.

mod alphabet;
mod format;
mod lease;
mod pool;

pub use alphabet::Alphabet;
pub(crate) use format::CodeFormat;
pub(crate) use lease::Lease;
pub use pool::CodePool;
