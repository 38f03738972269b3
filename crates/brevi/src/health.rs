//! What load balancers and orchestrators ask.

use std::sync::Arc;

use axum::extract::State;
use axum::routing::get;
use axum::{Json, Router};
use hyper::StatusCode;
use serde::Serialize;

use crate::app::App;

#[derive(Serialize)]
struct Health {
    status: &'static str,
    #[serde(flatten)]
    services: brevi_engine::Health,
}

pub fn routes() -> Router<Arc<App>> {
    // Nothing is answered until the store is open, so any answer means started.
    let alive = get(async |State(app): State<Arc<App>>| report(&app, true));
    Router::new()
        .route("/health", get(async |State(app): State<Arc<App>>| report(&app, app.engine.is_in_touch())))
        .route("/health/ready", get(async |State(app): State<Arc<App>>| report(&app, is_ready(&app))))
        .route("/health/live", alive.clone())
        .route("/health/startup", alive)
}

/// A node that redirects stays ready without its store: taking it out would end the cached links too.
fn is_ready(app: &App) -> bool {
    !app.leaving.is_cancelled() && (app.engine.is_in_touch() || app.role.redirects())
}

fn report(app: &App, passes: bool) -> (StatusCode, Json<Health>) {
    let services = app.engine.health();
    let status = if services.is_whole() { "ok" } else { "degraded" };
    let status = if app.leaving.is_cancelled() { "stopping" } else { status };
    (if passes { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }, Json(Health { status, services }))
}
