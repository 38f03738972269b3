//! The routes that share a link's statistics.

use brevi_engine::{ClickFilter, DimensionFilters, Share, SharedLink, Stats, StatsQuery};

use super::links::LinkId;
use super::prelude::*;

/// Whether a link's statistics are shared
#[utoipa::path(
    get, path = "/api/v1/links/{id}/share", tag = "clicks", params(LinkId),
    responses((status = 200, description = "The link to them, if so", body = Share)),
)]
pub async fn get_share(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<Json<Share>> {
    Ok(Json(app.engine.share(&caller, &id).await?))
}

/// Share a link's statistics
///
/// Anyone with the link can read them, but not the destination.
#[utoipa::path(
    post, path = "/api/v1/links/{id}/share", tag = "clicks",
    params(LinkId, Idempotency),
    responses((status = 200, description = "The link to them", body = Share)),
)]
pub async fn share(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<Json<Share>> {
    app.engine.set_shared(&caller, &id, true).await?;
    Ok(Json(app.engine.share(&caller, &id).await?))
}

/// Stop sharing them
#[utoipa::path(
    delete, path = "/api/v1/links/{id}/share", tag = "clicks",
    params(LinkId, Idempotency),
    responses((status = 204, description = "The link to them no longer works")),
)]
pub async fn unshare(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<StatusCode> {
    Ok(done(app.engine.set_shared(&caller, &id, false).await?))
}

/// The link whose statistics are shared
#[utoipa::path(
    get, path = "/api/v1/shared/{token}", tag = "clicks", security(()),
    params(("token" = String, Path, description = "The `token` of the share")),
    responses((status = 200, description = "Its short URL and title", body = SharedLink)),
)]
pub async fn get_shared_link(
    State(app): Shared,
    Stranger(origin): Stranger,
    Id(id): Id,
) -> Reply<Json<SharedLink>> {
    Ok(Json(app.engine.shared_link(origin, id).await?))
}

/// Shared statistics
///
/// `link` and `tag` play no part.
#[utoipa::path(
    get, path = "/api/v1/shared/{token}/stats", tag = "clicks", security(()),
    params(("token" = String, Path, description = "The `token` of the share"), StatsQuery, ClickFilter, DimensionFilters),
    responses((status = 200, description = "The statistics", body = Stats)),
)]
pub async fn get_shared_stats(
    State(app): Shared,
    Stranger(origin): Stranger,
    Id(id): Id,
    Params(query): Params<StatsQuery>,
) -> Reply<Json<Stats>> {
    Ok(Json(app.engine.shared_stats(origin, id, query).await?))
}
