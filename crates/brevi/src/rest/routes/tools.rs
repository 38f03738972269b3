//! The routes that show a link in other ways: as a QR code, and as a visitor would meet it.

use brevi_engine::{DraftVisit, Explanation, Persona, QrFormat, QrQuery};

use super::links::LinkId;
use super::prelude::*;

/// Where a described visitor would go, and why
///
/// It counts no click.
#[utoipa::path(
    post, path = "/api/v1/links/{id}/explain", tag = "links",
    params(LinkId), request_body = Persona,
    responses((status = 200, description = "The destination and the reason", body = Explanation)),
)]
pub async fn explain(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
    Input(input): Input<Persona>,
) -> Reply<Json<Explanation>> {
    Ok(Json(app.engine.explain(&caller, &id, input).await?))
}

/// The same for a link that has not been made
#[utoipa::path(
    post, path = "/api/v1/links/explain", tag = "links", request_body = DraftVisit,
    responses((status = 200, description = "The destination and the reason", body = Explanation)),
)]
pub async fn explain_draft(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Input(input): Input<DraftVisit>,
) -> Reply<Json<Explanation>> {
    Ok(Json(app.engine.explain_draft(&caller, input).await?))
}

/// A link's QR code
///
/// Its scans are clicks whose `source` is `qr`.
#[utoipa::path(
    get, path = "/api/v1/links/{id}/qr", tag = "links", params(LinkId, QrQuery),
    responses((status = 200, description = "The picture", content((String = "image/svg+xml"), ("image/png")))),
)]
pub async fn get_qr_code(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
    Params(query): Params<QrQuery>,
) -> Reply<impl IntoResponse> {
    let kind = if query.format == Some(QrFormat::Png) { "image/png" } else { "image/svg+xml" };
    Ok(([(hyper::header::CONTENT_TYPE, kind)], app.engine.qr_code(&caller, &id, query).await?))
}
