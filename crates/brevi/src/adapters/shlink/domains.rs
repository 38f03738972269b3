//! Domains. Brevi has one destination for all that is not found, where Shlink has two.

use axum::response::Response;
use brevi_engine::{ClickFilter, Paging};
use serde_json::{Map, Value, json};

use super::{Call, Problem, Result, request};

fn redirects(domain: &Value) -> Value {
    json!({"baseUrlRedirect": domain["root_url"], "regular404Redirect": domain["not_found_url"], "invalidShortUrlRedirect": domain["not_found_url"]})
}

impl Call<'_> {
    /// The active ones, as the REST API shows them. The main one is first.
    async fn domains(&self) -> Result<Vec<Value>> {
        let (mut domains, mut cursor) = (Vec::new(), None);
        loop {
            let page = self.engine.domains(&self.caller, Paging { limit: Some(1000), cursor }).await?;
            domains.extend(
                page.items.iter().map(|domain| json!(domain)).filter(|domain| domain["status"] == "active"),
            );
            let Some(next) = page.next_cursor else { return Ok(domains.into_iter().rev().collect()) };
            cursor = Some(next);
        }
    }

    async fn find_domain(&self, host: &str) -> Result<Value> {
        let is_it = |domain: &Value| {
            if host == "DEFAULT" { domain["workspace_id"].is_null() } else { domain["host"] == host }
        };
        let missing = || {
            Problem::new(
                404,
                "domain-not-found",
                &format!("Domain with authority \"{host}\" could not be found"),
            )
            .with("authority", json!(host))
        };
        self.domains().await?.into_iter().find(is_it).ok_or_else(missing)
    }

    pub(super) async fn list_domains(&self) -> Result<Value> {
        let show = |domain: &Value| json!({"domain": domain["host"], "isDefault": domain["workspace_id"].is_null(), "redirects": redirects(domain)});
        let data = Vec::from_iter(self.domains().await?.iter().map(show));
        Ok(json!({"domains": {"data": data, "defaultRedirects": redirects(&Value::Null)}}))
    }

    pub(super) async fn domain_visits(&self, host: &str) -> Result<Response> {
        let domain = self.find_domain(host).await?["host"].as_str().map(Into::into);
        self.visits(ClickFilter { domain, ..self.click_filter()? }).await
    }

    pub(super) async fn set_redirects(&self) -> Result<Value> {
        let domain = self.find_domain(self.body["domain"].as_str().unwrap_or_default()).await?;
        // A client sends both back, so the one that it has changed counts.
        let mut lost = ["invalidShortUrlRedirect", "regular404Redirect"]
            .into_iter()
            .filter_map(|name| self.body.get(name));
        let changes = [
            ("root_url", self.body.get("baseUrlRedirect")),
            ("not_found_url", lost.find(|url| **url != domain["not_found_url"])),
        ];
        let patch =
            Map::from_iter(changes.into_iter().filter_map(|(name, url)| Some((name.into(), url?.clone()))));
        let id = domain["id"].as_str().unwrap_or_default();
        Ok(redirects(&json!(self.engine.update_domain(&self.caller, id, request(patch.into())?).await?)))
    }
}
