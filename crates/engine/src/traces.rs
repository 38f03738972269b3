//! Spans for OpenTelemetry. Without an exporter, or outside a sampled trace, they cost a look at the context.

use opentelemetry::context::FutureExt;
use opentelemetry::trace::{SpanKind, Status, TraceContextExt, Tracer};
use opentelemetry::{Context, global};

use crate::Result;

/// A context with a new span under `parent`. The span ends when the last copy of the context is dropped.
pub(crate) fn begin(name: String, kind: SpanKind, parent: &Context) -> Context {
    let tracer = global::tracer("brevi");
    parent.with_span(tracer.span_builder(name).with_kind(kind).start_with_context(&tracer, parent))
}

/// Runs `work` in a span of its own, which is the start of a trace if there is none.
pub(crate) async fn within<T>(
    name: String,
    kind: SpanKind,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let context = begin(name, kind, &Context::current());
    work.with_context(context.clone()).await.inspect_err(|error| fail(&context, error))
}

/// A span for a wait on another service, if a trace is being recorded.
pub(crate) fn step(name: &str) -> Option<Context> {
    let is_recorded = Context::map_current(|context| context.span().is_recording());
    is_recorded.then(|| begin(name.into(), SpanKind::Client, &Context::current()))
}

/// It names only the error's code, since a message may quote a destination.
pub(crate) fn fail(context: &Context, error: &crate::Error) {
    context.span().set_status(Status::error(format!("{:?}", error.code)));
}
