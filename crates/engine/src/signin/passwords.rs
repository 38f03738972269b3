//! Hashes passwords with Argon2id (19 MiB, 2 passes), off the request threads and a few at a time.

use std::sync::Arc;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use tokio::sync::Semaphore;

use crate::error::damaged;
use crate::{Code, Error, Result, aside, slugs};

const MIN_CHARACTERS: usize = 10;
const MAX_BYTES: usize = 1024;
/// A few seconds' worth. One more is refused at once.
const MAX_WAITING: usize = 128;

pub(crate) struct Hasher {
    running: Arc<Semaphore>,
    waiting: Semaphore,
}

impl Default for Hasher {
    fn default() -> Self {
        // Half the cores stay free for redirects.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            running: Arc::new(Semaphore::new((cores / 2).clamp(1, 4))),
            waiting: Semaphore::new(MAX_WAITING),
        }
    }
}

pub(super) fn check(field: &str, password: &str) -> Result<()> {
    if password.chars().count() < MIN_CHARACTERS || password.len() > MAX_BYTES {
        return Err(Error::invalid(
            field,
            format!("a password has at least {MIN_CHARACTERS} characters, and at most {MAX_BYTES} bytes"),
        ));
    }
    Ok(())
}

impl Hasher {
    /// Checks and hashes the password that someone has chosen for their account.
    pub(crate) async fn choose(&self, field: &str, password: &str) -> Result<String> {
        check(field, password)?;
        self.hash(password).await
    }

    pub(crate) async fn hash(&self, password: &str) -> Result<String> {
        self.in_turn(password, |password| {
            Ok(Argon2::default().hash_password(password).map_err(damaged)?.to_string())
        })
        .await
    }

    /// With no `hash` it takes as long, so that the time does not tell who has an account.
    pub(crate) async fn verify(&self, password: &str, hash: Option<String>) -> Result<bool> {
        let Some(hash) = hash else { return self.hash(password).await.map(|_| false) };
        self.in_turn(password, move |password| {
            if let Some(is_right) = super::foreign_hashes::verify(password, &hash) {
                return Ok(is_right);
            }
            Ok(Argon2::default()
                .verify_password(password, &PasswordHash::new(&hash).map_err(damaged)?)
                .is_ok())
        })
        .await
    }

    async fn in_turn<T: Send + 'static>(
        &self,
        password: &str,
        work: impl FnOnce(&[u8]) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let busy =
            || Error::new(Code::Unavailable, "too many passwords are being checked; try again shortly");
        let _place = self.waiting.try_acquire().map_err(|_| busy())?;
        // The turn goes with the work, which carries on if the client leaves.
        let turn = self.running.clone().acquire_owned().await.map_err(|_| busy())?;
        let password = password.to_owned();
        // Keyboards differ in how they compose accents.
        aside(move || (work(slugs::nfc(&password).as_bytes()), turn).0).await
    }
}
