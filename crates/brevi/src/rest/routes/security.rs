//! The routes for one's password, sessions and second factor.

use brevi_engine::{Confirmation, PasswordChange, RecoveryCodes, Session, SignedIn, TotpCode, TotpSecret};

use super::prelude::*;
use super::signin::with_cookie;

/// Change one's password
///
/// It ends all sessions of the account, and starts a new one. API keys go on working.
#[utoipa::path(
    post, path = "/api/v1/me/password", tag = "account", request_body = PasswordChange,
    responses((status = 200, description = "The new session, with its cookie", body = SignedIn)),
)]
pub async fn change_password(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Input(input): Input<PasswordChange>,
) -> Reply<Response> {
    Ok(with_cookie(&app, app.engine.change_password(&caller, input).await?))
}

/// One's sessions
#[utoipa::path(
    get, path = "/api/v1/me/sessions", tag = "account", params(Paging),
    responses((status = 200, description = "Newest first", body = Page<Session>)),
)]
pub async fn list_sessions(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(query): Params<Paging>,
) -> Reply<Json<Page<Session>>> {
    Ok(Json(app.engine.sessions(&caller, query).await?))
}

/// End a session
#[utoipa::path(
    delete, path = "/api/v1/me/sessions/{id}", tag = "account",
    params(("id" = String, Path, description = "The session's `id`"), Idempotency),
    responses((status = 204, description = "The session has ended")),
)]
pub async fn revoke_session(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<StatusCode> {
    Ok(done(app.engine.revoke_session(&caller, &id).await?))
}

/// Start to set up TOTP
#[utoipa::path(
    post, path = "/api/v1/me/totp", tag = "account", request_body = Confirmation,
    responses((status = 200, description = "The secret for the authenticator app", body = TotpSecret)),
)]
pub async fn begin_totp(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Input(input): Input<Confirmation>,
) -> Reply<Json<TotpSecret>> {
    Ok(Json(app.engine.begin_totp(&caller, input).await?))
}

/// Turn TOTP on
///
/// It takes a code from the new secret, and ends the account's other sessions.
#[utoipa::path(
    post, path = "/api/v1/me/totp/enable", tag = "account", request_body = TotpCode,
    responses((status = 200, description = "The recovery codes", body = RecoveryCodes)),
)]
pub async fn enable_totp(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Input(input): Input<TotpCode>,
) -> Reply<Json<RecoveryCodes>> {
    Ok(Json(app.engine.enable_totp(&caller, input).await?))
}

/// Turn TOTP off
#[utoipa::path(
    post, path = "/api/v1/me/totp/disable", tag = "account", request_body = Confirmation,
    responses((status = 204, description = "TOTP is off")),
)]
pub async fn disable_totp(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Input(input): Input<Confirmation>,
) -> Reply<StatusCode> {
    Ok(done(app.engine.disable_totp(&caller, input).await?))
}

/// Replace the recovery codes
#[utoipa::path(
    post, path = "/api/v1/me/totp/recovery-codes", tag = "account", request_body = Confirmation,
    responses((status = 200, description = "The new codes", body = RecoveryCodes)),
)]
pub async fn renew_recovery_codes(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Input(input): Input<Confirmation>,
) -> Reply<Json<RecoveryCodes>> {
    Ok(Json(app.engine.renew_recovery_codes(&caller, input).await?))
}
