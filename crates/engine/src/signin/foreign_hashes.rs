//! The hashes of link passwords that an import brings, within what a visit may cost to check.

use std::num::NonZeroU32;

use argon2::password_hash::phc::PasswordHash;
use aws_lc_rs::pbkdf2::{self, PBKDF2_HMAC_SHA256};
use base64::Engine as _;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

const SINK: &str = "sink-pwd:v1:";
const BCRYPT: [&str; 3] = ["$2a$", "$2b$", "$2y$"];
const ARGON2: &str = "$argon2";

pub(crate) fn is_hash(text: &str) -> bool {
    BCRYPT.iter().chain(&[SINK, ARGON2]).any(|prefix| text.starts_with(prefix))
}

/// The iterations, salt and hash of Sink's PBKDF2.
fn sink_parts(hash: &str) -> Option<(NonZeroU32, Vec<u8>, Vec<u8>)> {
    let mut parts = hash.strip_prefix(SINK)?.split(':');
    let iterations = parts.next()?.parse().ok()?;
    let mut bytes = || BASE64_URL_SAFE_NO_PAD.decode(parts.next()?.trim_end_matches('=')).ok();
    Some((iterations, bytes()?, bytes().filter(|hash| hash.len() == 32)?))
}

/// The form in which `hash` is stored.
pub(crate) fn adopt(hash: &str) -> Result<String, String> {
    let is_cheap_argon2 = || {
        let cost = PasswordHash::new(hash).ok().and_then(|hash| argon2::Params::try_from(&hash).ok());
        hash.starts_with(ARGON2) && cost.is_some_and(|cost| cost.m_cost() <= 64 * 1024 && cost.t_cost() <= 4)
    };
    match (sink_parts(hash), hash.parse::<bcrypt::HashParts>()) {
        // What follows is the end of the password itself.
        (Some((iterations, ..)), _) if iterations.get() <= 600_000 => {
            Ok(Vec::from_iter(hash.split(':').take(5)).join(":"))
        }
        (_, Ok(parts)) if (4..=13).contains(&parts.get_cost()) => Ok(hash.into()),
        _ if hash.len() <= 300 && is_cheap_argon2() => Ok(hash.into()),
        _ => Err("it is no Argon2, bcrypt or Sink hash, or would take too long to check".into()),
    }
}

/// `None` for Argon2, which is Brevi's own.
pub(super) fn verify(password: &[u8], hash: &str) -> Option<bool> {
    match sink_parts(hash) {
        Some((iterations, salt, hash)) => {
            Some(pbkdf2::verify(PBKDF2_HMAC_SHA256, iterations, &salt, password, &hash).is_ok())
        }
        None => (!hash.starts_with(ARGON2)).then(|| bcrypt::verify(password, hash).unwrap_or(false)),
    }
}
