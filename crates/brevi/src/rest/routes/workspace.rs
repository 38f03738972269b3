//! The routes for the workspace that a request acts in.

use brevi_engine::{
    AuditEntry, AuditQuery, Invitation, Member, MemberInvitation, MemberPatch, NewInvitation, Usage,
    Workspace, WorkspaceName,
};

use super::prelude::*;

/// Read the workspace
#[utoipa::path(
    get, path = "/api/v1/workspace", tag = "workspace",
    responses((status = 200, description = "The workspace", body = Workspace)),
)]
pub async fn get_workspace(
    State(app): Shared,
    Authenticated(caller): Authenticated,
) -> Reply<Json<Workspace>> {
    Ok(Json(app.engine.workspace(&caller).await?))
}

/// Rename the workspace
#[utoipa::path(
    patch, path = "/api/v1/workspace", tag = "workspace", params(Idempotency), request_body = WorkspaceName,
    responses((status = 200, description = "The workspace", body = Workspace)),
)]
pub async fn rename_workspace(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Input(input): Input<WorkspaceName>,
) -> Reply<Json<Workspace>> {
    Ok(Json(app.engine.rename_workspace(&caller, input).await?))
}

/// Erase the workspace
///
/// Its links have to be deleted first. They are then erased with it, for good.
#[utoipa::path(
    delete, path = "/api/v1/workspace", tag = "workspace", params(Idempotency),
    responses((status = 204, description = "The workspace is erased")),
)]
pub async fn erase_workspace(State(app): Shared, Authenticated(caller): Authenticated) -> Reply<StatusCode> {
    Ok(done(app.engine.erase_workspace(&caller).await?))
}

/// The plan, and how much of it is used
#[utoipa::path(
    get, path = "/api/v1/workspace/usage", tag = "workspace",
    responses((status = 200, description = "The plan and the usage", body = Usage)),
)]
pub async fn get_usage(State(app): Shared, Authenticated(caller): Authenticated) -> Reply<Json<Usage>> {
    Ok(Json(app.engine.usage(&caller).await?))
}

/// The workspace's audit trail
///
/// For its owners.
#[utoipa::path(
    get, path = "/api/v1/workspace/audit", tag = "workspace", params(AuditQuery),
    responses((status = 200, description = "Newest first", body = Page<AuditEntry>)),
)]
pub async fn list_workspace_audit(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(query): Params<AuditQuery>,
) -> Reply<Json<Page<AuditEntry>>> {
    Ok(Json(app.engine.workspace_audit(&caller, query).await?))
}

/// The members
#[utoipa::path(
    get, path = "/api/v1/workspace/members", tag = "workspace", params(Paging),
    responses((status = 200, description = "The newest accounts first", body = Page<Member>)),
)]
pub async fn list_members(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(query): Params<Paging>,
) -> Reply<Json<Page<Member>>> {
    Ok(Json(app.engine.members(&caller, query).await?))
}

/// Change a member's role
#[utoipa::path(
    patch, path = "/api/v1/workspace/members/{id}", tag = "workspace",
    params(("id" = String, Path, description = "The member's id or e-mail address"), Idempotency),
    request_body = MemberPatch,
    responses((status = 200, description = "The member", body = Member)),
)]
pub async fn update_member(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
    Input(input): Input<MemberPatch>,
) -> Reply<Json<Member>> {
    Ok(Json(app.engine.update_member(&caller, &id, input).await?))
}

/// Remove a member, or leave
///
/// Their links go on working. Their keys for this workspace are revoked.
#[utoipa::path(
    delete, path = "/api/v1/workspace/members/{id}", tag = "workspace",
    params(("id" = String, Path, description = "The member's id or e-mail address"), Idempotency),
    responses((status = 204, description = "They are no longer a member")),
)]
pub async fn remove_member(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<StatusCode> {
    Ok(done(app.engine.remove_member(&caller, &id).await?))
}

/// Invite someone into the workspace
///
/// Only an admin's invitation can make an account. Anyone else's is accepted with one.
#[utoipa::path(
    post, path = "/api/v1/workspace/invitations", tag = "workspace", params(Idempotency),
    request_body = MemberInvitation,
    responses((status = 201, description = "The invitation", body = NewInvitation)),
)]
pub async fn invite_member(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Input(input): Input<MemberInvitation>,
) -> Reply<(StatusCode, Json<NewInvitation>)> {
    Ok(created(app.engine.invite_member(&caller, input).await?))
}

/// The open invitations
#[utoipa::path(
    get, path = "/api/v1/workspace/invitations", tag = "workspace", params(Paging),
    responses((status = 200, description = "Newest first", body = Page<Invitation>)),
)]
pub async fn list_invitations(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(query): Params<Paging>,
) -> Reply<Json<Page<Invitation>>> {
    Ok(Json(app.engine.invitations(&caller, false, query).await?))
}

/// Revoke an invitation
#[utoipa::path(
    delete, path = "/api/v1/workspace/invitations/{id}", tag = "workspace",
    params(("id" = String, Path, description = "The invitation's `id`"), Idempotency),
    responses((status = 204, description = "Its link no longer works")),
)]
pub async fn revoke_invitation(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<StatusCode> {
    Ok(done(app.engine.revoke_invitation(&caller, false, &id).await?))
}
