//! A link as callers see it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::names::Alias;
use super::record::Record;
use super::{SocialPreview, Status};
use crate::abuse::Flag;
use crate::checks::Breakage;
use crate::clicks::Count;
use crate::idempotency::Replayable;
use crate::ids::{DomainId, WorkspaceId};
use crate::rules::Rule;
use crate::{Engine, Result, Time};

/// A short link.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Link {
    pub id: String,
    pub(crate) workspace_id: WorkspaceId,
    #[schema(example = "https://s.example.com/x7Kp2Qa")]
    pub short_url: String,
    pub domain: String,
    /// Whether the workspace has lost that domain. `short_url` then answers 410, whatever `status` says.
    domain_removed: bool,
    pub slug: String,
    /// Its other slugs.
    pub(crate) aliases: Vec<Alias>,
    /// Where visitors are sent, exactly.
    pub url: String,
    #[schema(required)]
    pub title: Option<String>,
    #[schema(required)]
    pub notes: Option<String>,
    pub tags: Vec<String>,
    #[schema(required, value_type = Option<Object>)]
    pub metadata: Option<Box<RawValue>>,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    pub starts_at: Option<Timestamp>,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    pub expires_at: Option<Timestamp>,
    /// Whether `expires_at` was set by the workspace's plan. A larger plan then lifts it.
    pub expiry_from_plan: bool,
    pub permanent: bool,
    pub disabled: bool,
    pub reuse: bool,
    pub verify: bool,
    /// Set while the workspace's scheduled checks find that `url` does not work.
    #[schema(required)]
    pub broken: Option<Breakage>,
    #[schema(required)]
    pub flag: Option<Flag>,
    #[schema(required)]
    pub max_clicks: Option<i64>,
    /// How many of `max_clicks` have yet to be used.
    #[schema(required)]
    pub visits_left: Option<i64>,
    pub has_password: bool,
    pub forward_query: bool,
    pub rules: Vec<Rule>,
    #[schema(required)]
    pub fallback_url: Option<String>,
    #[schema(required)]
    pub preview: Option<SocialPreview>,
    pub status: Status,
    /// Visits by people, current within 2 seconds.
    pub clicks: u64,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    pub last_click_at: Option<Timestamp>,
    /// The id of the user who made it, or null if it was made on the command line.
    #[schema(required)]
    pub created_by: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: Timestamp,
    /// Starts at 1 and grows with each change. Send it as `If-Match` to edit safely.
    pub version: i64,
}

/// The outcome of asking for a link.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Created {
    pub link: Link,
    /// Whether an existing link was returned in place of a new one.
    pub is_reused: bool,
    pub(super) domain: DomainId,
}

impl Replayable for Vec<Result<Created>> {}

impl Link {
    pub(super) fn set_count(&mut self, count: Count) {
        self.clicks = count.clicks;
        self.last_click_at = count.last_click_at.map(Timestamp::from);
    }
}

impl Engine {
    /// Shows `record` with no clicks. Those are in the other database.
    pub(super) fn show(&self, record: Record, now: Time) -> Link {
        let (visits_left, own) = (record.visits_left(), record.names.primary());
        let (Alias { domain, slug, short_url }, fields) = (self.alias(own), record.fields);
        Link {
            id: record.id.to_string(),
            workspace_id: record.workspace,
            short_url,
            domain_removed: !self.serves(own, record.workspace),
            domain,
            slug,
            aliases: record.names.live().filter(|name| *name != own).map(|name| self.alias(name)).collect(),
            url: fields.url.into_string(),
            title: fields.title,
            notes: fields.notes,
            tags: fields.tags,
            metadata: fields.metadata.and_then(|json| RawValue::from_string(json).ok()),
            starts_at: fields.lifespan.starts_at.map(Timestamp::from),
            expires_at: fields.lifespan.expires_at.map(Timestamp::from),
            expiry_from_plan: fields.is_expiry_imposed,
            permanent: fields.permanent,
            disabled: fields.lifespan.disabled,
            reuse: fields.reuse,
            verify: fields.verify,
            broken: record.broken.map(|(since, reason)| Breakage { since: since.into(), reason }),
            flag: record.flag,
            max_clicks: fields.max_clicks,
            visits_left,
            has_password: fields.options.password.is_some(),
            forward_query: fields.options.forward_query,
            rules: fields.options.rules,
            fallback_url: fields.options.fallback_url.map(|url| url.into_string()),
            preview: fields.options.preview,
            status: fields.lifespan.status(now, visits_left == Some(0), Flag::blocks(record.flag)),
            clicks: 0,
            last_click_at: None,
            created_by: record.created_by.map(|user| user.to_string()),
            created_at: record.created_at.into(),
            updated_at: record.updated_at.into(),
            version: record.version,
        }
    }
}
