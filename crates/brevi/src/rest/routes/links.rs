//! The routes for single links and their list.

use brevi_engine::{AuditEntry, Link, LinkPatch, LinkQuery, NewLink};
use hyper::HeaderMap;
use hyper::header::{ETAG, LOCATION};
use utoipa::IntoParams;

use super::prelude::*;
use crate::rest::headers::{IfMatch, Prefer, RESPOND_ASYNC, precondition};

/// Describes the path's parameter for OpenAPI.
#[derive(IntoParams)]
#[into_params(names("id"), parameter_in = Path)]
pub struct LinkId(
    /// The link's `id`.
    #[expect(dead_code)]
    String,
);

pub fn tagged(link: Link) -> Response {
    ([(ETAG, format!("\"{}\"", link.version))], Json(link)).into_response()
}

/// Create a link
///
/// The same plain URL from the same workspace returns the same link, unless `reuse` is false or
/// the request sets anything else.
#[utoipa::path(
    post, path = "/api/v1/links", tag = "links", params(Idempotency, Prefer), request_body = NewLink,
    responses(
        (status = 201, description = "The new link", body = Link),
        (status = 200, description = "An existing link to the same URL", body = Link),
        (status = 202, description = "The new link, which redirects and has yet to be stored", body = Link),
    ),
)]
pub async fn create_link(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    headers: HeaderMap,
    Input(input): Input<NewLink>,
) -> Reply<Response> {
    let (created, is_deferred) = if Prefer::read(&headers).is_async {
        Box::pin(app.engine.create_link_soon(&caller, input)).await?
    } else {
        (app.engine.create_link(&caller, input).await?, false)
    };
    if created.is_reused {
        return Ok(tagged(created.link));
    }
    let location = [app.engine.admin_url().path(), "/api/v1/links/", &created.link.id].concat();
    let status = if is_deferred { StatusCode::ACCEPTED } else { StatusCode::CREATED };
    let applied = is_deferred.then_some([("preference-applied", RESPOND_ASYNC)]);
    Ok((status, [(LOCATION, location)], applied, tagged(created.link)).into_response())
}

/// List and search links
#[utoipa::path(
    get, path = "/api/v1/links", tag = "links", params(LinkQuery),
    responses((status = 200, description = "A page of links", body = Page<Link>)),
)]
pub async fn list_links(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(query): Params<LinkQuery>,
) -> Reply<Json<Page<Link>>> {
    Ok(Json(app.engine.list_links(&caller, false, query).await?))
}

/// Read a link
#[utoipa::path(
    get, path = "/api/v1/links/{id}", tag = "links", params(LinkId),
    responses((status = 200, description = "The link, even if it is deleted", body = Link)),
)]
pub async fn get_link(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<Response> {
    Ok(tagged(app.engine.link(&caller, &id).await?))
}

/// Edit, disable or enable a link
#[utoipa::path(
    patch, path = "/api/v1/links/{id}", tag = "links", params(LinkId, IfMatch, Idempotency), request_body = LinkPatch,
    responses((status = 200, description = "The link as it now is", body = Link)),
)]
pub async fn update_link(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
    headers: HeaderMap,
    Input(input): Input<LinkPatch>,
) -> Reply<Response> {
    Ok(tagged(app.engine.update_link(&caller, &id, input, precondition(&headers)?).await?))
}

/// Delete a link
///
/// It then answers 410. It keeps its clicks and can be restored.
#[utoipa::path(
    delete, path = "/api/v1/links/{id}", tag = "links", params(LinkId, IfMatch, Idempotency),
    responses((status = 204, description = "The link is deleted")),
)]
pub async fn delete_link(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
    headers: HeaderMap,
) -> Reply<StatusCode> {
    app.engine.delete_link(&caller, &id, precondition(&headers)?).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Restore a deleted link
#[utoipa::path(
    post, path = "/api/v1/links/{id}/restore", tag = "links", params(LinkId, IfMatch, Idempotency),
    responses((status = 200, description = "The link as it now is", body = Link)),
)]
pub async fn restore_link(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
    headers: HeaderMap,
) -> Reply<Response> {
    Ok(tagged(app.engine.restore_link(&caller, &id, None, precondition(&headers)?).await?))
}

/// Erase a link
///
/// For the workspace's owners. Its destination, history and clicks go for good. Its slug answers 410.
#[utoipa::path(
    post, path = "/api/v1/links/{id}/erase", tag = "links",
    params(LinkId, Idempotency),
    responses((status = 204, description = "The link is erased")),
)]
pub async fn erase_link(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<StatusCode> {
    Ok(done(app.engine.erase_link(&caller, &id).await?))
}

/// A link's history
#[utoipa::path(
    get, path = "/api/v1/links/{id}/history", tag = "links",
    params(LinkId, Paging),
    responses((status = 200, description = "Newest first", body = Page<AuditEntry>)),
)]
pub async fn list_link_history(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
    Params(query): Params<Paging>,
) -> Reply<Json<Page<AuditEntry>>> {
    Ok(Json(app.engine.link_history(&caller, &id, query).await?))
}

/// Restore an earlier version
///
/// The link gets that version's fields as a new version, and is no longer deleted.
#[utoipa::path(
    post, path = "/api/v1/links/{id}/history/{version}/restore", tag = "links",
    params(LinkId, ("version" = i64, Path, description = "From 1"), IfMatch, Idempotency),
    responses((status = 200, description = "The link as it now is", body = Link)),
)]
pub async fn restore_link_version(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id((id, version)): Id<(String, i64)>,
    headers: HeaderMap,
) -> Reply<Response> {
    Ok(tagged(app.engine.restore_link(&caller, &id, Some(version), precondition(&headers)?).await?))
}
