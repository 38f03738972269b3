//! Answers visits: finds the link that a host and a path name, and counts the click.

mod answer;
mod cache;
mod explain;
mod gate;
mod lookup;
mod redirect;
mod stored;
mod target;
mod targets;
mod tiers;

use std::net::IpAddr;
use std::sync::Arc;

pub use self::answer::{Alert, Answer, Ending, Form, Gate, Preview, Refusal};
pub(crate) use self::cache::LinkCache;
use self::cache::Name;
pub use self::explain::{DraftVisit, Explanation, Persona};
pub use self::redirect::Redirect;
pub(crate) use self::stored::{LinkRow, Stored};
use self::target::Target;
use self::tiers::Tier;
pub(crate) use self::tiers::TierCounts;
use crate::domains::Site;
use crate::ids::{DomainId, LinkId};
use crate::{Engine, Result, Status, slugs};

/// What the engine is told about a request for a short link.
#[derive(Clone, Copy, Default)]
pub struct Visit<'a> {
    pub host: &'a [u8],
    /// The whole path, still percent-encoded, without the query.
    pub path: &'a str,
    pub query: &'a str,
    /// Whether the request only asks where the link leads, as `HEAD` and prefetches do.
    pub is_probe: bool,
    /// These three are headers as they were sent, or empty.
    pub agent: &'a [u8],
    pub referrer: &'a [u8],
    pub language: &'a [u8],
    /// It becomes a place and a hash, and is never stored. IPv4 is not mapped into IPv6.
    pub address: Option<IpAddr>,
    /// Two capital letters from a trusted proxy, which outrank the address.
    pub country: Option<[u8; 2]>,
}

impl Visit<'_> {
    /// The agent of a person of whom nothing is known. With none, they would be a bot.
    pub const SOME_BROWSER: &'static str = "Mozilla/5.0 (Unknown; rv:1.0) Gecko/20100101 Unknown/1.0";
}

impl Engine {
    /// Redirects those of `visits` whose exact slug is in memory and whose link lets them straight through,
    /// and gives `each` the index and the redirect. Nothing happens to the others. Returns how many it
    /// redirected. This never waits.
    #[inline]
    pub fn redirect_cached(&self, visits: &[Visit<'_>], mut each: impl FnMut(usize, &Redirect)) -> u64 {
        let (sites, now) = (self.directory.read(), self.clock().now());
        let places = Vec::from_iter(visits.iter().map(|visit| {
            let site = &**sites.at(visit.host);
            (site, self.path_on(site, visit).unwrap_or_default())
        }));
        let mut hits = 0;
        if visits.len() > 1 {
            self.cache.targets.warm(places.iter().map(|(site, path)| (site.id, *path)));
        }
        for (index, (visit, (site, path))) in visits.iter().zip(places).enumerate() {
            if let Some(target) =
                slugs::from_path(path).and_then(|slug| self.cache.targets.get(site.id, &slug))
                && site.serves(target.facts().workspace)
                && target.status(now) == Status::Active
                && let Ok(redirect) = self.let_through(target, visit, now)
            {
                each(index, &redirect);
                hits += 1;
            }
        }
        self.tier_counts.add_hits(Tier::Process, hits);
        hits
    }

    /// Answers any visit. It fails, and never says "not found", when the store cannot be asked.
    pub async fn visit(self: &Arc<Self>, visit: &Visit<'_>, form: Option<&Form<'_>>) -> Result<Answer> {
        let site = self.directory.read().at(visit.host).clone();
        let answer = self.visit_on(&site, visit, form).await?;
        // The search for an unknown slug may have brought news of the domain itself.
        let now_on = self.directory.read().at(visit.host).clone();
        if now_on.id != site.id && matches!(answer, Answer::NotFound | Answer::Elsewhere(_)) {
            return Box::pin(self.visit_on(&now_on, visit, form)).await;
        }
        Ok(answer)
    }

    async fn visit_on(
        self: &Arc<Self>,
        site: &Site,
        visit: &Visit<'_>,
        form: Option<&Form<'_>>,
    ) -> Result<Answer> {
        let elsewhere = async |url: &Option<String>, otherwise| match url {
            Some(url) => Answer::elsewhere(url, Box::pin(self.flag_for_visit(url)).await),
            None => otherwise,
        };
        let path = match self.path_on(site, visit) {
            _ if site.is_removed => return Ok(Answer::Gone(Ending::Deleted)),
            Some("") if form.is_some() => return Ok(Answer::TakesNoForm),
            Some("") => return Ok(elsewhere(&site.root_url, Answer::Home).await),
            Some(path) if !slugs::is_never_a_slug(path) => path,
            _ => return Ok(Answer::NotFound),
        };
        let slug = slugs::from_path(path).unwrap_or_default();
        let is_cached = |slug: &str| self.cache.targets.get(site.id, slug).is_some();
        if !is_cached(&slug) && !slug.strip_suffix('+').is_some_and(is_cached) {
            self.slow_a_guesser(visit).await;
        }
        let (slug, wants_preview) = match slug.strip_suffix('+') {
            // An imported slug may itself end so. Out of touch, a preview is still given from the cache.
            Some(rest)
                if Box::pin(self.promptly(self.exact(Name::new(site.id, &slug))))
                    .await
                    .ok()
                    .flatten()
                    .is_none() =>
            {
                (rest, true)
            }
            _ => (&*slug, false),
        };
        let target = match self.tier_counts.note(Tier::Process, self.cache.targets.get(site.id, slug)) {
            None if !slug.is_empty() => {
                let found = Box::pin(self.promptly(self.find_target(site.id, slug))).await?;
                found.is_none().then(|| self.note_miss(visit));
                found
            }
            cached => cached,
        };
        let answer = match target {
            Some(target) if !site.serves(target.facts().workspace) => Answer::Gone(Ending::Deleted),
            Some(target) => self.answer(target, visit, wants_preview, form).await?,
            None if form.is_some() => Answer::TakesNoForm,
            None => {
                self.unknown_slugs.note(site.id, slug);
                Answer::NotFound
            }
        };
        Ok(if let Answer::NotFound = answer { elsewhere(&site.not_found_url, answer).await } else { answer })
    }

    /// The link that a visit to `url` would find, if its host is one of this instance's.
    pub(crate) async fn link_at(self: &Arc<Self>, url: &url::Url) -> Result<Option<LinkId>> {
        let host = url.host_str().unwrap_or_default();
        let site = self.directory.read().at(host.as_bytes()).clone();
        let path = self.path_on(&site, &Visit { path: url.path(), ..Visit::default() });
        let is_ours = site.id != DomainId::MAIN || host == self.base_url().host();
        let Some(slug) = path.filter(|_| is_ours).and_then(slugs::from_path) else { return Ok(None) };
        let target = self.promptly(self.find_target(site.id, slug.trim_end_matches('+'))).await?;
        Ok(target
            .filter(|target| target.status(self.clock().now()) != Status::Scheduled)
            .map(|target| target.facts().link))
    }

    /// What follows the domain's root and its slash. Only the main domain has the base URL's path.
    #[inline]
    fn path_on<'a>(&self, site: &Site, visit: &Visit<'a>) -> Option<&'a str> {
        if site.id == DomainId::MAIN {
            self.base_url().strip(visit.path)
        } else {
            visit.path.strip_prefix('/')
        }
    }
}
