//! This process's figures, for Prometheus.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use brevi_engine::{Code, Error, Permission, Reading};
use hyper::header::CONTENT_TYPE;
use prometheus::core::Collector;
use prometheus::{
    CounterVec, GaugeVec, Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, Opts, Registry,
    TextEncoder,
};

use crate::app::App;
use crate::rest::{Authenticated, Failure};

const SECONDS: [f64; 12] = [0.0001, 0.0005, 0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.5, 2.0, 10.0];

/// How a request ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Ok,
    /// By the client's fault.
    Refused,
    Failed,
}

pub struct Requests {
    counts: IntCounterVec,
    times: HistogramVec,
    cached_visits: (IntCounter, Histogram),
}

impl Default for Requests {
    fn default() -> Self {
        let counts = IntCounterVec::new(
            Opts::new("requests_total", "Requests that were answered"),
            &["operation", "outcome"],
        );
        let times = HistogramOpts::new("request_duration_seconds", "The time until a reply began")
            .buckets(SECONDS.into());
        let (counts, times) = (
            counts.expect("the names are valid"),
            HistogramVec::new(times, &["operation"]).expect("the names are valid"),
        );
        let cached_visits =
            (counts.with_label_values(&["cached visit", "ok"]), times.with_label_values(&["cached visit"]));
        Self { counts, times, cached_visits }
    }
}

impl Requests {
    /// `operation` is never taken from a request.
    pub fn note(&self, operation: &str, outcome: Outcome, time: Duration) {
        self.counts.with_label_values(&[operation, ["ok", "refused", "failed"][outcome as usize]]).inc();
        self.times.with_label_values(&[operation]).observe(time.as_secs_f64());
    }

    /// The fast lane answers visits together, and so has one time for them all.
    #[inline]
    pub fn note_cached_visits(&self, count: u64, time: Duration) {
        if count > 0 {
            self.cached_visits.0.inc_by(count);
            self.cached_visits.1.observe(time.as_secs_f64());
        }
    }
}

pub fn routes() -> Router<Arc<App>> {
    let with_key = async |State(app): State<Arc<App>>, Authenticated(caller): Authenticated| {
        caller.require(Permission::Administer)?;
        metrics(State(app)).await
    };
    Router::new().route("/metrics", get(with_key))
}

pub async fn metrics(State(app): State<Arc<App>>) -> Result<Response, Failure> {
    let readings = app.engine.readings().await;
    let text =
        encode(&app.requests, readings).map_err(|error| Error::new(Code::Internal, error.to_string()))?;
    Ok(([(CONTENT_TYPE, prometheus::TEXT_FORMAT)], text).into_response())
}

fn encode(requests: &Requests, readings: Vec<Reading>) -> prometheus::Result<String> {
    let registry = Registry::new_custom(Some("brevi".into()), None)?;
    registry.register(Box::new(requests.counts.clone()))?;
    registry.register(Box::new(requests.times.clone()))?;
    for Reading { name, help, label, values } in readings {
        let (options, width) = (Opts::new(name, help), usize::from(!label.is_empty()));
        let family: Box<dyn Collector> = if name.ends_with("_total") {
            let family = CounterVec::new(options, &[label][..width])?;
            values
                .iter()
                .for_each(|(label, value)| family.with_label_values(&[label][..width]).inc_by(*value));
            Box::new(family)
        } else {
            let family = GaugeVec::new(options, &[label][..width])?;
            values.iter().for_each(|(label, value)| family.with_label_values(&[label][..width]).set(*value));
            Box::new(family)
        };
        registry.register(family)?;
    }
    TextEncoder.encode_to_string(&registry.gather())
}
