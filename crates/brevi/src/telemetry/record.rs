//! Counts, logs and traces a request that has been answered. Nothing of its address or its query is kept.

use std::time::Duration;

use axum::response::Response;
use opentelemetry::trace::{Status, TraceContextExt};
use opentelemetry::{Context, KeyValue};

use super::metrics::Outcome;
use crate::app::App;

/// What a request turned out to be.
#[derive(Default)]
pub struct Facts {
    /// A route's pattern or a method's name.
    pub operation: Option<String>,
    pub is_visit: bool,
    pub is_change: bool,
    pub has_caller: bool,
    pub user: Option<String>,
    /// Why the server failed.
    pub cause: Option<String>,
}

pub fn record(
    app: &App,
    facts: Facts,
    request_id: &str,
    context: &Context,
    response: &Response,
    time: Duration,
) {
    let (operation, status) = (facts.operation.as_deref().unwrap_or("other"), response.status().as_u16());
    let grpc_status = tonic::Status::from_header_map(response.headers()).map(|status| status.code());
    let outcome = match (grpc_status, status) {
        (Some(tonic::Code::Internal | tonic::Code::Unavailable), _) | (_, 500..) => Outcome::Failed,
        (Some(_), _) | (_, 400..) => Outcome::Refused,
        _ => Outcome::Ok,
    };
    app.requests.note(operation, outcome, time);
    let span = context.span();
    if span.is_recording() {
        span.update_name(operation.to_owned());
        span.set_attribute(KeyValue::new("http.response.status_code", i64::from(status)));
        span.set_attribute(KeyValue::new("brevi.request_id", request_id.to_owned()));
        span.set_attributes(grpc_status.map(|code| KeyValue::new("rpc.grpc.status_code", code as i64)));
        span.set_status(if outcome == Outcome::Failed { Status::error("") } else { Status::Unset });
    }
    let trace_id = || span.span_context().is_valid().then(|| span.span_context().trace_id().to_string());
    let (grpc_status, user, ms) =
        (grpc_status.map(|code| code as i64), facts.user, time.as_micros() as f64 / 1000.0);
    macro_rules! log {
        ($level:ident, $message:expr) => {
            tracing::$level!(
                operation,
                status,
                grpc_status,
                ms,
                user,
                request_id,
                trace_id = trace_id(),
                "{}",
                $message
            )
        };
    }
    match facts.cause {
        _ if facts.is_visit && !app.logs_visits => {}
        Some(cause) => log!(error, cause),
        None if facts.is_change || facts.is_visit => log!(info, "answered"),
        None => log!(debug, "answered"),
    }
}
