//! The routes for single clicks: the latest, a live stream, an export, and erasing them.

use axum::response::sse::{Event, KeepAlive, Sse};
use brevi_engine::{ClickFilter, ClickPage, ClickQuery, DimensionFilters, Format, LiveUpdate};
use futures_util::{StreamExt, stream};
use hyper::Uri;
use serde::Deserialize;
use utoipa::IntoParams;

use super::links::LinkId;
use super::prelude::*;
use crate::rest::parse;

/// The latest clicks
#[utoipa::path(
    get, path = "/api/v1/clicks", tag = "clicks", params(ClickQuery, ClickFilter, DimensionFilters),
    responses((status = 200, description = "A page of clicks", body = ClickPage)),
)]
pub async fn list_clicks(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    uri: Uri,
) -> Reply<Json<ClickPage>> {
    Ok(Json(app.engine.latest_clicks(&caller, parse::query(&uri)?).await?))
}

/// Clicks as they happen
///
/// Server-sent events. A `click` event holds a click as the list has it. Past 1,000 clicks a second,
/// a `skipped` event holds the number of those that were left out.
#[utoipa::path(
    get, path = "/api/v1/clicks/live", tag = "clicks", params(ClickFilter, DimensionFilters),
    responses((status = 200, description = "The stream", content_type = "text/event-stream", body = String)),
)]
pub async fn follow_clicks(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    uri: Uri,
) -> Reply<impl IntoResponse> {
    let live = app.engine.live_clicks(&caller, parse::query(&uri)?).await?;
    let updates = stream::unfold(live, async |mut live| Some((live.next().await.ok()?, live)));
    let events = updates.flat_map(|LiveUpdate { clicks, skipped }| {
        let skipped = (skipped > 0).then(|| Event::default().event("skipped").json_data(skipped));
        stream::iter(
            skipped
                .into_iter()
                .chain(clicks.into_iter().map(|click| Event::default().event("click").json_data(click))),
        )
    });
    // The first comment takes the reply through proxies that hold a head back until there is a body.
    let events = stream::iter([Ok(Event::default().comment(""))])
        .chain(events)
        .take_until(app.draining.clone().cancelled_owned());
    let heartbeat = KeepAlive::new().interval(app.heartbeat());
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(heartbeat)))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ExportQuery {
    /// `csv` by default.
    #[param(inline)]
    format: Option<Format>,
    #[serde(flatten)]
    #[param(ignore)]
    filter: ClickFilter,
}

/// Export clicks
///
/// The file that `brevi import --clicks` reads. If it cannot be finished, the connection is cut. If the
/// plan's allowance leaves clicks out, the reply has `X-Clicks-Withheld: true`.
#[utoipa::path(
    get, path = "/api/v1/clicks/export", tag = "clicks", params(ExportQuery, ClickFilter, DimensionFilters),
    responses((status = 200, description = "The file", content((String = "text/csv"), (String = "application/jsonl")))),
)]
pub async fn export_clicks(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    uri: Uri,
) -> Reply<impl IntoResponse> {
    let ExportQuery { format, filter } = parse::query(&uri)?;
    let format = format.unwrap_or_default();
    let export = app.engine.export_clicks(&caller, filter, format).await?;
    let withholding = export.is_withholding().then_some([("x-clicks-withheld", "true")]);
    let parts =
        stream::try_unfold(export, async |mut export| Ok(export.next().await?.map(|part| (part, export))));
    Ok((withholding, super::transfer::download("clicks", format, parts)))
}

/// Erase a link's clicks
///
/// They leave every statistic, and cannot be brought back.
#[utoipa::path(
    delete, path = "/api/v1/links/{id}/clicks", tag = "clicks", params(LinkId, Idempotency),
    responses((status = 204, description = "The clicks are erased")),
)]
pub async fn erase_clicks(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<StatusCode> {
    app.engine.erase_clicks(&caller, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}
