//! Shows admins how screening stands, and why it says what it does of a URL.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::canonical::Canonical;
use super::feeds::{self, FeedState};
use super::lists::Ground;
use super::services::ServiceState;
use super::{Entry, Flag};
use crate::{Caller, Engine, Permission, Result, destinations};

#[derive(Serialize, ToSchema)]
#[schema(as = Screening)]
pub struct Overview {
    feeds: Vec<FeedState>,
    /// Those that have a key.
    services: Vec<ServiceState>,
    /// Whether some links have yet to be screened against the lists as they now are.
    rescanning: bool,
    /// Links with open reports.
    reported: i64,
    /// Links that are not deleted, as are the `warned`.
    blocked: i64,
    warned: i64,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Suspect {
    url: String,
}

#[derive(Serialize, ToSchema)]
pub struct Judgement {
    /// The form in which it is compared.
    canonical: String,
    #[schema(required)]
    flag: Option<Flag>,
    /// The entry that decides, if one does. It may be one that allows.
    #[schema(required)]
    entry: Option<Entry>,
    /// The feed that decides, if one does.
    #[schema(required)]
    feed: Option<String>,
}

impl Engine {
    pub async fn screening(self: &Arc<Self>, caller: &Caller) -> Result<Overview> {
        caller.require(Permission::Administer)?;
        self.read(|engine, sql| {
            let count = |statement: &str| sql.value(statement, &[]).map(Option::unwrap_or_default);
            let flagged = |level| {
                count(&format!("SELECT count(*) FROM links WHERE flag IS NOT NULL AND flag = '{level}' AND deleted_at IS NULL"))
            };
            Ok(Overview {
                feeds: feeds::states(sql)?,
                services: engine.service_states(sql)?,
                rescanning: engine.unscanned_lists(sql)?.is_some(),
                reported: count("SELECT count(DISTINCT link_id) FROM reports")?,
                blocked: flagged("blocked")?,
                warned: flagged("warned")?,
            })
        })
        .await
    }

    /// By what is known already. No outside service is asked.
    pub async fn judge_url(self: &Arc<Self>, caller: &Caller, Suspect { url }: Suspect) -> Result<Judgement> {
        caller.require(Permission::Administer)?;
        let url = Canonical::of(destinations::normalise(&url)?.as_str());
        self.load_feeds_first().await?;
        self.read(move |engine, sql| {
            let lists = engine.lists(sql)?;
            let ground = lists.ground(&url);
            Ok(Judgement {
                canonical: url.as_str().into(),
                flag: ground.and_then(Ground::flag),
                entry: if let Some(Ground::Entry(_, id)) = ground { engine.entry(sql, id)? } else { None },
                feed: if let Some(Ground::Feed(name)) = ground { Some(name.into()) } else { None },
            })
        })
        .await
    }
}
