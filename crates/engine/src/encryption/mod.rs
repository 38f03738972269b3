//! Encryption at rest, with AES-256-GCM. The [codec](crate::store::Codec) decides what passes through it.
//!
//! A sealed text is [`MARK`], the key's id, and in Base64 the ciphertext, its tag and a random nonce.

mod rotation;

use std::borrow::Cow;
use std::str::FromStr;
use std::sync::Arc;

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use brevi_sql::Error;

pub(crate) use self::rotation::{enlist, keys_in_use};
use crate::error::damaged;

/// No plain text starts with it, since control characters are refused or escaped.
const MARK: char = '\u{1}';
const ID_BYTES: usize = 8;
/// The id and the setting that stand for no encryption.
const NONE: &str = "none";

#[derive(Clone)]
pub struct EncryptionKey {
    id: String,
    cipher: Option<Arc<RandomizedNonceKey>>,
}

impl FromStr for EncryptionKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const WANTED: &str = "a key is 32 random bytes in hex or Base64; `openssl rand -hex 32` makes one";
        if text == NONE {
            return Ok(Self { id: NONE.into(), cipher: None });
        }
        let bytes = hex::decode(text).or_else(|_| BASE64_STANDARD.decode(text)).map_err(|_| WANTED)?;
        let cipher = RandomizedNonceKey::new(&AES_256_GCM, &bytes).map_err(|_| WANTED)?;
        let id = hex::encode(&blake3::derive_key("brevi encryption key id", &bytes)[..ID_BYTES / 2]);
        Ok(Self { id, cipher: Some(cipher.into()) })
    }
}

/// The first key seals, and all of them open.
#[derive(Clone, Default)]
pub struct Keyring(pub Vec<EncryptionKey>);

impl Keyring {
    /// The id of the key that seals.
    pub(crate) fn current(&self) -> &str {
        self.0.first().map_or(NONE, |key| &key.id)
    }

    pub(crate) fn seals(&self) -> bool {
        self.current() != NONE
    }

    fn has(&self, id: &str) -> bool {
        id == NONE || self.0.iter().any(|key| key.id == id)
    }

    /// Whether `stored` is in the form that this keyring would give it.
    pub(crate) fn is_current(&self, stored: &str) -> bool {
        parts(stored).map_or(NONE, |(id, _)| id) == self.current()
    }

    pub(crate) fn seal<'a>(&self, plain: &'a str) -> Cow<'a, str> {
        let Some(EncryptionKey { id, cipher: Some(cipher) }) = self.0.first() else { return plain.into() };
        let (mut bytes, mut sealed) = (plain.as_bytes().to_vec(), format!("{MARK}{id}"));
        let nonce =
            cipher.seal_in_place_append_tag(Aad::empty(), &mut bytes).expect("no text is too long for GCM");
        bytes.extend(nonce.as_ref());
        BASE64_STANDARD_NO_PAD.encode_string(bytes, &mut sealed);
        sealed.into()
    }

    pub(crate) fn open<'a>(&self, stored: &'a str) -> Result<Cow<'a, str>, Error> {
        let Some((id, body)) = parts(stored) else { return Ok(stored.into()) };
        let cipher = self.0.iter().find(|key| key.id == id).and_then(|key| key.cipher.as_ref());
        let cipher = cipher.ok_or_else(|| Error::Failed(lacking(id)))?;
        let mut bytes = BASE64_STANDARD_NO_PAD.decode(body).map_err(damaged)?;
        let (sealed, nonce) =
            bytes.split_last_chunk_mut::<NONCE_LEN>().ok_or_else(|| damaged("it has no nonce"))?;
        let plain = cipher.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), sealed);
        let length = plain.map_err(|_| damaged("it does not decrypt"))?.len();
        bytes.truncate(length);
        Ok(String::from_utf8(bytes).map_err(damaged)?.into())
    }
}

fn parts(stored: &str) -> Option<(&str, &str)> {
    stored.strip_prefix(MARK)?.split_at_checked(ID_BYTES)
}

fn lacking(id: &str) -> String {
    format!(
        "this store has data that is encrypted with the key whose id is {id}, which BREVI_ENCRYPTION_KEYS does not hold; \
         add that key to the list"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_opens_only_whole_and_with_its_key() {
        let ring = |keys: &[&str]| Keyring(keys.iter().map(|key| key.repeat(64).parse().unwrap()).collect());
        let sealed = ring(&["a"]).seal("https://example.com/ü").into_owned();
        assert!(
            sealed != ring(&["a"]).seal("https://example.com/ü") && !ring(&["b", "a"]).is_current(&sealed)
        );
        assert_eq!(ring(&["b", "a"]).open(&sealed).unwrap(), "https://example.com/ü");
        let changed =
            format!("{}{}{}", &sealed[..12], if &sealed[12..13] == "A" { "B" } else { "A" }, &sealed[13..]);
        assert!(
            ring(&["b"]).open(&sealed).is_err()
                && ring(&[]).open(&sealed).is_err()
                && ring(&["a"]).open(&changed).is_err()
        );
        assert!(
            ["ab".repeat(16), "passphrase".into()].iter().all(|key| key.parse::<EncryptionKey>().is_err())
        );
    }
}
