//! The routes for people with no account: reporting a link, and anonymous shortening.

use brevi_engine::{AnonymousLink, AnonymousPatch, Captcha, NewAnonymousLink, NewReport};

use super::prelude::*;

/// Report a link to the admins
#[utoipa::path(
    post, path = "/api/v1/public/reports", tag = "public", security(()), request_body = NewReport,
    responses((status = 204, description = "The admins will review it")),
)]
pub async fn report_link(
    State(app): Shared,
    Stranger(origin): Stranger,
    Input(input): Input<NewReport>,
) -> Reply<StatusCode> {
    Ok(done(app.engine.report(&origin, input).await?))
}

/// A CAPTCHA for one anonymous link
///
/// 403 while anonymous shortening is off.
#[utoipa::path(
    get, path = "/api/v1/public/captcha", tag = "public", security(()),
    responses((status = 200, description = "What to solve", body = Captcha)),
)]
pub async fn get_captcha(State(app): Shared, _: Stranger) -> Reply<Json<Captcha>> {
    Ok(Json(app.engine.captcha().await?))
}

/// Shorten a URL without an account
#[utoipa::path(
    post, path = "/api/v1/public/links", tag = "public", security(()), request_body = NewAnonymousLink,
    responses((status = 201, description = "Always a new link", body = AnonymousLink)),
)]
pub async fn create_anonymous_link(
    State(app): Shared,
    Stranger(origin): Stranger,
    Input(input): Input<NewAnonymousLink>,
) -> Reply<(StatusCode, Json<AnonymousLink>)> {
    Ok(created(app.engine.create_anonymous_link(&origin, input).await?))
}

/// Read an anonymous link
#[utoipa::path(
    get, path = "/api/v1/public/links/{token}", tag = "public", security(()), params(("token" = String, Path, description = "The `token` of the link")),
    responses((status = 200, description = "The link", body = AnonymousLink)),
)]
pub async fn get_anonymous_link(
    State(app): Shared,
    Stranger(origin): Stranger,
    Id(id): Id,
) -> Reply<Json<AnonymousLink>> {
    Ok(Json(app.engine.anonymous_link(&origin, &id).await?))
}

/// Change its destination
#[utoipa::path(
    patch, path = "/api/v1/public/links/{token}", tag = "public", security(()), params(("token" = String, Path, description = "The `token` of the link")), request_body = AnonymousPatch,
    responses((status = 200, description = "The link", body = AnonymousLink)),
)]
pub async fn update_anonymous_link(
    State(app): Shared,
    Stranger(origin): Stranger,
    Id(id): Id,
    Input(input): Input<AnonymousPatch>,
) -> Reply<Json<AnonymousLink>> {
    Ok(Json(app.engine.update_anonymous_link(&origin, &id, input).await?))
}

/// Delete it
#[utoipa::path(
    delete, path = "/api/v1/public/links/{token}", tag = "public", security(()), params(("token" = String, Path, description = "The `token` of the link")),
    responses((status = 204, description = "It answers 410")),
)]
pub async fn delete_anonymous_link(
    State(app): Shared,
    Stranger(origin): Stranger,
    Id(id): Id,
) -> Reply<StatusCode> {
    Ok(done(app.engine.delete_anonymous_link(&origin, &id).await?))
}
