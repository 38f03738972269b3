//! A running Shlink, read through its API.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::runtime::Handle;
use url::Url;

use super::{Each, Source};
use crate::fetch::{AnyError, describe, operators_client, small_reply};
use crate::rules::shlink;
use crate::transfer::report::Problem;
use crate::transfer::sheet::{Header, refuse};
use crate::transfer::{Field, click_row, fields};
use crate::{Engine, Result};

const ITEMS_A_PAGE: &str = "300";

pub(super) struct Shlink {
    engine: Arc<Engine>,
    client: tokio::sync::OnceCell<reqwest::Client>,
    url: Url,
    key: String,
    links: Cell<f64>,
    problems: RefCell<Vec<Problem>>,
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

impl Shlink {
    pub(super) fn new(engine: Arc<Engine>, url: Url, key: String) -> Self {
        Self {
            engine,
            client: Default::default(),
            url,
            key,
            links: Cell::new(1.0),
            problems: RefCell::default(),
        }
    }

    fn get(&self, path: &[&str], query: &[(&str, &str)]) -> Result<Value> {
        let fetch = async {
            let mut url = self.url.clone();
            url.path_segments_mut()
                .map_err(|()| "its address is no URL")?
                .pop_if_empty()
                .extend(["rest", "v3"])
                .extend(path);
            url.query_pairs_mut().extend_pairs(query.iter().filter(|(_, value)| !value.is_empty()));
            // The key would follow a redirect to another host.
            let client =
                self.client.get_or_try_init(|| operators_client(reqwest::redirect::Policy::none())).await?;
            let (status, body) =
                small_reply(client.get(url).header("x-api-key", &self.key).timeout(Duration::from_secs(120)))
                    .await?;
            match status.as_u16() {
                200 => Ok(serde_json::from_slice(&body)?),
                401 => Err("it does not take this API key".into()),
                _ => Err::<_, AnyError>(
                    format!("it answers {status}; give the address at which its short URLs start").into(),
                ),
            }
        };
        Handle::current()
            .block_on(fetch)
            .map_err(|error| refuse(format!("Shlink cannot be read: {}", describe(error))))
    }

    /// Gives `each` every item of the list `name`, and how many there are.
    fn list(
        &self,
        path: &[&str],
        query: &[(&str, &str)],
        name: &str,
        mut each: impl FnMut(&Value, u64) -> Result<()>,
    ) -> Result<()> {
        for page in 1u64.. {
            let reply = self.get(
                path,
                &[query, &[("page", &page.to_string()), ("itemsPerPage", ITEMS_A_PAGE)]].concat(),
            )?;
            let (items, pages) = (reply[name]["data"].as_array(), &reply[name]["pagination"]);
            let items = items.ok_or_else(|| refuse("this server does not answer as Shlink does".into()))?;
            items.iter().try_for_each(|item| each(item, pages["totalItems"].as_u64().unwrap_or(1)))?;
            if items.is_empty() || pages["pagesCount"].as_u64() <= Some(page) {
                break;
            }
        }
        Ok(())
    }

    /// Oldest first, so that a link made meanwhile moves no other to another page.
    fn each_link(&self, mut each: impl FnMut(u64, &Value) -> Result<()>) -> Result<()> {
        let mut number = 0;
        self.list(&["short-urls"], &[("orderBy", "dateCreated-ASC")], "shortUrls", |link, total| {
            self.links.set(total as f64);
            number += 1;
            each(number, link)
        })
    }

    fn rules(&self, line: u64, link: &Value) -> Result<Value> {
        let (slug, domain) = (text(&link["shortCode"]), text(&link["domain"]));
        if link["hasRedirectRules"] != true {
            return Ok(json!([]));
        }
        let reply = self.get(&["short-urls", &slug, "redirect-rules"], &[("domain", &domain)])?;
        let mut theirs = reply["redirectRules"].as_array().cloned().unwrap_or_default();
        theirs.sort_by_key(|rule| rule["priority"].as_i64());
        let lose = |why| {
            self.problems.borrow_mut().push(Problem {
                line,
                slug: slug.clone(),
                reason: format!("a rule is left out: {why}"),
            })
        };
        Ok(theirs.iter().filter_map(|rule| shlink::rule_from(rule).map_err(lose).ok()).collect())
    }
}

impl Source for Shlink {
    fn kind(&self) -> &'static str {
        "a running Shlink"
    }

    fn progress(&self, line: u64) -> f64 {
        (line as f64 / self.links.get()).min(1.0)
    }

    fn links(&self, _: &mut Header, each: Each<'_>) -> Result<()> {
        let mut last = 0;
        self.each_link(|line, link| {
            let (meta, rules) = (&link["meta"], self.rules(line, link)?);
            let cells = [
                (Field::Slug, &link["shortCode"]),
                (Field::Domain, &link["domain"]),
                (Field::Url, &link["longUrl"]),
                (Field::Title, &link["title"]),
                (Field::Tags, &link["tags"]),
                (Field::CreatedAt, &link["dateCreated"]),
                (Field::Clicks, &link["visitsSummary"]["total"]),
                (Field::StartsAt, &meta["validSince"]),
                (Field::ExpiresAt, &meta["validUntil"]),
                (Field::MaxClicks, &meta["maxVisits"]),
                (Field::ForwardQuery, &link["forwardQuery"]),
                (Field::Rules, &rules),
            ];
            let cells = cells.map(|(field, value)| (field, text(value)));
            last = line;
            each(line, Ok(&fields::cells(cells.iter().map(|(field, text)| (*field, text.as_str())))))
        })?;
        let domains = self.get(&["domains"], &[])?;
        for (domain, line) in domains["domains"]["data"].as_array().into_iter().flatten().zip(last + 1..) {
            let host = if domain["isDefault"] == true { String::new() } else { text(&domain["domain"]) };
            if let Some(url) = domain["redirects"]["baseUrlRedirect"].as_str() {
                each(
                    line,
                    Ok(&fields::cells([(Field::Slug, "/"), (Field::Domain, &host), (Field::Url, url)])),
                )?;
            }
        }
        Ok(())
    }

    fn problems(&self) -> Vec<Problem> {
        self.problems.take()
    }

    fn clicks(&self, each: Each<'_>) -> Result<()> {
        // Visits come newest first, so one made meanwhile would move the rest to other pages.
        let end = format!("{:.0}", jiff::Timestamp::from(self.engine.clock().now())).replace('Z', "+00:00");
        self.each_link(|line, link| {
            let (slug, domain) = (text(&link["shortCode"]), text(&link["domain"]));
            if link["visitsSummary"]["total"] == 0 {
                return Ok(());
            }
            self.list(
                &["short-urls", &slug, "visits"],
                &[("domain", &domain), ("endDate", &end)],
                "visits",
                |visit, _| {
                    let place = &visit["visitLocation"];
                    let facts = [
                        ("time", &visit["date"]),
                        ("user_agent", &visit["userAgent"]),
                        ("bot", &visit["potentialBot"]),
                        ("referrer", &visit["referer"]),
                        ("country", &place["countryCode"]),
                        ("city", &place["cityName"]),
                    ];
                    let facts = facts.map(|(name, value)| (name, text(value)));
                    // A visit may get its place later, so that is no part of what tells it from another.
                    let id = click_row::id_of(&[&facts[1].1, &facts[3].1]);
                    let cells = [("slug", slug.as_str()), ("domain", &domain), ("id", &id)];
                    each(
                        line,
                        Ok(&click_row::cells(
                            facts.iter().map(|(name, text)| (*name, text.as_str())).chain(cells),
                        )),
                    )
                },
            )
        })
    }
}
