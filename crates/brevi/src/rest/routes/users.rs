//! The admins' routes for users and invitations.

use brevi_engine::{
    ApiKey, Invitation, NewInvitation, ResetLink, User, UserInvitation, UserPatch, UserQuery,
};

use super::prelude::*;

/// List and search users
#[utoipa::path(
    get, path = "/api/v1/admin/users", tag = "admin", params(UserQuery),
    responses((status = 200, description = "Newest first", body = Page<User>)),
)]
pub async fn list_users(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(query): Params<UserQuery>,
) -> Reply<Json<Page<User>>> {
    Ok(Json(app.engine.users(&caller, query).await?))
}

/// Read a user
#[utoipa::path(
    get, path = "/api/v1/admin/users/{id}", tag = "admin",
    params(("id" = String, Path, description = "The user's id or e-mail address")),
    responses((status = 200, description = "The user", body = User)),
)]
pub async fn get_user(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<Json<User>> {
    Ok(Json(app.engine.user(&caller, id).await?))
}

/// Ban or re-plan a user, or change their role
#[utoipa::path(
    patch, path = "/api/v1/admin/users/{id}", tag = "admin",
    params(("id" = String, Path, description = "The user's id or e-mail address"), Idempotency),
    request_body = UserPatch,
    responses((status = 200, description = "The user as they now are", body = User)),
)]
pub async fn update_user(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
    Input(input): Input<UserPatch>,
) -> Reply<Json<User>> {
    Ok(Json(app.engine.update_user(&caller, id, input).await?))
}

/// Erase a user
///
/// The workspaces that they are alone in go with them, links and clicks too. It cannot be undone.
#[utoipa::path(
    delete, path = "/api/v1/admin/users/{id}", tag = "admin",
    params(("id" = String, Path, description = "The user's id or e-mail address"), Idempotency),
    responses((status = 204, description = "The account is erased")),
)]
pub async fn erase_user(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<StatusCode> {
    Ok(done(app.engine.erase_user(&caller, id).await?))
}

/// Reset a user's password
#[utoipa::path(
    post, path = "/api/v1/admin/users/{id}/reset", tag = "admin",
    params(("id" = String, Path, description = "The user's id or e-mail address"), Idempotency),
    responses((status = 200, description = "The link was mailed, or is here to pass on", body = ResetLink)),
)]
pub async fn send_reset(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<Json<ResetLink>> {
    Ok(Json(app.engine.send_reset(&caller, id).await?))
}

/// A user's API keys
#[utoipa::path(
    get, path = "/api/v1/admin/users/{id}/keys", tag = "admin",
    params(("id" = String, Path, description = "The user's id or e-mail address"), Paging),
    responses((status = 200, description = "Newest first", body = Page<ApiKey>)),
)]
pub async fn list_user_keys(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
    Params(query): Params<Paging>,
) -> Reply<Json<Page<ApiKey>>> {
    Ok(Json(app.engine.keys(&caller, Some(id), query).await?))
}

/// Invite someone to have an account
#[utoipa::path(
    post, path = "/api/v1/admin/invitations", tag = "admin", params(Idempotency),
    request_body = UserInvitation,
    responses((status = 201, description = "The invitation", body = NewInvitation)),
)]
pub async fn invite_user(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Input(input): Input<UserInvitation>,
) -> Reply<(StatusCode, Json<NewInvitation>)> {
    Ok(created(app.engine.invite_user(&caller, input).await?))
}

/// All open invitations
#[utoipa::path(
    get, path = "/api/v1/admin/invitations", tag = "admin", params(Paging),
    responses((status = 200, description = "Newest first", body = Page<Invitation>)),
)]
pub async fn list_all_invitations(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(query): Params<Paging>,
) -> Reply<Json<Page<Invitation>>> {
    Ok(Json(app.engine.invitations(&caller, true, query).await?))
}

/// Revoke any invitation
#[utoipa::path(
    delete, path = "/api/v1/admin/invitations/{id}", tag = "admin",
    params(("id" = String, Path, description = "The invitation's `id`"), Idempotency),
    responses((status = 204, description = "Its link no longer works")),
)]
pub async fn revoke_any_invitation(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<StatusCode> {
    Ok(done(app.engine.revoke_invitation(&caller, true, &id).await?))
}
