//! Clicks in the order that they came, with their dictionary: what the journal holds.

use brevi_sql::Error;
use serde_bytes::Bytes;

use super::{Columns, Dictionary};
use crate::clicks::Click;

/// Few enough that a batch's values always fit one dictionary.
const MAX_CLICKS: usize = 32 * 1024;

#[derive(Default)]
pub(crate) struct Batch {
    pub dictionary: Dictionary,
    pub clicks: Vec<Click>,
}

impl Batch {
    pub(crate) fn is_full(&self) -> bool {
        self.clicks.len() >= MAX_CLICKS
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        super::encode(&(Bytes::new(&self.dictionary.encode()), Bytes::new(&Columns::pack(&self.clicks))))
    }

    /// The stored dictionary, which not every reader needs, and the clicks.
    pub(crate) fn parse(stored: &[u8]) -> Result<(&[u8], Columns<'_>), Error> {
        let (names, clicks) = super::decode(stored)?;
        Ok((names, Columns::parse(clicks)?))
    }
}
