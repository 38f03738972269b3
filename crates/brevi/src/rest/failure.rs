//! The engine's errors as HTTP replies, all of one shape.

use axum::Json;
use axum::response::{IntoResponse, Response};
use brevi_engine::{Code, Error};
use hyper::StatusCode;
use hyper::header::{HeaderValue, RETRY_AFTER, WWW_AUTHENTICATE};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::exchange;

pub const RETRY_SOON: HeaderValue = HeaderValue::from_static("2");

/// A refusal or a failure.
#[derive(Serialize, ToSchema)]
#[schema(as = ErrorReply)]
pub struct Failure {
    error: Problem,
    #[serde(skip)]
    wait: Option<u32>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Error)]
pub struct Problem {
    code: Code,
    /// What was wrong and what to do, for people. Its wording may change.
    message: String,
    #[schema(value_type = String, format = DateTime)]
    timestamp: Timestamp,
    /// Also in `X-Request-Id`. For a 5xx reply, the server's log has the cause under it.
    request_id: String,
    details: Vec<Detail>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = ErrorDetail)]
struct Detail {
    field: String,
    description: String,
}

impl Problem {
    pub fn new(error: Error, request_id: String) -> Self {
        let details = error.field.map(|field| Detail { field, description: error.message.clone() });
        let (code, message) = (error.code, error.message);
        Self {
            code,
            message,
            timestamp: Timestamp::now(),
            request_id,
            details: details.into_iter().collect(),
        }
    }
}

impl Failure {
    pub fn wrong_method() -> Self {
        Error::new(Code::MethodNotAllowed, "this address does not take that method; see the Allow header")
            .into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        exchange::note_error(&error);
        let request_id = exchange::request_id();
        Self { wait: error.limit.map(|limit| limit.level.wait), error: Problem::new(error, request_id) }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = status_of(self.error.code);
        let advice = match status {
            StatusCode::SERVICE_UNAVAILABLE => Some([(RETRY_AFTER, RETRY_SOON)]),
            StatusCode::UNAUTHORIZED => Some([(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))]),
            _ => self.wait.map(|seconds| [(RETRY_AFTER, seconds.into())]),
        };
        (status, advice, Json(self)).into_response()
    }
}

pub fn status_of(code: Code) -> StatusCode {
    match code {
        Code::InvalidRequest
        | Code::InvalidUrl
        | Code::DestinationUnreachable
        | Code::DestinationBlocked
        | Code::CaptchaFailed
        | Code::InvalidSlug
        | Code::SlugReserved
        | Code::InvalidToken => StatusCode::BAD_REQUEST,
        Code::Unauthorized | Code::WrongCredentials | Code::CodeRequired => StatusCode::UNAUTHORIZED,
        Code::Forbidden | Code::QuotaExceeded => StatusCode::FORBIDDEN,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
        Code::RequestTimeout => StatusCode::REQUEST_TIMEOUT,
        Code::Conflict
        | Code::DomainUnverified
        | Code::SlugTaken
        | Code::LinkDeleted
        | Code::IdempotencyConflict
        | Code::CodesExhausted => StatusCode::CONFLICT,
        Code::VersionMismatch => StatusCode::PRECONDITION_FAILED,
        Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        Code::HeadersTooLarge => StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE,
        Code::RateLimited => StatusCode::TOO_MANY_REQUESTS,
        Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
    }
}
