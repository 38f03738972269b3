//! Visits. Brevi keeps no user agent, so none has one.

use std::iter::repeat_n;

use axum::response::{IntoResponse, Response};
use brevi_engine::{ClickFilter, ClickQuery, ClickView, Error, Link};
use hyper::header::CONTENT_TYPE;
use jiff::SignedDuration;
use serde_json::{Value, json};

use super::{Call, Result, show_time, summary};
use crate::adapters::{clicks, clicks_of};

/// A page is found by reading those before it, so no page reaches past this many.
const MAX_VISITS: usize = 100_000;

fn show(click: &ClickView, scheme: &str) -> Value {
    let known = |name| {
        Some(click.values[name].as_str()).filter(|value| !["unknown", "other", "direct"].contains(value))
    };
    let place = known("country").map(|country| {
        json!({
            "countryCode": country, "countryName": country, "regionName": "", "cityName": known("city").unwrap_or_default(),
            "latitude": 0, "longitude": 0, "timezone": "", "isEmpty": false,
        })
    });
    json!({
        "referer": known("referrer").map(|host| format!("https://{host}/")).unwrap_or_default(),
        "date": click.time.parse().ok().map(show_time), "userAgent": "", "visitLocation": place, "potentialBot": click.bot,
        "visitedUrl": format!("{scheme}://{}/{}", click.domain, click.slug), "redirectUrl": null,
    })
}

impl Call<'_> {
    pub(super) fn click_filter(&self) -> Result<ClickFilter> {
        // Shlink's end is the last second that is taken in.
        let end =
            self.time("endDate")?.map(|end| end.checked_add(SignedDuration::from_secs(1)).unwrap_or(end));
        let (from, to) = (self.time("startDate")?.map(show_time), end.map(show_time));
        Ok(ClickFilter { from, to, domain: self.domain().map(Into::into), ..ClickFilter::default() })
    }

    /// A page is long, so it is kept as text, which is a fifth of the size of values.
    pub(super) async fn visits(&self, filter: ClickFilter) -> Result<Response> {
        let (page, has_bots) = (self.page(MAX_VISITS)?, self.given.get("excludeBots") != Some("true"));
        if page.skip() >= MAX_VISITS {
            return Err(Error::invalid(
                "page",
                format!("only the latest {MAX_VISITS} visits can be listed; give an endDate"),
            )
            .into());
        }
        let _turn = self.budget.large_jobs.acquire().await;
        let [people, bots] = clicks(self.engine, &self.caller, filter.clone()).await?;
        let scheme = if self.engine.base_url().is_https() { "https" } else { "http" };
        let (mut items, mut skip, mut cursor) = (Vec::new(), page.skip(), None);
        while items.len() < page.size {
            let query = ClickQuery { limit: Some(1000), cursor, filter: filter.clone() };
            let found = self.engine.latest_clicks(&self.caller, query).await?;
            for click in found.items.iter().filter(|click| has_bots || !click.bot) {
                let count = (click.count as usize).saturating_sub(skip).min(page.size - items.len());
                skip = skip.saturating_sub(click.count as usize);
                if count > 0 {
                    items.extend(repeat_n(show(click, scheme).to_string(), count));
                }
            }
            let Some(next) = found.next_cursor else { break };
            cursor = Some(next);
        }
        let numbers = page.numbers((people + if has_bots { bots } else { 0 }) as usize, items.len());
        let body = format!(r#"{{"visits":{{"data":[{}],"pagination":{numbers}}}}}"#, items.join(","));
        Ok(([(CONTENT_TYPE, "application/json")], body).into_response())
    }

    pub(super) async fn link_visits(&self, link: &Link) -> Result<Response> {
        self.visits(ClickFilter { link: Some(link.id.clone()), domain: None, ..self.click_filter()? }).await
    }

    pub(super) async fn erase_visits(&self, link: &Link) -> Result<Value> {
        let count: u64 = clicks_of(self.engine, &self.caller, link).await?.iter().sum();
        self.engine.erase_clicks(&self.caller, &link.id).await?;
        Ok(json!({"deletedVisits": count}))
    }

    pub(super) async fn overview(&self) -> Result<Value> {
        let all = clicks(self.engine, &self.caller, ClickFilter::default()).await?;
        Ok(json!({"visits": {"nonOrphanVisits": summary(all), "orphanVisits": summary([0, 0])}}))
    }
}
