//! Random secrets that are shown once and stored as hashes.

use rand::distr::{Alphanumeric, SampleString};

/// 238 random bits.
pub(crate) fn generate() -> String {
    Alphanumeric.sample_string(&mut rand::rng(), 40)
}

/// A fast hash is enough for a secret that cannot be guessed.
pub(crate) fn hash(secret: &str) -> [u8; 32] {
    blake3::hash(secret.as_bytes()).into()
}

/// Compares in constant time.
pub(crate) fn are_equal(one: &str, other: &str) -> bool {
    blake3::hash(one.as_bytes()) == blake3::hash(other.as_bytes())
}
