//! Answers visits: finds the link that a path names, and counts the click.

mod cache;
mod lookup;
mod target;
mod targets;

use std::net::IpAddr;
use std::sync::Arc;

pub(crate) use self::cache::LinkCache;
use self::target::Target;
use crate::ids::DomainId;
use crate::{Engine, Result, Status, Time, slugs};

/// What the engine is told about a request for a short link.
#[derive(Default)]
pub struct Visit<'a> {
    /// The path after the base URL and its slash, still percent-encoded, without the query.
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

pub enum Answer {
    Redirect(Redirect),
    /// It never existed or has not started.
    NotFound,
    Gone(Ending),
}

/// Why a link no longer leads anywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Expired,
    Disabled,
    Deleted,
}

/// A redirect whose click has been recorded.
pub struct Redirect(Target, Time);

impl Redirect {
    /// The destination, in printable ASCII.
    pub fn location(&self) -> &[u8] {
        self.0.location()
    }

    /// When it was served, in seconds since 1970.
    pub fn second(&self) -> u32 {
        self.1.second()
    }

    pub fn is_permanent(&self) -> bool {
        self.0.facts().permanent
    }

    /// Whether a browser may keep this answer for a while. It may not if the link will end.
    pub fn may_be_kept(&self) -> bool {
        self.is_permanent() && self.0.lifespan().expires_at.is_none()
    }
}

impl Engine {
    /// Redirects those of `visits` whose exact slug is in memory and whose link is active, and gives
    /// `each` the index and the redirect. Nothing happens to the others. This never waits.
    #[inline]
    pub fn redirect_cached(&self, visits: &[Visit<'_>], mut each: impl FnMut(usize, &Redirect)) {
        if visits.len() > 1 {
            self.cache.targets.warm(visits.iter().map(|visit| (DomainId::MAIN, visit.path)));
        }
        let now = self.clock().now();
        for (index, visit) in visits.iter().enumerate() {
            let target =
                slugs::from_path(visit.path).and_then(|slug| self.cache.targets.get(DomainId::MAIN, &slug));
            if let Some(Answer::Redirect(redirect)) = target.map(|target| self.answer(target, visit, now)) {
                each(index, &redirect);
            }
        }
    }

    /// Answers any visit. It fails, and never says "not found", when the store cannot be asked.
    pub async fn visit(self: &Arc<Self>, visit: &Visit<'_>) -> Result<Answer> {
        let Some(slug) = slugs::from_path(visit.path) else { return Ok(Answer::NotFound) };
        let target = match self.cache.targets.get(DomainId::MAIN, &slug) {
            None => Box::pin(self.promptly(self.find_target(DomainId::MAIN, &slug))).await?,
            cached => cached,
        };
        if target.is_none() {
            self.unknown_slugs.note(&slug);
        }
        Ok(target.map_or(Answer::NotFound, |target| self.answer(target, visit, self.clock().now())))
    }

    #[inline]
    fn answer(&self, target: Target, visit: &Visit<'_>, now: Time) -> Answer {
        match target.lifespan().status(now) {
            Status::Active => {
                let facts = target.facts();
                self.recorder.buffer.push(
                    facts.link,
                    facts.workspace,
                    now.second(),
                    visit,
                    target.campaign(),
                );
                Answer::Redirect(Redirect(target, now))
            }
            Status::Scheduled => Answer::NotFound,
            Status::Expired => Answer::Gone(Ending::Expired),
            Status::Disabled => Answer::Gone(Ending::Disabled),
            Status::Deleted => Answer::Gone(Ending::Deleted),
        }
    }
}
