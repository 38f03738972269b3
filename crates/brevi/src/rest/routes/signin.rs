//! The routes for getting in and out.

use brevi_engine::{
    Challenge, EmailAddress, InvitationPreview, InvitationToken, Login, NewAccount, Redemption, Setup,
    SignedIn, WaysIn,
};

use super::prelude::*;
use crate::app::App;
use crate::rest::auth::Leaving;
use crate::rest::cookies::{self, Jar};

pub fn with_cookie(app: &App, session: SignedIn) -> Response {
    ([cookies::set(app, Jar::Session, &session.cookie)], Json(session)).into_response()
}

/// How one can get in
#[utoipa::path(
    get, path = "/api/v1/auth", tag = "auth", security(()),
    responses((status = 200, description = "What a login page needs to know", body = WaysIn)),
)]
pub async fn get_ways_in(State(app): Shared, _: Stranger) -> Reply<Json<WaysIn>> {
    Ok(Json(app.engine.ways_in().await?))
}

/// Make the first admin
///
/// It takes the token of the link that the server prints until there is an admin.
#[utoipa::path(
    post, path = "/api/v1/auth/setup", tag = "auth", security(()), request_body = Setup,
    responses((status = 200, description = "A session, with its cookie", body = SignedIn)),
)]
pub async fn set_up(
    State(app): Shared,
    Stranger(origin): Stranger,
    Input(input): Input<Setup>,
) -> Reply<Response> {
    Ok(with_cookie(&app, app.engine.set_up(origin, input).await?))
}

/// Sign up
///
/// It is 403 unless an admin has opened sign-up. The reply is the same for an address that has an account.
#[utoipa::path(
    post, path = "/api/v1/auth/signup", tag = "auth", security(()), request_body = NewAccount,
    responses((status = 202, description = "A mail is on its way")),
)]
pub async fn sign_up(
    State(app): Shared,
    Stranger(origin): Stranger,
    Input(input): Input<NewAccount>,
) -> Reply<StatusCode> {
    app.engine.sign_up(origin, input).await?;
    Ok(StatusCode::ACCEPTED)
}

/// Finish signing up
///
/// It takes the token of the mailed link, and the password of the sign-up again.
#[utoipa::path(
    post, path = "/api/v1/auth/signup/confirm", tag = "auth", security(()), request_body = Redemption,
    responses((status = 200, description = "A session, with its cookie", body = SignedIn)),
)]
pub async fn confirm_signup(
    State(app): Shared,
    Stranger(origin): Stranger,
    Input(input): Input<Redemption>,
) -> Reply<Response> {
    Ok(with_cookie(&app, app.engine.confirm_signup(origin, input).await?))
}

/// Log in
///
/// With TOTP on and no `code`, the right password gets 401 and `CODE_REQUIRED`.
#[utoipa::path(
    post, path = "/api/v1/auth/login", tag = "auth", security(()), request_body = Login,
    responses((status = 200, description = "A session, with its cookie", body = SignedIn)),
)]
pub async fn log_in(
    State(app): Shared,
    Stranger(origin): Stranger,
    Input(input): Input<Login>,
) -> Reply<Response> {
    Ok(with_cookie(&app, app.engine.log_in(origin, input).await?))
}

/// Give the second factor after OpenID Connect
#[utoipa::path(
    post, path = "/api/v1/auth/challenge", tag = "auth", security(()), request_body = Challenge,
    responses((status = 200, description = "A session, with its cookie", body = SignedIn)),
)]
pub async fn answer_challenge(
    State(app): Shared,
    Stranger(origin): Stranger,
    Input(input): Input<Challenge>,
) -> Reply<Response> {
    Ok(with_cookie(&app, app.engine.answer_challenge(origin, input).await?))
}

/// Log out
///
/// It ends the session, and so both its cookie and its JWT.
#[utoipa::path(
    post, path = "/api/v1/auth/logout", tag = "auth",
    responses((status = 204, description = "The session has ended")),
)]
pub async fn log_out(State(app): Shared, Leaving(caller): Leaving) -> Reply<impl IntoResponse> {
    Ok((done(app.engine.log_out(&caller).await?), [cookies::set(&app, Jar::Session, "")]))
}

/// Ask for a reset link
///
/// The reply is the same for an address that has no account. Without a mail server, the admins are told.
#[utoipa::path(
    post, path = "/api/v1/auth/reset", tag = "auth", security(()), request_body = EmailAddress,
    responses((status = 202, description = "If there is such an account, a link is on its way")),
)]
pub async fn request_reset(
    State(app): Shared,
    Stranger(origin): Stranger,
    Input(input): Input<EmailAddress>,
) -> Reply<StatusCode> {
    app.engine.request_reset(origin, input).await?;
    Ok(StatusCode::ACCEPTED)
}

/// Set a new password with a reset link
///
/// It ends all sessions of the account. Log in afterwards.
#[utoipa::path(
    post, path = "/api/v1/auth/reset/confirm", tag = "auth", security(()), request_body = Redemption,
    responses((status = 204, description = "The password is set")),
)]
pub async fn reset_password(
    State(app): Shared,
    Stranger(origin): Stranger,
    Input(input): Input<Redemption>,
) -> Reply<StatusCode> {
    Ok(done(app.engine.reset_password(origin, input).await?))
}

/// Read an invitation
#[utoipa::path(
    post, path = "/api/v1/auth/invitation/preview", tag = "auth", security(()),
    request_body = InvitationToken,
    responses((status = 200, description = "Who and what it is for", body = InvitationPreview)),
)]
pub async fn preview_invitation(
    State(app): Shared,
    _: Stranger,
    Input(input): Input<InvitationToken>,
) -> Reply<Json<InvitationPreview>> {
    Ok(Json(app.engine.preview_invitation(input).await?))
}

/// Accept an invitation with a new account
#[utoipa::path(
    post, path = "/api/v1/auth/invitation", tag = "auth", security(()), request_body = Redemption,
    responses((status = 200, description = "A session, with its cookie", body = SignedIn)),
)]
pub async fn accept_as_new_user(
    State(app): Shared,
    Stranger(origin): Stranger,
    Input(input): Input<Redemption>,
) -> Reply<Response> {
    Ok(with_cookie(&app, app.engine.accept_as_new_user(origin, input).await?))
}
