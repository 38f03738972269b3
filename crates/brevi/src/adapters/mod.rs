//! The APIs of other shorteners, for the clients that were written for them. These only translate.

mod shlink;
mod yourls;

use std::sync::Arc;

use axum::Router;
use axum::routing::any;
use brevi_engine::{
    Caller, ClickFilter, Code, Engine, Interval, Link, LinkQuery, Permission, Result, StatsQuery,
};
use tower_http::cors::{AllowHeaders, AllowMethods, Any, CorsLayer};

use crate::app::App;

/// The most links that one reply lists.
const MAX_LINKS: usize = 1000;

pub fn routes(app: &App) -> Router<Arc<App>> {
    if !app.role.serves_api() {
        return Router::new();
    }
    // They take no cookie, so any page may call them with a key of its own.
    let cors = CorsLayer::new()
        .allow_origin(Any)
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request());
    Router::new()
        .route("/yourls-api.php", any(yourls::answer))
        .route("/rest/{*path}", any(shlink::answer))
        .layer(cors)
}

/// The parameters of a query string or a form.
#[derive(Default)]
struct Parameters(Vec<(String, String)>);

impl Parameters {
    fn add(&mut self, encoded: &[u8]) {
        self.0.extend(form_urlencoded::parse(encoded).into_owned().take(1000));
    }

    fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(move |(given, value)| given == name && !value.is_empty())
            .map(|(_, value)| value.as_str())
    }

    /// The last one counts, as in PHP.
    fn get(&self, name: &str) -> Option<&str> {
        self.all(name).last()
    }
}

/// With no `domain`, on the main one.
async fn link_with_slug(
    engine: &Arc<Engine>,
    caller: &Caller,
    domain: Option<&str>,
    slug: &str,
) -> Result<Option<Link>> {
    let domain = domain.unwrap_or(engine.base_url().domain());
    let query = LinkQuery { slug: Some(slug.into()), domain: Some(domain.into()), ..LinkQuery::default() };
    Ok(engine.list_links(caller, false, query).await?.items.pop())
}

/// The workspace's links to `url`, as far as the caller may see them.
async fn links_to(
    engine: &Arc<Engine>,
    caller: &Caller,
    domain: Option<&str>,
    url: &str,
) -> Result<Vec<Link>> {
    let domain = domain.unwrap_or(engine.base_url().domain());
    let query = LinkQuery {
        url: Some(url.into()),
        domain: Some(domain.into()),
        limit: Some(MAX_LINKS),
        ..LinkQuery::default()
    };
    match engine.list_links(caller, false, query).await {
        Err(error) if !matches!(error.code, Code::Internal | Code::Unavailable) => Ok(Vec::new()),
        page => Ok(page?.items),
    }
}

/// The clicks of people, and those of bots.
async fn clicks(engine: &Arc<Engine>, caller: &Caller, filter: ClickFilter) -> Result<[u64; 2]> {
    let query =
        StatsQuery { interval: Some(Interval::Month), limit: Some(1), filter, ..StatsQuery::default() };
    engine.stats(caller, query).await.map(|stats| [stats.figures.clicks, stats.figures.bots])
}

/// A caller who may not read statistics is told of no bots.
async fn clicks_of(engine: &Arc<Engine>, caller: &Caller, link: &Link) -> Result<[u64; 2]> {
    if caller.require(Permission::ReadStats).is_err() {
        return Ok([link.clicks, 0]);
    }
    clicks(engine, caller, ClickFilter { link: Some(link.id.clone()), ..ClickFilter::default() }).await
}
