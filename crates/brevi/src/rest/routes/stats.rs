//! The routes for statistics, and for what admins should know of the traffic.

use brevi_engine::{
    ClickFilter, DimensionFilters, Permission, SparklineQuery, Sparklines, Stats, StatsQuery, UnknownSlugList,
};
use hyper::Uri;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::links::LinkId;
use super::prelude::*;
use crate::rest::parse;
use crate::warnings::Warning;

/// Statistics of the workspace, a tag or a domain
#[utoipa::path(
    get, path = "/api/v1/stats", tag = "clicks", params(StatsQuery, ClickFilter, DimensionFilters),
    responses((status = 200, description = "The statistics", body = Stats)),
)]
pub async fn get_stats(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    uri: Uri,
) -> Reply<Json<Stats>> {
    Ok(Json(app.engine.stats(&caller, parse::query(&uri)?).await?))
}

/// Statistics of a link
#[utoipa::path(
    get, path = "/api/v1/links/{id}/stats", tag = "clicks", params(LinkId, StatsQuery, ClickFilter, DimensionFilters),
    responses((status = 200, description = "The statistics, even if the link is deleted", body = Stats)),
)]
pub async fn get_link_stats(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
    uri: Uri,
) -> Reply<Json<Stats>> {
    let mut query: StatsQuery = parse::query(&uri)?;
    query.filter.link = Some(id);
    Ok(Json(app.engine.stats(&caller, query).await?))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Length {
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<usize>,
}

/// The most-requested slugs that lead nowhere
///
/// For admins. Under a flood of different slugs, the counts are least counts.
#[utoipa::path(
    get, path = "/api/v1/unknown-slugs", tag = "instance", params(Length),
    responses((status = 200, description = "Most requested first", body = UnknownSlugList)),
)]
pub async fn list_unknown_slugs(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    uri: Uri,
) -> Reply<Json<UnknownSlugList>> {
    Ok(Json(app.engine.unknown_slugs(&caller, parse::query::<Length>(&uri)?.limit).await?))
}

#[derive(Serialize, ToSchema)]
pub struct WarningList {
    items: Vec<RaisedWarning>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Warning)]
struct RaisedWarning {
    code: Warning,
    message: &'static str,
}

/// Signs of a missing setting
///
/// For admins. These are what the answering server has seen since it started.
#[utoipa::path(
    get, path = "/api/v1/warnings", tag = "instance",
    responses((status = 200, description = "The warnings, if any", body = WarningList)),
)]
pub async fn list_warnings(
    State(app): Shared,
    Authenticated(caller): Authenticated,
) -> Reply<Json<WarningList>> {
    caller.require(Permission::Administer)?;
    Ok(Json(WarningList {
        items: app.warnings.raised().map(|code| RaisedWarning { code, message: code.message() }).collect(),
    }))
}

/// The last two weeks of many links
#[utoipa::path(
    get, path = "/api/v1/sparklines", tag = "clicks", params(SparklineQuery),
    responses((status = 200, description = "Clicks by day", body = Sparklines)),
)]
pub async fn get_sparklines(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(query): Params<SparklineQuery>,
) -> Reply<Json<Sparklines>> {
    Ok(Json(app.engine.sparklines(&caller, query).await?))
}
