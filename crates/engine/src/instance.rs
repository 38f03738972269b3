//! What an instance settles at its first start: its secret and the form of its codes.

use brevi_sql::{Sql, values};

use crate::access::Actor;
use crate::changes::{self, Change, Kind};
use crate::codes::{Alphabet, CodeFormat};
use crate::ids::{DomainId, WorkspaceId};
use crate::store::Codec;
use crate::{Code, Error, Keyring, Result, Time, encryption};

const DEFAULT_CODE_LENGTH: usize = 7;

pub(crate) struct Instance {
    secret: Vec<u8>,
    keyring: Keyring,
    /// Whether stored data is all under the current key.
    pub is_settled: bool,
    pub codes: CodeFormat,
}

impl Instance {
    /// `None` before the first start.
    pub(crate) fn read(sql: &Sql, keyring: &Keyring) -> Result<Option<Self>> {
        let row = sql.optional("SELECT secret, code_alphabet, code_length FROM instance", &[], |row| {
            Ok((row.get::<String>(0)?, row.get::<String>(1)?, row.get::<i64>(2)?))
        })?;
        let Some((secret, alphabet, length)) = row else { return Ok(None) };
        let alphabet = alphabet.parse().map_err(crate::error::damaged)?;
        let is_settled =
            matches!(&encryption::keys_in_use(sql, keyring)?[..], [(only, _)] if only == keyring.current());
        let secret = hex::decode(&*keyring.open(&secret)?).map_err(crate::error::damaged)?;
        Ok(Some(Self { is_settled, ..Self::new(secret, keyring, alphabet, length as usize)? }))
    }

    /// Makes the instance, unless another process just has. Says whether this call made it.
    pub(crate) fn found(
        sql: &Sql,
        keyring: &Keyring,
        alphabet: Option<Alphabet>,
        length: Option<usize>,
        now: Time,
    ) -> Result<(Self, bool)> {
        if let Some(instance) = Self::read(sql, keyring)? {
            return Ok((instance, false));
        }
        let secret: [u8; 32] = rand::random();
        let instance = Self::new(
            secret.to_vec(),
            keyring,
            alphabet.unwrap_or_default(),
            length.unwrap_or(DEFAULT_CODE_LENGTH),
        )?;
        sql.insert(
            "instance (id, secret, code_alphabet, code_length, created_at)",
            &[values![
                1,
                &*keyring.seal(&hex::encode(secret)),
                instance.codes.alphabet.as_str(),
                instance.codes.length as i64,
                now
            ]],
        )?;
        encryption::enlist(sql, keyring, now)?;
        crate::plans::found(sql)?;
        sql.insert("workspaces (id, name, created_at)", &[values![WorkspaceId::DEFAULT, "default", now]])?;
        sql.insert("domains (id, status, created_at)", &[values![DomainId::MAIN, "active", now]])?;
        // With this entry the log is never empty, so a cursor always has one to stand on.
        changes::append(
            sql,
            &instance.codec(),
            now,
            &[Change::new(Kind::InstanceCreated, Actor::default())],
        )?;
        Ok((instance, true))
    }

    fn new(secret: Vec<u8>, keyring: &Keyring, alphabet: Alphabet, length: usize) -> Result<Self> {
        let codes =
            CodeFormat::new(alphabet, length, &blake3::derive_key("brevi code permutation", &secret))?;
        Ok(Self { secret, keyring: keyring.clone(), is_settled: true, codes })
    }

    pub(crate) fn codec(&self) -> Codec {
        Codec::new(blake3::derive_key("brevi destination fingerprint", &self.secret), self.keyring.clone())
    }

    pub(crate) fn derivation_key(&self) -> [u8; 32] {
        blake3::derive_key("brevi derived secrets", &self.secret)
    }

    /// Tells this instance from others that use the same Valkey or RabbitMQ.
    pub(crate) fn name(&self) -> String {
        blake3::Hash::from(blake3::derive_key("brevi instance name", &self.secret)).to_hex()[..8].into()
    }

    pub(crate) fn bucket_key(&self) -> [u8; 16] {
        blake3::derive_key("brevi rate buckets", &self.secret).as_chunks().0[0]
    }

    pub(crate) fn lot_key(&self) -> u64 {
        u64::from_le_bytes(blake3::derive_key("brevi split lots", &self.secret).as_chunks().0[0])
    }

    /// Refuses settings that ask for other codes than the instance was started with.
    pub(crate) fn check_settings(&self, alphabet: Option<&Alphabet>, length: Option<usize>) -> Result<()> {
        let (setting, fixed) = if alphabet.is_some_and(|alphabet| *alphabet != self.codes.alphabet) {
            ("BREVI_CODE_ALPHABET", self.codes.alphabet.as_str().to_owned())
        } else if length.is_some_and(|length| length != self.codes.length) {
            ("BREVI_CODE_LENGTH", self.codes.length.to_string())
        } else {
            return Ok(());
        };
        Err(Error::new(
            Code::InvalidRequest,
            format!(
                "{setting} was fixed at {fixed} at this instance's first start and cannot change; unset it"
            ),
        ))
    }
}
