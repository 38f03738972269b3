//! The actions of YOURLS's core.

use std::sync::Arc;

use brevi_engine::{Caller, ClickFilter, Code, Engine, Link, NewLink, NumberedQuery, Order, Result, Status};
use percent_encoding::percent_decode_str;

use super::reply::{Node, Reply, fields};
use crate::adapters::{MAX_LINKS, Parameters, clicks, clicks_of, link_with_slug, links_to};
use crate::rest::{exchange, status_of};

/// The release whose replies these follow, and that of its tables.
const VERSION: [&str; 2] = ["1.10.5", "507"];
const NOT_FOUND: &str = "Error: short URL not found";
const NOT_SIMPLE: &str = "Need either XML or JSON format for stats";
const UNKNOWN: &str = "Unknown or missing \"action\" parameter";
/// Clients expect the address of a link's maker, which Brevi does not show.
const NO_ADDRESS: &str = "0.0.0.0";

type Fields = Vec<(String, Node)>;

fn title(link: &Link) -> &str {
    link.title.as_deref().unwrap_or(&link.url)
}

fn date(link: &Link) -> String {
    link.created_at.strftime("%Y-%m-%d %H:%M:%S").to_string()
}

fn shortened(url: &str) -> String {
    if url.chars().count() > 60 { format!("{url:.55}[...]") } else { url.into() }
}

struct Call<'a> {
    engine: &'a Arc<Engine>,
    caller: &'a Caller,
    given: &'a Parameters,
}

pub(super) async fn run(engine: &Arc<Engine>, caller: &Caller, given: &Parameters) -> Result<Reply> {
    let call = Call { engine, caller, given };
    let success = |mut fields: Fields| {
        fields.extend(fields!["statusCode": "200", "message": "success"]);
        Reply::new(200, NOT_SIMPLE, fields)
    };
    Ok(match given.get("action").unwrap_or_default() {
        "shorturl" => call.shorten().await?,
        "expand" => match call.named().await? {
            (slug, Some(link)) => {
                let found = fields!["keyword": slug, "shorturl": &*link.short_url, "longurl": &*link.url, "title": title(&link), "message": "success", "statusCode": "200"];
                Reply::new(200, &link.url, found)
            }
            (slug, None) => Reply::new(
                404,
                "not found",
                fields!["keyword": slug, "message": NOT_FOUND, "errorCode": "404"],
            ),
        },
        "url-stats" => match call.named().await? {
            (_, Some(link)) => Reply::new(
                200,
                NOT_SIMPLE,
                fields!["statusCode": "200", "message": "success", "link": call.describe(&link).await?],
            ),
            (_, None) => Reply::new(404, NOT_SIMPLE, fields!["statusCode": "404", "message": NOT_FOUND]),
        },
        "stats" => success(call.stats("stats", given.get("limit")).await?),
        "db-stats" => success(call.stats("db-stats", None).await?),
        "version" if given.get("db") == Some("1") => {
            Reply::new(200, VERSION[0], fields!["version": VERSION[0], "db_version": VERSION[1]])
        }
        "version" => Reply::new(200, VERSION[0], fields!["version": VERSION[0]]),
        _ => Reply::new(400, UNKNOWN, fields!["errorCode": "400", "message": UNKNOWN]),
    })
}

impl Call<'_> {
    /// The slug in the parameter `shorturl`, and its link.
    async fn named(&self) -> Result<(String, Option<Link>)> {
        let (text, base) = (self.given.get("shorturl").unwrap_or_default(), self.engine.base_url());
        let (domain, slug) =
            match text.split_once("://").and_then(|(_, rest)| Some(rest.split_at(rest.find('/')?))) {
                Some((host, path)) if base.has_domain(host) => (None, base.strip(path).unwrap_or_default()),
                Some((host, path)) => (Some(host), &path[1..]),
                None => (None, text),
            };
        let slug = percent_decode_str(slug).decode_utf8_lossy().into_owned();
        let link = link_with_slug(self.engine, self.caller, domain, &slug).await?;
        Ok((slug, link))
    }

    /// YOURLS counts bots too.
    async fn clicks(&self, link: &Link) -> Result<u64> {
        Ok(clicks_of(self.engine, self.caller, link).await?.iter().sum())
    }

    async fn describe(&self, link: &Link) -> Result<Fields> {
        let clicks = self.clicks(link).await?;
        Ok(
            fields!["shorturl": &*link.short_url, "url": &*link.url, "title": title(link), "timestamp": date(link), "ip": NO_ADDRESS, "clicks": clicks],
        )
    }

    async fn stats(&self, name: &str, limit: Option<&str>) -> Result<Fields> {
        let number = |text: Option<&str>| text.and_then(|text| text.parse().ok()).unwrap_or(0);
        let (order, is_descending) = match self.given.get("filter") {
            Some("bottom") => (Order::Clicks, false),
            Some("last") => (Order::Created, true),
            Some("rand" | "random") => (Order::Random, false),
            _ => (Order::Clicks, true),
        };
        let (skip, limit) = (number(self.given.get("start")), number(limit).min(MAX_LINKS));
        let order = if limit == 0 { Order::Stored } else { order };
        let query = NumberedQuery { order, is_descending, skip, limit, ..NumberedQuery::default() };
        let ((total, links), mut listed) =
            (self.engine.numbered_links(self.caller, query).await?, Vec::new());
        for (link, number) in links.iter().zip(1..) {
            listed.push((format!("link_{number}"), self.describe(link).await?.into()));
        }
        let clicks: u64 = clicks(self.engine, self.caller, ClickFilter::default()).await?.iter().sum();
        let mut fields = if listed.is_empty() { Vec::new() } else { fields!["links": listed] };
        fields.push((name.into(), fields!["total_links": total as u64, "total_clicks": clicks].into()));
        Ok(fields)
    }

    async fn shorten(&self) -> Result<Reply> {
        let outcome = |status: u16, code: &str, message: String| {
            let (word, error) =
                if status == 200 { ("success", String::new()) } else { ("fail", status.to_string()) };
            fields!["status": word, "code": code, "message": message, "errorCode": error, "statusCode": status.to_string()]
        };
        let (url, slug) = (self.given.get("url").unwrap_or_default(), self.given.get("keyword"));
        let is_open = |link: &Link| {
            link.status == Status::Active
                && !link.has_password
                && link.reuse
                && link.expires_at.is_none()
                && link.max_clicks.is_none()
                && link.rules.is_empty()
        };
        let known =
            if slug.is_none() { links_to(self.engine, self.caller, None, url).await? } else { Vec::new() };
        let request = NewLink {
            url: url.into(),
            slug: slug.map(Into::into),
            title: self.given.get("title").map(Into::into),
            ..NewLink::default()
        };
        let made = match known.into_iter().rfind(is_open) {
            Some(link) => Ok((link, true)),
            None => {
                self.engine.create_link(self.caller, request).await.map(|made| (made.link, made.is_reused))
            }
        };
        let (link, is_known) = match made {
            Ok(made) => made,
            Err(error) => {
                exchange::note_error(&error);
                let (status, code, message) = match error.code {
                    Code::InvalidUrl if error.message.contains("short link of this instance") => {
                        (400, "error:noloop", "URL is a short URL".into())
                    }
                    Code::InvalidUrl => (400, "error:nourl", "Missing or malformed URL".into()),
                    Code::SlugTaken | Code::SlugReserved | Code::InvalidSlug => (
                        400,
                        "error:keyword",
                        format!(
                            "Short URL {} already exists in database or is reserved",
                            slug.unwrap_or_default()
                        ),
                    ),
                    code => (status_of(code).as_u16(), "error:db", error.message),
                };
                return Ok(Reply::new(status, "", outcome(status, code, message)));
            }
        };
        let mut facts = fields!["keyword": &*link.slug, "url": &*link.url, "title": title(&link), "date": date(&link), "ip": NO_ADDRESS];
        let (status, mut reply) = if is_known {
            facts.extend(fields!["clicks": self.clicks(&link).await?]);
            let address = link.short_url.split_once("://").unwrap_or_default().1;
            (
                400,
                outcome(
                    400,
                    "error:url",
                    format!("{} already exists in database (short URL: {address})", shortened(&link.url)),
                ),
            )
        } else {
            (200, outcome(200, "", format!("{} added to database", shortened(&link.url))))
        };
        reply.extend(fields!["url": facts, "title": title(&link), "shorturl": &*link.short_url]);
        Ok(Reply::new(status, &link.short_url, reply))
    }
}
