//! What load balancers and orchestrators ask.

use std::sync::Arc;

use axum::extract::State;
use axum::routing::get;
use axum::{Json, Router};
use brevi_engine::{Permission, Purpose};
use hyper::header::{AUTHORIZATION, COOKIE};
use hyper::{HeaderMap, StatusCode};
use serde_json::{Map, Value, json};

use crate::app::App;
use crate::rest::auth;

/// With `is_private`, they are at an address of their own, where everyone gets the details.
pub fn routes(is_private: bool) -> Router<Arc<App>> {
    let probe = |passes: fn(&App) -> bool| {
        get(async move |State(app): State<Arc<App>>| report(&app, passes(&app), is_private))
    };
    let health = async move |State(app): State<Arc<App>>, headers: HeaderMap| {
        let has_details = is_private || is_admin(&app, &headers).await;
        report(&app, app.takes_calls(), has_details)
    };
    // Nothing is answered until the store is open, so any answer means started.
    Router::new()
        .route("/health", get(health))
        .route("/health/ready", probe(App::is_ready))
        .route("/health/live", probe(|_| true))
        .route("/health/startup", probe(|_| true))
}

async fn is_admin(app: &App, headers: &HeaderMap) -> bool {
    (headers.contains_key(AUTHORIZATION) || headers.contains_key(COOKIE))
        && auth::authenticate(headers, app, Purpose::Read, true)
            .await
            .and_then(|caller| caller.require(Permission::Administer))
            .is_ok()
}

/// The database's state is for everyone, since a balancer prefers the nodes that have it.
fn report(app: &App, passes: bool, has_details: bool) -> (StatusCode, Json<Value>) {
    let health = app.engine.health();
    let status = if health.is_whole() { "ok" } else { "degraded" };
    let mut report = json!({"status": if app.leaving.is_cancelled() { "stopping" } else { status }, "database": health.dependencies[0].state});
    if has_details {
        let services = health.dependencies.iter();
        report["latency_ms"] =
            Map::from_iter(services.clone().map(|service| (service.name.clone(), json!(service.latency_ms))))
                .into();
        services.for_each(|service| report[&service.name] = json!(service.state));
        health.breaker.into_iter().for_each(|breaker| report["breaker"] = breaker.into());
    }
    (if passes { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }, Json(report))
}
