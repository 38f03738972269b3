//! The routes that have Brevi visit destinations.

use brevi_engine::WorkspaceSettings;

use super::links::LinkId;
use super::prelude::*;

/// Fetch a link's title
///
/// It is done in the background. A link with a title that someone wrote gets 409.
#[utoipa::path(
    post, path = "/api/v1/links/{id}/title", tag = "links", params(LinkId, Idempotency),
    responses((status = 202, description = "The link will get the title, if its page has one")),
)]
pub async fn fetch_title(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<StatusCode> {
    app.engine.fetch_title(&caller, &id).await?;
    Ok(StatusCode::ACCEPTED)
}

/// What the workspace has Brevi fetch
#[utoipa::path(
    get, path = "/api/v1/workspace/settings", tag = "workspace",
    responses((status = 200, description = "The settings", body = WorkspaceSettings)),
)]
pub async fn get_workspace_settings(
    State(app): Shared,
    Authenticated(caller): Authenticated,
) -> Reply<Json<WorkspaceSettings>> {
    Ok(Json(app.engine.workspace_settings(&caller).await?))
}

/// Turn title fetching and link checks on or off
#[utoipa::path(
    put, path = "/api/v1/workspace/settings", tag = "workspace", params(Idempotency), request_body = WorkspaceSettings,
    responses((status = 200, description = "The settings as they now are", body = WorkspaceSettings)),
)]
pub async fn set_workspace_settings(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Input(input): Input<WorkspaceSettings>,
) -> Reply<Json<WorkspaceSettings>> {
    Ok(Json(app.engine.set_workspace_settings(&caller, input).await?))
}
