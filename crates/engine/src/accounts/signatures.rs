//! YOURLS's timed signatures: a hash of a time and a key. They name no key, so each that allows them is tried.

use std::sync::Arc;

use md5::Md5;
use sha2::{Digest, Sha256, Sha384, Sha512};

use crate::{Engine, Result, secrets};

const GOOD_FOR_SECONDS: u64 = 43_200;

impl Engine {
    /// The key that made `signature`. Its length tells which hash it is.
    pub async fn key_of_signature(
        self: &Arc<Self>,
        timestamp: String,
        signature: String,
    ) -> Result<Option<String>> {
        let hash: fn(&str) -> String = match signature.len() {
            32 => |text| hex::encode(Md5::digest(text)),
            64 => |text| hex::encode(Sha256::digest(text)),
            96 => |text| hex::encode(Sha384::digest(text)),
            _ => |text| hex::encode(Sha512::digest(text)),
        };
        let now = u64::from(self.clock().now().second());
        if timestamp.len() > 12
            || !timestamp.parse().is_ok_and(|time: u64| time.abs_diff(now) < GOOD_FOR_SECONDS)
        {
            return Ok(None);
        }
        self.read(move |engine, sql| {
            let select = "SELECT token FROM api_keys WHERE token IS NOT NULL";
            let keys = sql.all(select, &[], |row| Ok(engine.codec.decode(row.get(0)?)?.into_owned()))?;
            let signs = |key: &String| {
                [format!("{timestamp}{key}"), format!("{key}{timestamp}")]
                    .iter()
                    .any(|text| secrets::are_equal(&hash(text), &signature))
            };
            Ok(keys.into_iter().find(signs))
        })
        .await
    }
}
