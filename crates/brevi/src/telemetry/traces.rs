//! Sends a sample of traces to an OpenTelemetry collector.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context as _, Result};
use hyper::HeaderMap;
use opentelemetry::propagation::{Extractor, TextMapPropagator};
use opentelemetry::trace::{SpanKind, TraceContextExt, Tracer};
use opentelemetry::{Context, KeyValue, global};
use opentelemetry_otlp::{SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::{self, Sampler, SdkTracerProvider, SpanData};

use crate::settings::Settings;

/// Dropping it sends the spans that are waiting.
pub struct Exporter(SdkTracerProvider);

impl Drop for Exporter {
    fn drop(&mut self) {
        let _ = self.0.shutdown_with_timeout(std::time::Duration::from_secs(2));
    }
}

/// An exporter, and whether its last export failed. It logs the first failure of each run of them.
#[derive(Debug)]
struct Watched(SpanExporter, AtomicBool);

impl trace::SpanExporter for Watched {
    async fn export(&self, spans: Vec<SpanData>) -> OTelSdkResult {
        let outcome = self.0.export(spans).await;
        if !self.1.swap(outcome.is_err(), Relaxed) && outcome.is_err() {
            tracing::warn!("the collector does not take traces; check BREVI_OTLP_URL and BREVI_OTLP_HEADERS");
        }
        outcome
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.0.set_resource(resource);
    }
}

/// Call it outside any runtime: the exporter has a thread of its own.
pub fn start(settings: &Settings) -> Result<Option<Exporter>> {
    global::set_text_map_propagator(TraceContextPropagator::new());
    let Some(url) = &settings.otlp_url else { return Ok(None) };
    let endpoint = format!("{}/v1/traces", url.as_str().trim_end_matches('/').trim_end_matches("/v1/traces"));
    let header =
        |text: &String| text.split_once('=').map(|(name, value)| (name.trim().into(), value.trim().into()));
    let headers = settings.otlp_headers.iter().map(header).collect::<Option<_>>();
    let headers = headers.context("BREVI_OTLP_HEADERS is not valid: it must list NAME=VALUE pairs")?;
    let provider = SdkTracerProvider::builder()
        .with_batch_exporter(Watched(
            SpanExporter::builder().with_http().with_endpoint(endpoint).with_headers(headers).build()?,
            false.into(),
        ))
        .with_sampler(Sampler::ParentBased(
            Sampler::TraceIdRatioBased(1.0 / settings.trace_one_in.0 as f64).into(),
        ))
        .with_resource(
            Resource::builder()
                .with_service_name("brevi")
                .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")))
                .build(),
        )
        .build();
    global::set_tracer_provider(provider.clone());
    Ok(Some(Exporter(provider)))
}

struct Headers<'a>(&'a HeaderMap);

impl Extractor for Headers<'_> {
    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.to_str().ok()
    }

    fn keys(&self) -> Vec<&str> {
        self.0.keys().map(|name| name.as_str()).collect()
    }
}

/// The context of a request's span, in the caller's trace if they name one. Without an exporter it is just theirs.
pub fn begin(headers: &HeaderMap, is_exporting: bool) -> Context {
    let parent = TraceContextPropagator::new().extract_with_context(&Context::new(), &Headers(headers));
    if !is_exporting {
        return parent;
    }
    let tracer = global::tracer("brevi");
    parent.with_span(
        tracer.span_builder("request").with_kind(SpanKind::Server).start_with_context(&tracer, &parent),
    )
}
