//! The REST API. Its handlers only translate: every rule is in the engine.

mod auth;
mod body;
mod bulk;
mod clicks;
mod failure;
mod headers;
mod links;
mod openapi;
mod parse;
mod stats;

use std::sync::Arc;

use axum::Router;
use axum::routing::{any, get};
use brevi_engine::{Code, Error};
use bytes::Bytes;
use hyper::header::CONTENT_TYPE;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub use self::auth::Authenticated;
pub use self::body::Budget;
pub use self::failure::{Failure, RETRY_SOON};
pub use self::openapi::document;
use crate::app::App;

fn operations() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new()
        .routes(routes!(links::create_link, links::list_links))
        .routes(routes!(bulk::create_links))
        .routes(routes!(links::get_link, links::update_link, links::delete_link))
        .routes(routes!(links::restore_link))
        .routes(routes!(stats::get_stats))
        .routes(routes!(stats::get_link_stats))
        .routes(routes!(clicks::list_clicks))
        .routes(routes!(clicks::follow_clicks))
        .routes(routes!(clicks::export_clicks))
        .routes(routes!(clicks::erase_clicks))
        .routes(routes!(stats::list_unknown_slugs))
        .routes(routes!(stats::list_warnings))
}

pub fn routes(app: &App) -> Router<Arc<App>> {
    let (router, missing) = if app.role.serves_api() {
        let document = Bytes::from(document(app.engine.base_url().as_str()));
        let serve = async move || ([(CONTENT_TYPE, "application/json")], document);
        let router = Router::from(operations()).route("/api/openapi.json", get(serve));
        (router, "there is no such route; /api/openapi.json lists them")
    } else {
        (Router::new(), "this server's role does not include the API")
    };
    let missing = any(async move || Failure::from(Error::new(Code::NotFound, missing)));
    router.route("/api", missing.clone()).route("/api/", missing.clone()).route("/api/{*rest}", missing)
}
