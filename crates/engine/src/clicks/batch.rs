//! The stored form of clicks: a version byte, then the records of that version in postcard.

use serde::{Deserialize, Serialize};

use crate::error::damaged;
use crate::ids::{LinkId, WorkspaceId};

const VERSION: u8 = 1;

/// One redirect. It never holds the visitor's address.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Click {
    pub link: LinkId,
    pub workspace: WorkspaceId,
    pub second: i64,
    pub is_bot: bool,
}

pub(super) fn encode(clicks: &[Click]) -> Vec<u8> {
    postcard::to_extend(clicks, vec![VERSION]).expect("a vector takes any number of bytes")
}

pub(super) fn decode(batch: &[u8]) -> Result<Vec<Click>, brevi_sql::Error> {
    match batch {
        [VERSION, records @ ..] => postcard::from_bytes(records).map_err(damaged),
        _ => Err(damaged("a click batch has a version that this release does not know")),
    }
}
