//! The routes for domains.

use brevi_engine::{Domain, DomainPatch, NewDomain};

use super::prelude::*;

/// The workspace's domains
#[utoipa::path(
    get, path = "/api/v1/domains", tag = "domains", params(Paging),
    responses((status = 200, description = "Newest first, and last the main domain", body = Page<Domain>)),
)]
pub async fn list_domains(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Params(query): Params<Paging>,
) -> Reply<Json<Page<Domain>>> {
    Ok(Json(app.engine.domains(&caller, query).await?))
}

/// Add a domain
///
/// An admin's is active at once. Anyone else's is pending until its `txt_record` is in DNS and it is verified.
#[utoipa::path(
    post, path = "/api/v1/domains", tag = "domains", params(Idempotency), request_body = NewDomain,
    responses((status = 201, description = "The domain", body = Domain)),
)]
pub async fn add_domain(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Input(input): Input<NewDomain>,
) -> Reply<(StatusCode, Json<Domain>)> {
    Ok(created(app.engine.add_domain(&caller, input).await?))
}

/// Verify a domain
///
/// It gets 409 and `DOMAIN_UNVERIFIED` until the record is found. A domain that was removed gets its old `id` back.
#[utoipa::path(
    post, path = "/api/v1/domains/{id}/verify", tag = "domains",
    params(("id" = String, Path, description = "The domain's `id`"), Idempotency),
    responses((status = 200, description = "The domain, which is active", body = Domain)),
)]
pub async fn verify_domain(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<Json<Domain>> {
    Ok(Json(app.engine.verify_domain(&caller, &id).await?))
}

/// Set a domain's root and not-found destinations
///
/// Those of the main domain are an admin's to set.
#[utoipa::path(
    patch, path = "/api/v1/domains/{id}", tag = "domains",
    params(("id" = String, Path, description = "The domain's `id`"), Idempotency), request_body = DomainPatch,
    responses((status = 200, description = "The domain as it now is", body = Domain)),
)]
pub async fn update_domain(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
    Input(input): Input<DomainPatch>,
) -> Reply<Json<Domain>> {
    Ok(Json(app.engine.update_domain(&caller, &id, input).await?))
}

/// Remove a domain
///
/// Everything on it answers 410, until the workspace adds it again.
#[utoipa::path(
    delete, path = "/api/v1/domains/{id}", tag = "domains",
    params(("id" = String, Path, description = "The domain's `id`"), Idempotency),
    responses((status = 204, description = "The domain is removed")),
)]
pub async fn remove_domain(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<StatusCode> {
    Ok(done(app.engine.remove_domain(&caller, &id).await?))
}
