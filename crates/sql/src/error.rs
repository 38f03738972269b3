//! Database failures, split by whether trying again can help.

/// Why a database call failed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The store is unreachable, full or overloaded. A write that fails this way while committing
    /// may still have happened.
    #[error("the database is unavailable: {0}")]
    Unavailable(String),
    /// The disk that holds the store has no room left.
    #[error("the database's disk is full")]
    DiskFull,
    /// The statement or its data was refused.
    #[error("a database statement failed: {0}")]
    Failed(String),
    #[error(
        "the database was written by a newer release (its `{schema}` schema is at version {found}, \
         this release knows {known}); it was left untouched: run the newer release"
    )]
    NewerSchema { schema: &'static str, found: i64, known: i64 },
    /// A backup's file cannot be written or read.
    #[error("{0}")]
    Backup(String),
}

impl Error {
    pub(crate) fn stopped() -> Self {
        Self::Unavailable("its thread gave no answer".into())
    }

    pub(crate) fn overloaded() -> Self {
        Self::Unavailable("too many requests are waiting for it".into())
    }
}
