//! The routes that make or change many links at once.

use std::fmt;

use axum::extract::Request;
use brevi_engine::{BulkEdit, Code, Error, Link, MAX_BULK_LINKS, NewLink, aside};
use serde::de::{IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::prelude::*;
use crate::rest::body::{self, MAX_BULK_BYTES, MAX_LINK_BYTES};
use crate::rest::failure::Problem;
use crate::rest::{exchange, parse};

const MAX_EDIT_BYTES: usize = 1 << 20;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct BulkRequest {
    /// Up to 10,000, in a body of up to 32 MiB.
    #[serde(deserialize_with = "items")]
    #[schema(value_type = Vec<NewLink>, max_items = 10_000)]
    links: Vec<Result<NewLink, Error>>,
}

#[derive(Serialize, ToSchema)]
struct BulkReply {
    /// One for each link of the request, in order.
    results: Vec<BulkResult>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum BulkResult {
    Link(Box<Link>),
    Error(Problem),
}

/// Parses each item alone, so that a bad one fails only itself. One past the limit is enough for
/// the engine to refuse the batch, so the rest are skipped.
fn items<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Result<NewLink, Error>>, D::Error> {
    struct Items;

    impl<'de> Visitor<'de> for Items {
        type Value = Vec<Result<NewLink, Error>>;

        fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
            out.write_str("a list of links")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
            let mut items = Vec::new();
            while let Some(item) = list.next_element::<&RawValue>()? {
                items.push(match item.get() {
                    text if text.len() <= MAX_LINK_BYTES => parse::json(text.as_bytes()),
                    _ => Err(Error::new(
                        Code::TooLarge,
                        format!("the link is larger than {} KiB", MAX_LINK_BYTES / 1024),
                    )),
                });
                if items.len() > MAX_BULK_LINKS {
                    while list.next_element::<IgnoredAny>()?.is_some() {}
                    break;
                }
            }
            Ok(items)
        }
    }

    input.deserialize_seq(Items)
}

/// Create many links
///
/// The good ones are stored together, in one transaction, whatever is wrong with the others.
#[utoipa::path(
    post, path = "/api/v1/links/bulk", tag = "links", params(Idempotency), request_body = BulkRequest,
    responses((status = 200, description = "A link or an error for each item", body = BulkReply)),
)]
pub async fn create_links(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    request: Request,
) -> Reply<Response> {
    let (bytes, _share) = body::read(&app, request.into_body(), MAX_BULK_BYTES).await?;
    let _turn = app.budget.large_jobs.acquire().await;
    let request: BulkRequest = aside(move || parse::json(&bytes)).await?;
    let outcomes = app.engine.create_links(&caller, request.links).await?;
    reply(outcomes.into_iter().map(|outcome| outcome.map(|created| created.link)).collect()).await
}

/// Change many links
///
/// Tag, disable, re-date, delete or restore them. They are changed a hundred at a time, and a refusal of one
/// does not stop the others. If the request fails part of the way, send it again.
#[utoipa::path(
    patch, path = "/api/v1/links/bulk", tag = "links", params(Idempotency), request_body = BulkEdit,
    responses((status = 200, description = "A link or an error for each id", body = BulkReply)),
)]
pub async fn edit_links(
    State(app): Shared,
    Authenticated(caller): Authenticated,
    request: Request,
) -> Reply<Response> {
    let (bytes, _share) = body::read(&app, request.into_body(), MAX_EDIT_BYTES).await?;
    let _turn = app.budget.large_jobs.acquire().await;
    reply(app.engine.edit_links(&caller, parse::json(&bytes)?).await?).await
}

async fn reply(outcomes: Vec<Result<Link, Error>>) -> Reply<Response> {
    exchange::note(outcomes.iter().rev().find_map(|outcome| outcome.as_ref().err()?.limit));
    let request_id = exchange::request_id();
    let reply = aside(move || {
        let results = outcomes.into_iter().map(|outcome| match outcome {
            Ok(link) => BulkResult::Link(Box::new(link)),
            Err(error) => BulkResult::Error(Problem::new(error, request_id.clone())),
        });
        Ok(Json(BulkReply { results: results.collect() }).into_response())
    });
    Ok(reply.await?)
}
