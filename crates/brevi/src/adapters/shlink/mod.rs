//! `/rest/v3`, and the versions before it.

mod domains;
mod links;
mod problem;
mod tags;
mod visits;

use std::sync::Arc;

use axum::Json;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use brevi_engine::{Caller, Code, Engine, Error, Purpose};
use hyper::StatusCode;
use hyper::header::{ACCEPT, CONTENT_TYPE};
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use self::problem::Problem;
use super::Parameters;
use crate::app::App;
use crate::rest::body::{self, Budget, MAX_LINK_BYTES};
use crate::rest::{auth, parse};

/// Clients turn features on by it.
const VERSION: &str = "5.0.0";

type Result<T> = std::result::Result<T, Problem>;

struct Call<'a> {
    engine: &'a Arc<Engine>,
    budget: &'a Budget,
    caller: Caller,
    given: Parameters,
    body: Value,
}

pub async fn answer(State(app): State<Arc<App>>, request: Request) -> Response {
    Box::pin(route(&app, request)).await.unwrap_or_else(IntoResponse::into_response)
}

async fn route(app: &App, request: Request) -> Result<Response> {
    let ((head, content), mut given) = (request.into_parts(), Parameters::default());
    given.add(head.uri.query().unwrap_or_default().as_bytes());
    let parts = Vec::from_iter(
        head.uri.path().split('/').skip(2).map(|part| percent_decode_str(part).decode_utf8_lossy()),
    );
    let parts = Vec::from_iter(parts.iter().map(|part| &**part));
    let (method, path) =
        (head.method.as_str(), if let ["v1" | "v2" | "v3", path @ ..] = &parts[..] { path } else { &parts });
    if path == ["health"] {
        return Ok(health(app));
    }
    let is_single_step = path == ["short-urls", "shorten"];
    let header = |name: &str| head.headers.get(name).and_then(|value| value.to_str().ok());
    let key = header("x-api-key").or(given.get("apiKey").filter(|_| is_single_step));
    let purpose = if head.method.is_safe() && !is_single_step { Purpose::Read } else { Purpose::Change };
    let caller =
        auth::with_key(&head.headers, app, key, purpose).await.map_err(|error| match error.code {
            Code::Unauthorized if key.is_none() => {
                Problem::new(401, "missing-authentication", "send an API key as X-Api-Key")
            }
            _ => error.into(),
        })?;
    let (bytes, _share) = body::read(app, content, MAX_LINK_BYTES).await?;
    let body = match bytes.trim_ascii() {
        [] => json!({}),
        json => serde_json::from_slice(json)
            .ok()
            .filter(Value::is_object)
            .ok_or_else(|| Error::new(Code::InvalidRequest, "the body is not a JSON object"))?,
    };
    let wants_text = given
        .get("format")
        .map_or(header(ACCEPT.as_str()).is_some_and(|kinds| kinds.starts_with("text/plain")), |format| {
            format == "txt"
        });
    let call = Call { engine: &app.engine, budget: &app.budget, caller, given, body };
    let made = |link: Value| {
        if wants_text {
            link["shortUrl"].as_str().unwrap_or_default().to_owned().into_response()
        } else {
            Json(link).into_response()
        }
    };
    let reply = match (method, path) {
        ("GET", ["short-urls"]) => call.list_links().await?,
        ("POST", ["short-urls"]) => return call.create_link(&call.body).await.map(made),
        ("GET", ["short-urls", "shorten"]) => {
            return call
                .create_link(
                    &json!({"longUrl": call.given.get("longUrl"), "domain": call.given.get("domain")}),
                )
                .await
                .map(made);
        }
        ("GET", ["short-urls", slug @ .., "visits"]) if !slug.is_empty() => {
            return call.link_visits(&call.link(slug).await?).await;
        }
        ("DELETE", ["short-urls", slug @ .., "visits"]) if !slug.is_empty() => {
            call.erase_visits(&call.link(slug).await?).await?
        }
        ("GET", ["short-urls", slug @ .., "redirect-rules"]) if !slug.is_empty() => {
            links::rules(&call.link(slug).await?)?
        }
        ("POST", ["short-urls", slug @ .., "redirect-rules"]) => {
            call.set_rules(&call.link(slug).await?).await?
        }
        ("GET", ["short-urls", slug @ ..]) => call.show(&call.link(slug).await?).await?,
        ("PATCH", ["short-urls", slug @ ..]) => call.edit_link(&call.link(slug).await?).await?,
        ("DELETE", ["short-urls", slug @ ..]) => call.delete_link(&call.link(slug).await?).await?,
        ("GET", ["visits"]) => call.overview().await?,
        ("GET", ["visits", "non-orphan"]) => return call.visits(call.click_filter()?).await,
        // Brevi counts unknown slugs, but keeps no visit to one.
        ("GET", ["visits", "orphan"]) => json!({"visits": call.page(1)?.of(0, Vec::new())}),
        ("DELETE", ["visits", "orphan"]) => json!({"deletedVisits": 0}),
        ("GET", ["tags"]) => call.list_tags(false).await?,
        ("GET", ["tags", "stats"]) => call.list_tags(true).await?,
        ("GET", ["tags", tag, "visits"]) => return call.tag_visits(tag).await,
        ("PUT", ["tags"]) => call.rename_tag().await?,
        ("DELETE", ["tags"]) => call.delete_tags().await?,
        ("GET", ["domains"]) => call.list_domains().await?,
        ("GET", ["domains", domain, "visits"]) => return call.domain_visits(domain).await,
        ("PATCH", ["domains", "redirects"]) => call.set_redirects().await?,
        ("GET", ["mercure-info"]) => {
            return Err(Problem::new(501, "mercure-not-configured", "this server has no Mercure hub"));
        }
        _ => return Err(Problem::new(404, "not-found", "there is no such route")),
    };
    Ok(if reply.is_null() { StatusCode::NO_CONTENT.into_response() } else { Json(reply).into_response() })
}

fn health(app: &App) -> Response {
    let (status, word) =
        if app.takes_calls() { (StatusCode::OK, "pass") } else { (StatusCode::SERVICE_UNAVAILABLE, "fail") };
    let home = app.engine.admin_url().as_str();
    let body = json!({"status": word, "version": VERSION, "links": {"about": home, "project": home}});
    (status, [(CONTENT_TYPE, "application/health+json")], body.to_string()).into_response()
}

/// One of numbered pages.
struct Page {
    number: usize,
    size: usize,
}

impl Page {
    fn skip(&self) -> usize {
        (self.number - 1).saturating_mul(self.size)
    }

    fn numbers(&self, total: usize, shown: usize) -> Value {
        json!({
            "currentPage": self.number, "pagesCount": total.div_ceil(self.size).max(1), "itemsPerPage": self.size,
            "itemsInCurrentPage": shown, "totalItems": total,
        })
    }

    fn of(&self, total: usize, items: Vec<Value>) -> Value {
        json!({"pagination": self.numbers(total, items.len()), "data": items})
    }
}

impl Call<'_> {
    /// A page of all items has `most`.
    fn page(&self, most: usize) -> Result<Page> {
        let number = |name: &str| {
            self.given
                .get(name)
                .map(str::parse::<i64>)
                .transpose()
                .map_err(|_| Error::invalid(name, format!("{name} must be a number")))
        };
        let size =
            number("itemsPerPage")?.filter(|size| *size > 0).map_or(most, |size| most.min(size as usize));
        Ok(Page { number: number("page")?.unwrap_or(1).max(1) as usize, size })
    }

    /// The field to sort by, and whether downwards.
    fn order(&self) -> Option<(&str, bool)> {
        let order = self.given.get("orderBy")?;
        Some(order.split_once('-').map_or((order, false), |(field, way)| (field, way == "DESC")))
    }

    fn time(&self, name: &str) -> Result<Option<Timestamp>> {
        // A plus that was not escaped arrives as a space.
        let time = self.given.get(name).map(|text| text.replace(' ', "+").parse()).transpose();
        Ok(time.map_err(|_| {
            Error::invalid(name, format!("{name} must be a time with an offset, as in ISO 8601"))
        })?)
    }
}

/// Reads one of the engine's requests from its JSON.
fn request<T: serde::de::DeserializeOwned>(json: Value) -> Result<T> {
    Ok(serde_path_to_error::deserialize(json).map_err(|error| parse::in_field(&error))?)
}

fn show_time(time: Timestamp) -> String {
    time.strftime("%Y-%m-%dT%H:%M:%S+00:00").to_string()
}

fn summary([people, bots]: [u64; 2]) -> Value {
    json!({"total": people + bots, "nonBots": people, "bots": bots})
}
