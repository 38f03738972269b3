//! The routes for single links and their list.

use std::sync::Arc;

use axum::Json;
use axum::extract::{FromRequestParts, Path, Request, State};
use axum::response::{IntoResponse, Response};
use brevi_engine::{Code, Error, Link, LinkPage, LinkPatch, LinkQuery, NewLink};
use hyper::header::{ETAG, LOCATION};
use hyper::http::request::Parts;
use hyper::{HeaderMap, StatusCode, Uri};
use utoipa::IntoParams;

use super::body::{self, MAX_LINK_BYTES};
use super::headers::{Idempotency, IfMatch, precondition};
use super::{Authenticated, Failure, parse};
use crate::app::App;

#[derive(IntoParams)]
#[into_params(names("id"), parameter_in = Path)]
pub struct Id(
    /// The link's `id`.
    pub String,
);

impl FromRequestParts<Arc<App>> for Id {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, app: &Arc<App>) -> Result<Self, Failure> {
        let path = Path::from_request_parts(request, app).await;
        Ok(Self(path.map_err(|_| Error::new(Code::NotFound, "this is not a link's id"))?.0))
    }
}

fn tagged(link: Link) -> Response {
    ([(ETAG, format!("\"{}\"", link.version))], Json(link)).into_response()
}

/// Create a link
///
/// The same plain URL from the same workspace returns the same link, unless `reuse` is false or
/// the request sets anything else.
#[utoipa::path(
    post, path = "/api/v1/links", tag = "links", params(Idempotency), request_body = NewLink,
    responses(
        (status = 201, description = "The new link", body = Link),
        (status = 200, description = "An existing link to the same URL", body = Link),
    ),
)]
pub async fn create_link(
    State(app): State<Arc<App>>,
    Authenticated(caller): Authenticated,
    request: Request,
) -> Result<Response, Failure> {
    let key = Idempotency::read(request.headers())?.key;
    let (bytes, _share) = body::read(&app, request.into_body(), MAX_LINK_BYTES).await?;
    let created = app.engine.create_link(caller, parse::json(&bytes)?, key.as_ref()).await?;
    if created.is_reused {
        return Ok(tagged(created.link));
    }
    let location = [app.engine.base_url().path(), "/api/v1/links/", &created.link.id].concat();
    Ok((StatusCode::CREATED, [(LOCATION, location)], tagged(created.link)).into_response())
}

/// List and search links
#[utoipa::path(
    get, path = "/api/v1/links", tag = "links", params(LinkQuery),
    responses((status = 200, description = "A page of links", body = LinkPage)),
)]
pub async fn list_links(
    State(app): State<Arc<App>>,
    Authenticated(caller): Authenticated,
    uri: Uri,
) -> Result<Json<LinkPage>, Failure> {
    Ok(Json(app.engine.list_links(caller, parse::query(&uri)?).await?))
}

/// Read a link
#[utoipa::path(
    get, path = "/api/v1/links/{id}", tag = "links", params(Id),
    responses((status = 200, description = "The link, even if it is deleted", body = Link)),
)]
pub async fn get_link(
    State(app): State<Arc<App>>,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Result<Response, Failure> {
    Ok(tagged(app.engine.link(caller, &id).await?))
}

/// Edit, disable or enable a link
#[utoipa::path(
    patch, path = "/api/v1/links/{id}", tag = "links", params(Id, IfMatch, Idempotency), request_body = LinkPatch,
    responses((status = 200, description = "The link as it now is", body = Link)),
)]
pub async fn update_link(
    State(app): State<Arc<App>>,
    Authenticated(caller): Authenticated,
    Id(id): Id,
    request: Request,
) -> Result<Response, Failure> {
    let only_if = precondition(request.headers())?;
    let (bytes, _share) = body::read(&app, request.into_body(), MAX_LINK_BYTES).await?;
    Ok(tagged(app.engine.update_link(caller, &id, parse::json(&bytes)?, only_if).await?))
}

/// Delete a link
///
/// It then answers 410. It keeps its clicks and can be restored.
#[utoipa::path(
    delete, path = "/api/v1/links/{id}", tag = "links", params(Id, IfMatch, Idempotency),
    responses((status = 204, description = "The link is deleted")),
)]
pub async fn delete_link(
    State(app): State<Arc<App>>,
    Authenticated(caller): Authenticated,
    Id(id): Id,
    headers: HeaderMap,
) -> Result<StatusCode, Failure> {
    app.engine.delete_link(caller, &id, precondition(&headers)?).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Restore a deleted link
#[utoipa::path(
    post, path = "/api/v1/links/{id}/restore", tag = "links", params(Id, IfMatch, Idempotency),
    responses((status = 200, description = "The link as it now is", body = Link)),
)]
pub async fn restore_link(
    State(app): State<Arc<App>>,
    Authenticated(caller): Authenticated,
    Id(id): Id,
    headers: HeaderMap,
) -> Result<Response, Failure> {
    Ok(tagged(app.engine.restore_link(caller, &id, precondition(&headers)?).await?))
}
