//! The routes for webhooks and their deliveries.

use brevi_engine::{Delivery, DeliveryDetail, DeliveryQuery, MadeWebhook, NewWebhook, Webhook, WebhookPatch};

use super::prelude::*;

/// The workspace's webhooks
#[utoipa::path(
    get, path = "/api/v1/webhooks", tag = "webhooks",
    responses((status = 200, description = "All of them, newest first", body = Page<Webhook>)),
)]
pub async fn list_webhooks(
    State(app): Shared,
    Authenticated(caller): Authenticated,
) -> Reply<Json<Page<Webhook>>> {
    Ok(Json(app.engine.webhooks(&caller).await?))
}

/// Make a webhook
///
/// It gets what happens from now on, signed as Standard Webhooks specifies.
#[utoipa::path(
    post, path = "/api/v1/webhooks", tag = "webhooks", params(Idempotency), request_body = NewWebhook,
    responses((status = 201, description = "The webhook and its secret", body = MadeWebhook)),
)]
pub async fn create_webhook(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Input(input): Input<NewWebhook>,
) -> Reply<(StatusCode, Json<MadeWebhook>)> {
    Ok(created(app.engine.create_webhook(&caller, input).await?))
}

/// Change a webhook, or turn it on or off
#[utoipa::path(
    patch, path = "/api/v1/webhooks/{id}", tag = "webhooks",
    params(("id" = String, Path, description = "The webhook's `id`"), Idempotency), request_body = WebhookPatch,
    responses((status = 200, description = "The webhook as it now is", body = Webhook)),
)]
pub async fn update_webhook(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
    Input(input): Input<WebhookPatch>,
) -> Reply<Json<Webhook>> {
    Ok(Json(app.engine.update_webhook(&caller, &id, input).await?))
}

/// Delete a webhook and its deliveries
#[utoipa::path(
    delete, path = "/api/v1/webhooks/{id}", tag = "webhooks",
    params(("id" = String, Path, description = "The webhook's `id`"), Idempotency),
    responses((status = 204, description = "The webhook is deleted")),
)]
pub async fn delete_webhook(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<StatusCode> {
    Ok(done(app.engine.delete_webhook(&caller, &id).await?))
}

/// A webhook's deliveries
#[utoipa::path(
    get, path = "/api/v1/webhooks/{id}/deliveries", tag = "webhooks",
    params(("id" = String, Path, description = "The webhook's `id`"), DeliveryQuery),
    responses((status = 200, description = "Newest first", body = Page<Delivery>)),
)]
pub async fn list_deliveries(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
    Params(query): Params<DeliveryQuery>,
) -> Reply<Json<Page<Delivery>>> {
    Ok(Json(app.engine.deliveries(&caller, &id, query).await?))
}

/// Read a delivery with its payload
#[utoipa::path(
    get, path = "/api/v1/deliveries/{id}", tag = "webhooks",
    params(("id" = String, Path, description = "The delivery's `id`")),
    responses((status = 200, description = "The delivery", body = DeliveryDetail)),
)]
pub async fn get_delivery(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<Json<DeliveryDetail>> {
    Ok(Json(app.engine.delivery(&caller, &id).await?))
}

/// Send a delivery again
///
/// It keeps its `webhook-id`, and gets all its tries anew.
#[utoipa::path(
    post, path = "/api/v1/deliveries/{id}/replay", tag = "webhooks",
    params(("id" = String, Path, description = "The delivery's `id`"), Idempotency),
    responses((status = 200, description = "The delivery, which is pending", body = Delivery)),
)]
pub async fn replay_delivery(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    Id(id): Id,
) -> Reply<Json<Delivery>> {
    Ok(Json(app.engine.replay_delivery(&caller, &id).await?))
}
