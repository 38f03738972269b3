//! The slugs of one link. Each keeps its number for good, which is how a click says where it came in.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::domains::Place;
use crate::error::damaged;
use crate::ids::{DomainId, LinkId, WorkspaceId};
use crate::{Engine, Error, Result, slugs};

/// Removed ones count too, since statistics still name them.
const MAX_SLUGS: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LinkName {
    pub place: Place,
    pub slug: String,
    pub is_custom: bool,
    /// It then answers 410, and stays here for the statistics.
    pub is_removed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LinkNames {
    /// In the order in which they were given. There is always one.
    pub all: Vec<LinkName>,
    pub primary: usize,
}

/// A slug that leads to a link.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub(crate) struct Alias {
    pub domain: String,
    pub slug: String,
    pub short_url: String,
}

/// What a click on the slug with this `number` is marked with. One on a link's first slug has no mark, so
/// a link with a single slug adds nothing to any dictionary.
pub(crate) fn alias_mark(link: LinkId, number: usize) -> String {
    if number == 0 { String::new() } else { format!("{link}.{number}") }
}

impl LinkNames {
    pub(crate) fn new(place: Place, slug: String, is_custom: bool) -> Self {
        Self { all: vec![LinkName { place, slug, is_custom, is_removed: false }], primary: 0 }
    }

    /// From a row's `slug`, `custom_slug` and `names`.
    pub(crate) fn read(slug: &str, is_custom: bool, stored: Option<&str>) -> Result<Self, brevi_sql::Error> {
        stored.map_or_else(|| Ok(Self::new(Place::MAIN, slug.into(), is_custom)), Self::decode)
    }

    pub(crate) fn decode(stored: &str) -> Result<Self, brevi_sql::Error> {
        serde_json::from_str(stored).map_err(damaged)
    }

    /// `None` for a single slug on the main domain, which the row's own columns hold.
    pub(crate) fn encode(&self) -> Option<String> {
        (self.all.len() > 1 || self.all[0].place.host.is_some()).then(|| serde_json::json!(self).to_string())
    }

    pub(super) fn check_room(&self) -> Result<()> {
        let full = || {
            Error::invalid(
                "slug",
                format!("a link has at most {MAX_SLUGS} slugs, with those that were removed"),
            )
        };
        (self.all.len() < MAX_SLUGS).then_some(()).ok_or_else(full)
    }

    pub(crate) fn primary(&self) -> &LinkName {
        &self.all[self.primary]
    }

    pub(crate) fn live(&self) -> impl Iterator<Item = &LinkName> {
        self.all.iter().filter(|name| !name.is_removed)
    }

    pub(crate) fn number(&self, domain: DomainId, slug: &str) -> Option<usize> {
        self.all.iter().position(|name| name.place.id == domain && name.slug == slug)
    }

    /// The slug that a click with this [mark](alias_mark) came in by.
    pub(crate) fn marked(&self, mark: &str) -> &LinkName {
        mark.split_once('.')
            .and_then(|(_, number)| self.all.get(number.parse::<usize>().ok()?))
            .unwrap_or(&self.all[0])
    }

    /// What caches have to forget when the link changes.
    pub(crate) fn slugs(&self) -> impl Iterator<Item = (DomainId, String)> {
        self.all.iter().map(|name| (name.place.id, name.slug.clone()))
    }
}

impl Engine {
    /// Whether `workspace` still has the domain of this name.
    pub(super) fn serves(&self, name: &LinkName, workspace: WorkspaceId) -> bool {
        name.place
            .host
            .as_ref()
            .is_none_or(|host| self.directory.read().at(host.as_bytes()).serves(workspace))
    }

    /// An added domain has the base URL's scheme, and neither its port nor its path.
    pub(crate) fn alias(&self, LinkName { place, slug, .. }: &LinkName) -> Alias {
        let base = self.base_url();
        let short_url = match &place.host {
            None => slugs::short_url(base.as_str(), slug),
            Some(host) => slugs::short_url(
                &format!("{}://{host}", if base.is_https() { "https" } else { "http" }),
                slug,
            ),
        };
        Alias { domain: place.host.as_deref().unwrap_or(base.domain()).into(), slug: slug.clone(), short_url }
    }
}
