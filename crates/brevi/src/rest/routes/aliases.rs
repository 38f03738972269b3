//! The routes for a link's slugs.

use brevi_engine::{Availability, Link, SlugOnDomain};
use hyper::HeaderMap;

use super::links::{LinkId, tagged};
use super::prelude::*;
use crate::rest::headers::{IfMatch, precondition};

/// Give a link another slug
#[utoipa::path(
    post, path = "/api/v1/links/{id}/aliases", tag = "links",
    params(LinkId, IfMatch, Idempotency), request_body = SlugOnDomain,
    responses((status = 200, description = "The link as it now is", body = Link)),
)]
pub async fn add_alias(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
    headers: HeaderMap,
    Input(alias): Input<SlugOnDomain>,
) -> Reply<Response> {
    Ok(tagged(app.engine.add_alias(&caller, &id, alias, precondition(&headers)?).await?))
}

/// Remove an alias
///
/// It then answers 410.
#[utoipa::path(
    delete, path = "/api/v1/links/{id}/aliases", tag = "links",
    params(LinkId, SlugOnDomain, IfMatch, Idempotency),
    responses((status = 200, description = "The link as it now is", body = Link)),
)]
pub async fn remove_alias(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
    headers: HeaderMap,
    Params(alias): Params<SlugOnDomain>,
) -> Reply<Response> {
    Ok(tagged(app.engine.remove_alias(&caller, &id, alias, precondition(&headers)?).await?))
}

/// Whether a slug is free
#[utoipa::path(
    get, path = "/api/v1/slugs/check", tag = "links", params(SlugOnDomain),
    responses((status = 200, description = "Whether a new link could have it", body = Availability)),
)]
pub async fn check_slug(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(query): Params<SlugOnDomain>,
) -> Reply<Json<Availability>> {
    Ok(Json(app.engine.check_slug(&caller, query).await?))
}
