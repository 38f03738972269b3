//! The routes for what a workspace sorts and marks its links with: tags and UTM presets.

use brevi_engine::{Retagged, Tag, TagRename, Utm, UtmPreset};

use super::prelude::*;

/// The workspace's tags
#[utoipa::path(
    get, path = "/api/v1/tags", tag = "tags", params(Paging),
    responses((status = 200, description = "By name", body = Page<Tag>)),
)]
pub async fn list_tags(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(query): Params<Paging>,
) -> Reply<Json<Page<Tag>>> {
    Ok(Json(app.engine.tags(&caller, query).await?))
}

/// Rename, merge or remove tags
#[utoipa::path(
    post, path = "/api/v1/tags/rename", tag = "tags", params(Idempotency), request_body = TagRename,
    responses((status = 200, description = "How many links were changed", body = Retagged)),
)]
pub async fn rename_tags(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Input(input): Input<TagRename>,
) -> Reply<Json<Retagged>> {
    Ok(Json(app.engine.rename_tags(&caller, input).await?))
}

/// The workspace's UTM presets
#[utoipa::path(
    get, path = "/api/v1/utm-presets", tag = "tags",
    responses((status = 200, description = "All of them, by name", body = Page<UtmPreset>)),
)]
pub async fn list_utm_presets(
    State(app): Shared,
    Authenticated(caller): Authenticated,
) -> Reply<Json<Page<UtmPreset>>> {
    Ok(Json(app.engine.utm_presets(&caller).await?))
}

/// Save a UTM preset
#[utoipa::path(
    put, path = "/api/v1/utm-presets/{name}", tag = "tags",
    params(("name" = String, Path, description = "The preset's name"), Idempotency), request_body = Utm,
    responses((status = 200, description = "The preset", body = UtmPreset)),
)]
pub async fn set_utm_preset(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
    Input(input): Input<Utm>,
) -> Reply<Json<UtmPreset>> {
    Ok(Json(app.engine.set_utm_preset(&caller, &id, input).await?))
}

/// Delete a UTM preset
#[utoipa::path(
    delete, path = "/api/v1/utm-presets/{name}", tag = "tags",
    params(("name" = String, Path, description = "The preset's name"), Idempotency),
    responses((status = 204, description = "The preset is deleted")),
)]
pub async fn delete_utm_preset(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<StatusCode> {
    Ok(done(app.engine.delete_utm_preset(&caller, id).await?))
}
