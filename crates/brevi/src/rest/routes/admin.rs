//! The admins' routes for the instance as a whole.

use brevi_engine::{
    AnonymousSettings, AuditEntry, AuditQuery, CodePool, InstanceSettings, LimitsPatch, Link, LinkQuery,
    Plan, Totals, Workspace, WorkspaceQuery,
};

use super::prelude::*;

/// The instance's totals
///
/// The analytics role may read this too.
#[utoipa::path(
    get, path = "/api/v1/admin/totals", tag = "admin",
    responses((status = 200, description = "The totals", body = Totals)),
)]
pub async fn get_totals(State(app): Shared, Authenticated(caller): Authenticated) -> Reply<Json<Totals>> {
    Ok(Json(app.engine.totals(&caller).await?))
}

/// List and search everyone's links
///
/// The analytics role may read this too. `tag` and `sort=clicks` work only within a workspace.
#[utoipa::path(
    get, path = "/api/v1/admin/links", tag = "admin", params(LinkQuery),
    responses((status = 200, description = "Newest first", body = Page<Link>)),
)]
pub async fn list_all_links(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(query): Params<LinkQuery>,
) -> Reply<Json<Page<Link>>> {
    Ok(Json(app.engine.list_links(&caller, true, query).await?))
}

/// List and search all workspaces
///
/// The analytics role may read this too.
#[utoipa::path(
    get, path = "/api/v1/admin/workspaces", tag = "admin", params(WorkspaceQuery),
    responses((status = 200, description = "Newest first", body = Page<Workspace>)),
)]
pub async fn list_all_workspaces(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(query): Params<WorkspaceQuery>,
) -> Reply<Json<Page<Workspace>>> {
    Ok(Json(app.engine.workspaces(&caller, true, query).await?))
}

/// The audit trail
#[utoipa::path(
    get, path = "/api/v1/admin/audit", tag = "admin", params(AuditQuery),
    responses((status = 200, description = "Newest first", body = Page<AuditEntry>)),
)]
pub async fn list_audit(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(query): Params<AuditQuery>,
) -> Reply<Json<Page<AuditEntry>>> {
    Ok(Json(app.engine.audit(&caller, query).await?))
}

/// The pool of generated codes
#[utoipa::path(
    get, path = "/api/v1/admin/code-pool", tag = "admin",
    responses((status = 200, description = "What is leased, used and left, by node", body = CodePool)),
)]
pub async fn get_code_pool(
    State(app): Shared,
    Authenticated(caller): Authenticated,
) -> Reply<Json<CodePool>> {
    Ok(Json(app.engine.code_pool(&caller).await?))
}

/// The plans
#[utoipa::path(
    get, path = "/api/v1/admin/plans", tag = "admin",
    responses((status = 200, description = "All of them, by name", body = Page<Plan>)),
)]
pub async fn list_plans(State(app): Shared, Authenticated(caller): Authenticated) -> Reply<Json<Page<Plan>>> {
    Ok(Json(app.engine.plans(&caller).await?))
}

/// Make a plan, or change its limits
#[utoipa::path(
    patch, path = "/api/v1/admin/plans/{name}", tag = "admin",
    params(("name" = String, Path, description = "The plan's name"), Idempotency), request_body = LimitsPatch,
    responses((status = 200, description = "The plan", body = Plan)),
)]
pub async fn set_plan(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
    Input(input): Input<LimitsPatch>,
) -> Reply<Json<Plan>> {
    Ok(Json(app.engine.set_plan(&caller, id, input).await?))
}

/// Delete a plan that nobody has
#[utoipa::path(
    delete, path = "/api/v1/admin/plans/{name}", tag = "admin",
    params(("name" = String, Path, description = "The plan's name"), Idempotency),
    responses((status = 204, description = "The plan is deleted")),
)]
pub async fn delete_plan(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<StatusCode> {
    Ok(done(app.engine.delete_plan(&caller, id).await?))
}

/// Read the instance's settings
#[utoipa::path(
    get, path = "/api/v1/admin/settings", tag = "admin",
    responses((status = 200, description = "The settings", body = InstanceSettings)),
)]
pub async fn get_settings(
    State(app): Shared,
    Authenticated(caller): Authenticated,
) -> Reply<Json<InstanceSettings>> {
    Ok(Json(app.engine.instance_settings(&caller).await?))
}

/// Open or close sign-up
#[utoipa::path(
    put, path = "/api/v1/admin/settings", tag = "admin", params(Idempotency), request_body = InstanceSettings,
    responses((status = 200, description = "The settings", body = InstanceSettings)),
)]
pub async fn set_settings(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Input(input): Input<InstanceSettings>,
) -> Reply<Json<InstanceSettings>> {
    Ok(Json(app.engine.set_instance_settings(&caller, input).await?))
}

/// Rotate the key that signs JWTs
///
/// Nobody is logged out. It also happens by itself every 30 days.
#[utoipa::path(
    post, path = "/api/v1/admin/signing-keys", tag = "admin", params(Idempotency),
    responses((status = 204, description = "New JWTs have a new key")),
)]
pub async fn rotate_signing_key(
    State(app): Shared,
    Authenticated(caller): Authenticated,
) -> Reply<StatusCode> {
    Ok(done(app.engine.rotate_signing_key(&caller).await?))
}

/// Whether anonymous shortening is on
#[utoipa::path(
    get, path = "/api/v1/admin/anonymous", tag = "admin",
    responses((status = 200, description = "The setting", body = AnonymousSettings)),
)]
pub async fn get_anonymous_settings(
    State(app): Shared,
    Authenticated(caller): Authenticated,
) -> Reply<Json<AnonymousSettings>> {
    Ok(Json(app.engine.anonymous_settings(&caller).await?))
}

/// Turn anonymous shortening on or off
///
/// Links that were made stay as they are.
#[utoipa::path(
    put, path = "/api/v1/admin/anonymous", tag = "admin", params(Idempotency), request_body = AnonymousSettings,
    responses((status = 200, description = "The setting", body = AnonymousSettings)),
)]
pub async fn set_anonymous_settings(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Input(input): Input<AnonymousSettings>,
) -> Reply<Json<AnonymousSettings>> {
    Ok(Json(app.engine.set_anonymous(&caller, input).await?))
}
