//! Tags.

use axum::response::Response;
use brevi_engine::{ClickFilter, Error, Paging, Tag};
use serde_json::{Value, json};

use super::{Call, Problem, Result, request, summary};
use crate::adapters::clicks;

const MAX_TAGS: usize = 100_000;
/// Each tag's visits are a query of their own.
const MAX_TAGS_WITH_VISITS: usize = 1000;

impl Call<'_> {
    async fn tags(&self) -> Result<Vec<Tag>> {
        let (mut tags, mut cursor) = (Vec::new(), None);
        loop {
            let page = self.engine.tags(&self.caller, Paging { limit: Some(1000), cursor }).await?;
            tags.extend(page.items.into_iter().filter(|tag| tag.links > 0));
            cursor = page.next_cursor.filter(|_| tags.len() < MAX_TAGS);
            if cursor.is_none() {
                return Ok(tags);
            }
        }
    }

    async fn require_tag(&self, name: &str) -> Result<Vec<Tag>> {
        let tags = Some(self.tags().await?).filter(|tags| tags.iter().any(|tag| tag.name == name));
        tags.ok_or_else(|| {
            Problem::new(404, "tag-not-found", &format!("Tag with name \"{name}\" could not be found"))
        })
    }

    async fn with_stats(&self, tags: &[Tag]) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        for Tag { name, links } in tags {
            let visits = clicks(
                self.engine,
                &self.caller,
                ClickFilter { tag: Some(name.clone()), ..ClickFilter::default() },
            )
            .await?;
            items.push(json!({"tag": name, "shortUrlsCount": links, "visitsSummary": summary(visits)}));
        }
        Ok(items)
    }

    pub(super) async fn list_tags(&self, has_stats: bool) -> Result<Value> {
        let (page, mut tags) =
            (self.page(if has_stats { MAX_TAGS_WITH_VISITS } else { MAX_TAGS })?, self.tags().await?);
        let term = self.given.get("searchTerm").unwrap_or_default().to_lowercase();
        tags.retain(|tag| tag.name.to_lowercase().contains(&term));
        let (order, is_descending) = self.order().unwrap_or(("tag", false));
        let by_visits = [("visits", "total"), ("nonBotVisits", "nonBots")]
            .into_iter()
            .find(|(name, _)| has_stats && *name == order);
        let items = if let Some((_, count)) = by_visits {
            if tags.len() > MAX_TAGS_WITH_VISITS {
                return Err(Error::invalid(
                    "orderBy",
                    format!("at most {MAX_TAGS_WITH_VISITS} tags can be sorted by visits"),
                )
                .into());
            }
            let mut items = self.with_stats(&tags).await?;
            items.sort_by_key(|item| {
                item["visitsSummary"][count].as_i64().map(|count| if is_descending { -count } else { count })
            });
            items.into_iter().skip(page.skip()).take(page.size).collect()
        } else {
            tags.sort_by_key(|tag| if order == "shortUrlsCount" { tag.links } else { 0 });
            is_descending.then(|| tags.reverse());
            let shown = tags.chunks(page.size).nth(page.number - 1).unwrap_or_default();
            if has_stats {
                self.with_stats(shown).await?
            } else {
                shown.iter().map(|tag| json!(tag.name)).collect()
            }
        };
        Ok(json!({"tags": page.of(tags.len(), items)}))
    }

    pub(super) async fn tag_visits(&self, tag: &str) -> Result<Response> {
        self.require_tag(tag).await?;
        self.visits(ClickFilter { tag: Some(tag.into()), ..self.click_filter()? }).await
    }

    pub(super) async fn rename_tag(&self) -> Result<Value> {
        let name = |field: &str| {
            self.body[field].as_str().ok_or_else(|| Error::invalid(field, format!("{field} is missing")))
        };
        let (old, new) = (name("oldName")?, name("newName")?);
        if self.require_tag(old).await?.iter().any(|tag| tag.name == new) && old != new {
            let problem = Problem::new(
                409,
                "tag-conflict",
                &format!("You cannot rename tag {old} to {new}, because it already exists"),
            );
            return Err(problem.with("oldName", json!(old)).with("newName", json!(new)));
        }
        self.engine.rename_tags(&self.caller, request(json!({"from": [old], "to": new}))?).await?;
        Ok(Value::Null)
    }

    pub(super) async fn delete_tags(&self) -> Result<Value> {
        for tags in Vec::from_iter(self.given.all("tags[]")).chunks(50) {
            self.engine.rename_tags(&self.caller, request(json!({"from": tags, "to": null}))?).await?;
        }
        Ok(Value::Null)
    }
}
