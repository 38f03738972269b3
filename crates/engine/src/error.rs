//! The one error type, with codes that programs may rely on.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of failure it is. A code never changes its meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[schema(as = ErrorCode)]
pub enum Code {
    InvalidRequest,
    InvalidUrl,
    DestinationUnreachable,
    DestinationBlocked,
    CaptchaFailed,
    InvalidSlug,
    SlugReserved,
    SlugTaken,
    LinkDeleted,
    IdempotencyConflict,
    VersionMismatch,
    Conflict,
    DomainUnverified,
    InvalidToken,
    Unauthorized,
    WrongCredentials,
    CodeRequired,
    Forbidden,
    QuotaExceeded,
    RateLimited,
    NotFound,
    MethodNotAllowed,
    RequestTimeout,
    TooLarge,
    HeadersTooLarge,
    CodesExhausted,
    Unavailable,
    Internal,
}

/// A refusal or a failure. The message says what was wrong and what to do.
#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
    /// The request field at fault, if it is one field.
    pub field: Option<String>,
    /// The rate limit that was passed.
    pub limit: Option<crate::Headroom>,
    /// What went wrong inside. It is for the operator, and never sent to a client.
    #[serde(skip)]
    #[source]
    pub cause: Option<brevi_sql::Error>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), field: None, limit: None, cause: None }
    }

    /// Bad input in `field`.
    pub fn invalid(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self::new(Code::InvalidRequest, message).in_field(field)
    }

    pub fn in_field(self, field: impl Into<String>) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    pub(crate) fn unavailable(why: &str) -> Self {
        brevi_sql::Error::Unavailable(why.into()).into()
    }

    /// The cause if there is one, and otherwise the message: what belongs in a log.
    pub fn for_operator(&self) -> String {
        self.cause.as_ref().map_or_else(|| self.message.clone(), ToString::to_string)
    }
}

impl From<brevi_sql::Error> for Error {
    fn from(cause: brevi_sql::Error) -> Self {
        use brevi_sql::Error::*;
        let (code, message) = match cause {
            Unavailable(_) => (Code::Unavailable, "the database is unavailable; try again shortly"),
            DiskFull => (
                Code::Unavailable,
                "the server's disk is full, so nothing was saved; try again once there is room",
            ),
            Failed(_) | Backup(_) | NewerSchema { .. } => {
                (Code::Internal, "the server failed; its log has the cause")
            }
        };
        Self { cause: Some(cause), ..Self::new(code, message) }
    }
}

/// The error for stored data that does not parse.
pub(crate) fn damaged(cause: impl std::fmt::Display) -> brevi_sql::Error {
    brevi_sql::Error::Failed(format!("stored data is damaged: {cause}"))
}
