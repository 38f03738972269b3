//! Answers visits: finds the link that a path names, and counts the click.

mod cache;
mod lookup;
mod target;

use std::sync::Arc;

pub(crate) use self::cache::LinkCache;
use self::cache::Name;
use self::target::Target;
use crate::ids::DomainId;
use crate::{Engine, Result, Status, slugs};

/// What the engine is told about a request for a short link.
pub struct Visit<'a> {
    /// The path after the base URL and its slash, still percent-encoded, without the query.
    pub path: &'a str,
    /// Whether the request only asks where the link leads, as `HEAD` does.
    pub is_probe: bool,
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
pub struct Redirect(Target);

impl Redirect {
    /// The destination, in printable ASCII.
    pub fn location(&self) -> &[u8] {
        self.0.location()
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
    /// Answers from memory, if the exact slug is there. This neither waits nor allocates.
    #[inline]
    pub fn visit_cached(&self, visit: &Visit<'_>) -> Option<Answer> {
        let name = Name::new(DomainId::MAIN, &slugs::from_path(visit.path)?);
        Some(self.answer(self.cache.targets.get(&name)?, visit))
    }

    /// Answers any visit. It fails, and never says "not found", when the store cannot be asked.
    pub async fn visit(self: &Arc<Self>, visit: &Visit<'_>) -> Result<Answer> {
        let Some(slug) = slugs::from_path(visit.path) else { return Ok(Answer::NotFound) };
        let target = self.promptly(self.find_target(DomainId::MAIN, &slug)).await?;
        Ok(target.map_or(Answer::NotFound, |target| self.answer(target, visit)))
    }

    fn answer(&self, target: Target, visit: &Visit<'_>) -> Answer {
        let now = self.clock().now();
        match target.lifespan().status(now) {
            Status::Active => {
                self.clicks.record(target.facts().link, target.facts().workspace, now, visit);
                Answer::Redirect(Redirect(target))
            }
            Status::Scheduled => Answer::NotFound,
            Status::Expired => Answer::Gone(Ending::Expired),
            Status::Disabled => Answer::Gone(Ending::Disabled),
            Status::Deleted => Answer::Gone(Ending::Deleted),
        }
    }
}
