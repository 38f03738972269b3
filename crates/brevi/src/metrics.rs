//! This process's figures, for Prometheus.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::routing::get;
use brevi_engine::{Code, Error, Permission};
use hyper::header::CONTENT_TYPE;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use crate::app::App;
use crate::rest::{Authenticated, Failure};

pub fn routes() -> Router<Arc<App>> {
    Router::new().route("/metrics", get(metrics))
}

async fn metrics(
    State(app): State<Arc<App>>,
    Authenticated(caller): Authenticated,
) -> Result<impl IntoResponse, Failure> {
    caller.require(Permission::Administer)?;
    let clicks = app.engine.click_meter();
    let mut registry = Registry::with_prefix("brevi");
    registry.register("redirects", "Redirects served", ConstCounter::new(clicks.served));
    registry.register(
        "clicks_stored",
        "Clicks in the journal, a queue or the spool",
        ConstCounter::new(clicks.stored),
    );
    registry.register("clicks_dropped", "Clicks lost to a full buffer", ConstCounter::new(clicks.dropped));
    registry.register("clicks_buffered", "Clicks waiting in memory", ConstGauge::new(clicks.buffered));
    let engine = &app.engine;
    registry.register(
        "spool_batches",
        "Batches of clicks on this node's disk",
        ConstGauge::new(engine.spooled_batches()),
    );
    registry.register(
        "leader",
        "Whether this node runs the periodic jobs",
        ConstGauge::new(u64::from(engine.leads())),
    );
    let lookups = Family::<[(&str, &str); 1], Counter>::default();
    for (tier, count) in engine.lookups_by_tier() {
        lookups.get_or_create(&[("tier", tier)]).inc_by(count);
    }
    registry.register("lookups", "Misses of the process cache, by who answered them", lookups);
    let mut text = String::new();
    encode(&mut text, &registry).map_err(|error| Error::new(Code::Internal, error.to_string()))?;
    Ok(([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text))
}
