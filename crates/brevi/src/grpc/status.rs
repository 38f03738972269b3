//! The engine's errors as gRPC statuses, with Google's standard details.

use std::time::Duration;

use brevi_engine::{Code, Error};
use tonic::Status;
use tonic_types::{ErrorDetails, StatusExt};

use super::pb;
use crate::rest::exchange;

pub fn refusal(error: Error) -> Status {
    exchange::note_error(&error);
    let (mut details, retry) = (ErrorDetails::new(), error.limit.map(|limit| limit.level.wait.into()));
    if let Some(seconds) = retry.or((error.code == Code::Unavailable).then_some(2)) {
        details.set_retry_info(Some(Duration::from_secs(seconds)));
    }
    let (code, pb::Refusal { reason, message, field }) = (code(error.code), error.into());
    if !field.is_empty() {
        details.add_bad_request_violation(field, &message);
    }
    with_reason(code, &reason, message, details)
}

pub fn with_reason(
    code: tonic::Code,
    reason: &str,
    message: impl Into<String>,
    mut details: ErrorDetails,
) -> Status {
    details.set_error_info(reason, "brevi", []).set_request_info(exchange::request_id(), "");
    Status::with_error_details(code, message, details)
}

/// Gives the engine's field `slug` the name that it has in a message.
pub fn renamed(name: &'static str) -> impl Fn(Error) -> Error {
    move |error| if error.field.as_deref() == Some("slug") { error.in_field(name) } else { error }
}

impl From<Error> for pb::Refusal {
    fn from(error: Error) -> Self {
        let field = match error.field.as_deref().unwrap_or_default() {
            "url" => "original_url",
            "links" => "requests",
            "q" => "query",
            "limit" => "page_size",
            "cursor" => "page_token",
            "from" => "start_time",
            "to" => "end_time",
            "tz" => "time_zone",
            same => same,
        };
        let reason = serde_json::json!(error.code).as_str().unwrap_or_default().into();
        Self { reason, message: error.message, field: field.into() }
    }
}

fn code(code: Code) -> tonic::Code {
    use tonic::Code::*;
    match code {
        Code::InvalidRequest
        | Code::InvalidUrl
        | Code::DestinationUnreachable
        | Code::DestinationBlocked
        | Code::CaptchaFailed
        | Code::InvalidSlug
        | Code::SlugReserved
        | Code::InvalidToken => InvalidArgument,
        Code::Unauthorized | Code::WrongCredentials | Code::CodeRequired => Unauthenticated,
        Code::Forbidden => PermissionDenied,
        Code::QuotaExceeded
        | Code::RateLimited
        | Code::CodesExhausted
        | Code::TooLarge
        | Code::HeadersTooLarge => ResourceExhausted,
        Code::NotFound => NotFound,
        Code::MethodNotAllowed => Unimplemented,
        Code::RequestTimeout => DeadlineExceeded,
        Code::SlugTaken => AlreadyExists,
        Code::Conflict | Code::DomainUnverified | Code::LinkDeleted | Code::IdempotencyConflict => {
            FailedPrecondition
        }
        Code::VersionMismatch => Aborted,
        Code::Internal => Internal,
        Code::Unavailable => Unavailable,
    }
}
