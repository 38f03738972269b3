//! Errors, in Shlink's shape.

use axum::response::{IntoResponse, Response};
use brevi_engine::{Code, Error};
use hyper::StatusCode;
use hyper::header::{CONTENT_TYPE, RETRY_AFTER};
use serde_json::{Value, json};

use super::links::FIELDS;
use crate::rest::{exchange, status_of};

pub(super) struct Problem {
    body: Value,
    wait: Option<u32>,
}

impl Problem {
    pub(super) fn new(status: u16, code: &str, detail: &str) -> Self {
        let title = code[..1].to_uppercase() + &code[1..].replace('-', " ");
        let kind = format!("https://shlink.io/api/error/{code}");
        Self { body: json!({"type": kind, "title": title, "detail": detail, "status": status}), wait: None }
    }

    /// A null is left out.
    pub(super) fn with(mut self, name: &str, value: Value) -> Self {
        if !value.is_null() {
            self.body[name] = value;
        }
        self
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        exchange::note_error(&error);
        let (status, detail) = (status_of(error.code), error.message.as_str());
        let problem = match (error.code, status.as_u16()) {
            (Code::Unauthorized, _) => Self::new(401, "invalid-api-key", detail),
            (_, 400) => {
                let ours =
                    error.field.as_deref().map(|field| field.split(['[', '.']).next().unwrap_or(field));
                let theirs = ours.map(|ours| {
                    FIELDS.iter().find(|(_, field)| *field == ours).map_or(ours, |(theirs, _)| theirs)
                });
                Self::new(400, "invalid-data", detail).with("invalidElements", json!(Vec::from_iter(theirs)))
            }
            (_, number) => Self::new(
                number,
                &status.canonical_reason().unwrap_or("error").to_lowercase().replace(' ', "-"),
                detail,
            ),
        };
        Self { wait: error.limit.map(|limit| limit.level.wait), ..problem }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status =
            StatusCode::from_u16(self.body["status"].as_u64().unwrap_or(500) as u16).unwrap_or_default();
        let wait = self.wait.map(|seconds| [(RETRY_AFTER, seconds.to_string())]);
        (status, wait, [(CONTENT_TYPE, "application/problem+json")], self.body.to_string()).into_response()
    }
}
