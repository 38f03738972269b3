//! Short URLs and their rules.

use brevi_engine::{
    Code, Error, Link, LinkQuery, Match, NewLink, NumberedQuery, Order, Precondition, Status, shlink_rules,
};
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::{Call, Problem, Result, request, show_time, summary};
use crate::adapters::{MAX_LINKS, clicks_of, link_with_slug, links_to};

/// Shlink's names, and ours. An edit cannot change the first two.
pub(super) const FIELDS: [(&str, &str); 10] = [
    ("customSlug", "slug"),
    ("domain", "domain"),
    ("longUrl", "url"),
    ("title", "title"),
    ("tags", "tags"),
    ("validSince", "starts_at"),
    ("validUntil", "expires_at"),
    ("maxVisits", "max_clicks"),
    ("forwardQuery", "forward_query"),
    ("redirectRules", "rules"),
];

fn translated(body: &Value, fields: &[(&str, &str)]) -> Map<String, Value> {
    let value = |value: &Value| if value == "" { Value::Null } else { value.clone() };
    fields.iter().filter_map(|(theirs, ours)| Some(((*ours).into(), value(body.get(theirs)?)))).collect()
}

pub(super) fn rules(link: &Link) -> Result<Value> {
    let theirs =
        link.rules.iter().map(|rule| shlink_rules::rules_for(&json!(rule))).collect::<Option<Vec<_>>>();
    // A client that was shown some of them would save them in place of all.
    let theirs = theirs.ok_or_else(|| {
        Error::new(Code::Conflict, "this link has a rule that Shlink has no words for; use Brevi's dashboard")
    })?;
    let mut theirs = theirs.concat();
    theirs.iter_mut().zip(1..).for_each(|(rule, priority)| rule["priority"] = priority.into());
    Ok(json!({"defaultLongUrl": link.url, "redirectRules": theirs}))
}

impl Call<'_> {
    pub(super) fn domain(&self) -> Option<&str> {
        self.given
            .get("domain")
            .map(|domain| if domain == "DEFAULT" { self.engine.base_url().domain() } else { domain })
    }

    /// The link whose slug has these parts.
    pub(super) async fn link(&self, slug: &[&str]) -> Result<Link> {
        let slug = slug.join("/");
        link_with_slug(self.engine, &self.caller, self.domain(), &slug).await?.ok_or_else(|| {
            let problem =
                Problem::new(404, "short-url-not-found", &format!("No URL found with short code \"{slug}\""));
            problem.with("shortCode", json!(slug)).with("domain", json!(self.domain()))
        })
    }

    pub(super) async fn show(&self, link: &Link) -> Result<Value> {
        Ok(json!({
            "shortCode": link.slug, "shortUrl": link.short_url, "longUrl": link.url, "dateCreated": show_time(link.created_at),
            "visitsSummary": summary(clicks_of(self.engine, &self.caller, link).await?), "tags": link.tags,
            "meta": {"validSince": link.starts_at.map(show_time), "validUntil": link.expires_at.map(show_time), "maxVisits": link.max_clicks},
            "domain": (!self.engine.base_url().has_domain(&link.domain)).then_some(&link.domain), "title": link.title,
            "crawlable": false, "forwardQuery": link.forward_query, "hasRedirectRules": !link.rules.is_empty(),
        }))
    }

    pub(super) async fn list_links(&self) -> Result<Value> {
        let mut page = self.page(MAX_LINKS)?;
        page.size = self.given.get("itemsPerPage").map_or(10, |_| page.size);
        let tagged = |name: &str| Match {
            queries: self
                .given
                .all(&format!("{name}[]"))
                .take(50)
                .map(|tag| LinkQuery { tag: Some(tag.into()), ..LinkQuery::default() })
                .collect(),
            needs_all: self.given.get(&format!("{name}Mode")) == Some("all"),
        };
        let (q, domain) = (self.given.get("searchTerm").map(Into::into), self.domain().map(Into::into));
        let searched = Vec::from_iter((q.is_some() || domain.is_some()).then(|| LinkQuery {
            q,
            domain,
            ..LinkQuery::default()
        }));
        let ended = [("excludeMaxVisitsReached", Status::UsedUp), ("excludePastValidUntil", Status::Expired)];
        let ended = ended.into_iter().filter(|(name, _)| self.given.get(name) == Some("true"));
        let ended =
            ended.map(|(_, status)| LinkQuery { status: Some(status), ..LinkQuery::default() }).collect();
        let (order, is_descending) = match self.order() {
            None => (Order::Stored, true),
            Some(("dateCreated", down)) => (Order::Created, down),
            Some(("shortCode", down)) => (Order::Slug, down),
            Some(("longUrl", down)) => (Order::Url, down),
            Some(("title", down)) => (Order::Title, down),
            Some(("visits" | "nonBotVisits", down)) => (Order::Clicks, down),
            Some(_) => return Err(Error::invalid("orderBy", "links cannot be sorted by that").into()),
        };
        let (start, end) = (self.time("startDate")?, self.time("endDate")?);
        let query = NumberedQuery {
            with: vec![tagged("tags"), Match { queries: searched, needs_all: true }],
            without: vec![tagged("excludeTags"), Match { queries: ended, needs_all: false }],
            created: start.or(end).map(|_| start.unwrap_or(Timestamp::MIN)..=end.unwrap_or(Timestamp::MAX)),
            order,
            is_descending,
            skip: page.skip(),
            limit: page.size,
        };
        let ((total, links), mut items) =
            (self.engine.numbered_links(&self.caller, query).await?, Vec::new());
        for link in &links {
            items.push(self.show(link).await?);
        }
        Ok(json!({"shortUrls": page.of(total, items)}))
    }

    pub(super) async fn create_link(&self, body: &Value) -> Result<Value> {
        let mut ours = translated(body, &FIELDS[..9]);
        ours.retain(|_, value| !value.is_null());
        ours.entry("url").or_insert("".into());
        ours.entry("forward_query").or_insert(true.into());
        let mut new = NewLink { reuse: Some(false), ..request(ours.into())? };
        let prefix = body["pathPrefix"].as_str().unwrap_or_default();
        new.slug = new.slug.map(|slug| [prefix, &slug.trim().replace(' ', "-")].concat());
        if new.slug.is_none() && !prefix.is_empty() {
            return Err(Error::invalid("pathPrefix", "a generated code cannot have a prefix").into());
        }
        if body["findIfExists"] == true {
            let is_same = |link: &&Link| {
                let tags = new.tags.as_deref().unwrap_or_default();
                new.slug.as_ref().is_none_or(|slug| *slug == link.slug)
                    && (new.starts_at, new.max_clicks.map(i64::from)) == (link.starts_at, link.max_clicks)
                    && (new.expires_at == link.expires_at
                        || new.expires_at.is_none() && link.expiry_from_plan)
                    && tags.iter().all(|tag| link.tags.contains(tag))
                    && !link.has_password
                    && matches!(link.status, Status::Active | Status::Scheduled)
            };
            if let Some(link) = links_to(self.engine, &self.caller, new.domain.as_deref(), &new.url)
                .await?
                .iter()
                .rfind(is_same)
            {
                return self.show(link).await;
            }
        }
        let made = self.engine.create_link(&self.caller, new).await.map_err(|error| match error.code {
            Code::SlugTaken | Code::SlugReserved => Problem::new(400, "non-unique-slug", &error.message)
                .with("customSlug", body["customSlug"].clone())
                .with("domain", body["domain"].clone()),
            _ => error.into(),
        })?;
        self.show(&made.link).await
    }

    async fn patch(&self, link: &Link, patch: Value) -> Result<Link> {
        Ok(self.engine.update_link(&self.caller, &link.id, request(patch)?, Precondition::default()).await?)
    }

    pub(super) async fn edit_link(&self, link: &Link) -> Result<Value> {
        self.show(&self.patch(link, translated(&self.body, &FIELDS[2..9]).into()).await?).await
    }

    pub(super) async fn set_rules(&self, link: &Link) -> Result<Value> {
        // Rules that a client cannot see are not its to replace.
        rules(link)?;
        let theirs = self.body["redirectRules"]
            .as_array()
            .ok_or_else(|| Error::invalid("rules", "redirectRules must be a list"))?;
        let ours = theirs.iter().map(shlink_rules::rule_from).collect::<std::result::Result<Vec<_>, _>>();
        rules(&self.patch(link, json!({"rules": ours.map_err(|why| Error::invalid("rules", why))?})).await?)
    }

    pub(super) async fn delete_link(&self, link: &Link) -> Result<Value> {
        self.engine.delete_link(&self.caller, &link.id, Precondition::default()).await?;
        Ok(Value::Null)
    }
}
