//! The admins' routes for screening and for reports.

use brevi_engine::{
    Decision, Entry, EntryQuery, Judgement, Link, NewEntries, Overview, ReportedLink, Suspect,
};

use super::links::LinkId;
use super::prelude::*;

/// How screening stands
#[utoipa::path(
    get, path = "/api/v1/admin/screening", tag = "screening",
    responses((status = 200, description = "Feeds, outside services and counts", body = Overview)),
)]
pub async fn get_screening(
    State(app): Shared,
    Authenticated(caller): Authenticated,
) -> Reply<Json<Overview>> {
    Ok(Json(app.engine.screening(&caller).await?))
}

/// Load the feeds again
///
/// A URL is downloaded at most every five minutes.
#[utoipa::path(
    post, path = "/api/v1/admin/screening/refresh", tag = "screening",
    responses((status = 200, description = "The feeds, once every link is screened against them", body = Overview)),
)]
pub async fn refresh_feeds(
    State(app): Shared,
    Authenticated(caller): Authenticated,
) -> Reply<Json<Overview>> {
    Ok(Json(app.engine.refresh_feeds(&caller).await?))
}

/// What the lists say of a URL, and why
#[utoipa::path(
    post, path = "/api/v1/admin/screening/check", tag = "screening", request_body = Suspect,
    responses((status = 200, description = "By what is known, without asking any service", body = Judgement)),
)]
pub async fn judge_url(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Input(input): Input<Suspect>,
) -> Reply<Json<Judgement>> {
    Ok(Json(app.engine.judge_url(&caller, input).await?))
}

/// The admins' list
#[utoipa::path(
    get, path = "/api/v1/admin/screening/entries", tag = "screening", params(EntryQuery),
    responses((status = 200, description = "Newest first", body = Page<Entry>)),
)]
pub async fn list_entries(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(query): Params<EntryQuery>,
) -> Reply<Json<Page<Entry>>> {
    Ok(Json(app.engine.list_entries(&caller, query).await?))
}

/// Block, warn of or allow hosts, URLs or users, or protect brands
///
/// It holds for every existing link before the reply.
#[utoipa::path(
    post, path = "/api/v1/admin/screening/entries", tag = "screening", params(Idempotency), request_body = NewEntries,
    responses((status = 200, description = "The entries", body = Page<Entry>)),
)]
pub async fn add_entries(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Input(input): Input<NewEntries>,
) -> Reply<Json<Page<Entry>>> {
    Ok(Json(app.engine.add_entries(&caller, input).await?))
}

/// Remove an entry, and undo what it did
#[utoipa::path(
    delete, path = "/api/v1/admin/screening/entries/{id}", tag = "screening", params(("id" = String, Path, description = "The entry's id"), Idempotency),
    responses((status = 204, description = "It is removed")),
)]
pub async fn remove_entry(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<StatusCode> {
    Ok(done(app.engine.remove_entry(&caller, id).await?))
}

/// The review queue
#[utoipa::path(
    get, path = "/api/v1/admin/reports", tag = "screening", params(Paging),
    responses((status = 200, description = "The last to be reported first", body = Page<ReportedLink>)),
)]
pub async fn list_reported_links(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(query): Params<Paging>,
) -> Reply<Json<Page<ReportedLink>>> {
    Ok(Json(app.engine.reported_links(&caller, query).await?))
}

/// Block, warn of or clear one link, and close its reports
#[utoipa::path(
    post, path = "/api/v1/admin/links/{id}/ruling", tag = "screening", params(LinkId, Idempotency), request_body = Decision,
    responses((status = 200, description = "The link", body = Link)),
)]
pub async fn rule_on_link(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
    Input(input): Input<Decision>,
) -> Reply<Json<Link>> {
    Ok(Json(app.engine.rule_on_link(&caller, &id, input).await?))
}
