//! The one gate between storage and what must stay private: destinations and stored secrets.
//!
//! Rows, the change log and replayed replies all pass through here, and a destination is only ever
//! indexed by its keyed fingerprint, so its stored form is decided in this file alone.

use std::borrow::Cow;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Keyring;
use crate::error::damaged;
use crate::ids::WorkspaceId;

pub(crate) struct Codec {
    fingerprint_key: [u8; 32],
    pub keyring: Keyring,
}

impl Codec {
    pub(crate) fn new(fingerprint_key: [u8; 32], keyring: Keyring) -> Self {
        Self { fingerprint_key, keyring }
    }

    /// The stored form of a destination or a secret. Its column has to be listed in `encryption/rotation.rs`.
    pub(crate) fn encode<'a>(&self, plain: &'a str) -> Cow<'a, str> {
        self.keyring.seal(plain)
    }

    pub(crate) fn decode<'a>(&self, stored: &'a str) -> Result<Cow<'a, str>, brevi_sql::Error> {
        self.keyring.open(stored)
    }

    /// The stored form of a record that may hold destinations.
    pub(crate) fn encode_record(&self, record: &impl Serialize) -> Result<String, brevi_sql::Error> {
        Ok(self.encode(&serde_json::to_string(record).map_err(damaged)?).into_owned())
    }

    pub(crate) fn decode_record<T: DeserializeOwned>(&self, stored: &str) -> Result<T, brevi_sql::Error> {
        serde_json::from_str(&self.decode(stored)?).map_err(damaged)
    }

    /// Finds a workspace's links to `url`. Two URLs may share one, so compare the URL as well.
    pub(crate) fn fingerprint(&self, workspace: WorkspaceId, url: &str) -> i64 {
        let mut hash = [0; 8];
        blake3::Hasher::new_keyed(&self.fingerprint_key)
            .update(&workspace.0.to_le_bytes())
            .update(url.as_bytes())
            .finalize_xof()
            .fill(&mut hash);
        i64::from_le_bytes(hash)
    }
}
