//! The REST API. Its handlers only translate: every rule is in the engine.

pub mod auth;
pub mod body;
mod cookies;
mod cors;
pub mod exchange;
mod extract;
mod failure;
mod headers;
mod openapi;
pub mod parse;
mod routes;

use std::sync::Arc;

use axum::Router;
use axum::routing::{any, get};
use brevi_engine::{Code, Error};
use bytes::Bytes;
use hyper::header::CONTENT_TYPE;

pub use self::auth::Authenticated;
use self::auth::Stranger;
pub use self::body::Budget;
pub use self::cors::WebOrigin;
pub use self::failure::{Failure, RETRY_SOON, status_of};
pub use self::openapi::document;
use crate::app::App;

pub fn routes(app: &App) -> Router<Arc<App>> {
    let (router, missing) = if app.role.serves_api() {
        let document = Bytes::from(document(app.engine.admin_url().as_str()));
        let serve = async move |_: Stranger| ([(CONTENT_TYPE, "application/json")], document);
        let router = Router::from(routes::all()).route("/api/openapi.json", get(serve));
        (router, "there is no such route; /api/openapi.json lists them")
    } else {
        (Router::new(), "this server's role does not include the API")
    };
    let missing = any(async move |_: Stranger| Failure::from(Error::new(Code::NotFound, missing)));
    let router =
        router.route("/api", missing.clone()).route("/api/", missing.clone()).route("/api/{*rest}", missing);
    let router = router.method_not_allowed_fallback(async || Failure::wrong_method());
    if app.cors_origins.is_empty() { router } else { router.layer(cors::layer(&app.cors_origins)) }
}
