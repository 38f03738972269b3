//! The routes for one's own account, keys and workspaces.

use brevi_engine::{
    ApiKey, AuditEntry, Confirmation, InvitationToken, KeyRequest, NewKey, Notice, Profile, User, Workspace,
    WorkspaceName, WorkspaceQuery,
};

use super::prelude::*;

/// Who is calling
#[utoipa::path(
    get, path = "/api/v1/me", tag = "account",
    responses((status = 200, description = "The user, the workspace and the permissions", body = Profile)),
)]
pub async fn get_profile(State(app): Shared, Authenticated(caller): Authenticated) -> Reply<Json<Profile>> {
    Ok(Json(app.engine.profile(&caller).await?))
}

/// Erase one's account
///
/// The workspaces that it is alone in go with it, links and clicks too. It cannot be undone.
#[utoipa::path(
    post, path = "/api/v1/me/erase", tag = "account", request_body = Confirmation,
    responses((status = 204, description = "The account is erased")),
)]
pub async fn erase_own_account(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Input(input): Input<Confirmation>,
) -> Reply<StatusCode> {
    Ok(done(app.engine.erase_own_account(&caller, input).await?))
}

/// One's notices
///
/// Those of the last 90 days. With a mail server they are mailed too.
#[utoipa::path(
    get, path = "/api/v1/me/notices", tag = "account", params(Paging),
    responses((status = 200, description = "Newest first", body = Page<Notice>)),
)]
pub async fn list_notices(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(query): Params<Paging>,
) -> Reply<Json<Page<Notice>>> {
    Ok(Json(app.engine.notices(&caller, query).await?))
}

/// What has happened to one's account
#[utoipa::path(
    get, path = "/api/v1/me/audit", tag = "account", params(Paging),
    responses((status = 200, description = "Newest first", body = Page<AuditEntry>)),
)]
pub async fn list_own_audit(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(query): Params<Paging>,
) -> Reply<Json<Page<AuditEntry>>> {
    Ok(Json(app.engine.account_audit(&caller, query).await?))
}

/// Accept an invitation to a workspace
#[utoipa::path(
    post, path = "/api/v1/me/invitation", tag = "account", params(Idempotency),
    request_body = InvitationToken,
    responses((status = 200, description = "The workspace", body = Workspace)),
)]
pub async fn accept_invitation(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Input(input): Input<InvitationToken>,
) -> Reply<Json<Workspace>> {
    Ok(Json(app.engine.accept_invitation(&caller, input).await?))
}

/// Make an API key
///
/// It belongs to the workspace of this request.
#[utoipa::path(
    post, path = "/api/v1/keys", tag = "account", params(Idempotency), request_body = KeyRequest,
    responses((status = 201, description = "The key, which is shown only now", body = NewKey)),
)]
pub async fn create_key(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Input(input): Input<KeyRequest>,
) -> Reply<(StatusCode, Json<NewKey>)> {
    Ok(created(app.engine.create_key(&caller, input).await?))
}

/// One's API keys
#[utoipa::path(
    get, path = "/api/v1/keys", tag = "account", params(Paging),
    responses((status = 200, description = "Newest first", body = Page<ApiKey>)),
)]
pub async fn list_keys(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(query): Params<Paging>,
) -> Reply<Json<Page<ApiKey>>> {
    Ok(Json(app.engine.keys(&caller, None, query).await?))
}

/// Revoke an API key
///
/// An admin may revoke anyone's.
#[utoipa::path(
    delete, path = "/api/v1/keys/{id}", tag = "account",
    params(("id" = String, Path, description = "The key's `id`"), Idempotency),
    responses((status = 204, description = "The key no longer works")),
)]
pub async fn revoke_key(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<StatusCode> {
    Ok(done(app.engine.revoke_key(&caller, &id).await?))
}

/// Make a workspace
#[utoipa::path(
    post, path = "/api/v1/workspaces", tag = "workspace", params(Idempotency), request_body = WorkspaceName,
    responses((status = 201, description = "The workspace, which the caller owns", body = Workspace)),
)]
pub async fn create_workspace(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Input(input): Input<WorkspaceName>,
) -> Reply<(StatusCode, Json<Workspace>)> {
    Ok(created(app.engine.create_workspace(&caller, input).await?))
}

/// One's workspaces
#[utoipa::path(
    get, path = "/api/v1/workspaces", tag = "workspace", params(WorkspaceQuery),
    responses((status = 200, description = "Newest first", body = Page<Workspace>)),
)]
pub async fn list_workspaces(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(query): Params<WorkspaceQuery>,
) -> Reply<Json<Page<Workspace>>> {
    Ok(Json(app.engine.workspaces(&caller, false, query).await?))
}

/// Make this workspace one's home
///
/// Sessions then act in it unless they name another.
#[utoipa::path(
    put, path = "/api/v1/me/home", tag = "account", params(Idempotency),
    responses((status = 200, description = "The user", body = User)),
)]
pub async fn make_home(State(app): Shared, Authenticated(caller): Authenticated) -> Reply<Json<User>> {
    Ok(Json(app.engine.make_home(&caller).await?))
}
