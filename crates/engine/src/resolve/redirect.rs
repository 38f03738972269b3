//! Sends a visitor on: picks the destination, and records the click.

use super::target::{Smart, Target};
use crate::destinations::query;
use crate::rules::{Choice, Visitor};
use crate::{Engine, Time, Visit};

/// A redirect whose click has been recorded.
pub struct Redirect {
    target: Target,
    way: Way,
    now: Time,
}

/// Where one visitor goes. By default it is the link's own destination.
#[derive(Default)]
pub(super) struct Way {
    pub choice: Option<Choice>,
    /// The destination with the visitor's query, if there is one to forward.
    forwarded: Option<String>,
}

/// Why a visit to an active link is not redirected at once.
pub(super) enum Halt {
    /// It needs a password or a warning, or would spend one of a limited number of visits.
    Gate,
    /// It is a chat app's or a social site's, and the link has its own preview for those.
    Card,
}

impl Way {
    #[inline]
    pub(super) fn find(
        target: &Target,
        smart: &Smart,
        visitor: &Visitor<'_>,
        on_miss: impl FnMut(usize, &dyn Fn() -> String),
    ) -> Self {
        let mut way =
            Self { choice: smart.rules.run(visitor, target.facts().link, on_miss), forwarded: None };
        if smart.forwards_query && !visitor.visit.query.is_empty() {
            way.forwarded = query::merge(way.url(target), visitor.visit.query);
        }
        way
    }

    pub(super) fn url<'a>(&'a self, target: &'a Target) -> &'a str {
        str::from_utf8(self.location(target)).unwrap_or_default()
    }

    #[inline]
    fn location<'a>(&'a self, target: &'a Target) -> &'a [u8] {
        match (&self.forwarded, &self.choice) {
            (None, None) => target.location(),
            (Some(url), _) => url.as_bytes(),
            (None, Some(choice)) => target.smart().map_or("", |smart| smart.rules.url(choice)).as_bytes(),
        }
    }
}

impl Redirect {
    /// The destination, in printable ASCII.
    #[inline]
    pub fn location(&self) -> &[u8] {
        self.way.location(&self.target)
    }

    /// When it was served, in seconds since 1970.
    pub fn second(&self) -> u32 {
        self.now.second()
    }

    pub fn is_permanent(&self) -> bool {
        self.target.facts().permanent
    }

    /// Whether a browser may keep this answer for a while. It may not if the answer can vary or end.
    #[inline]
    pub fn may_be_kept(&self) -> bool {
        self.is_permanent()
            && self.target.lifespan().expires_at.is_none()
            && self.target.smart().is_none_or(|smart| smart.rules.is_empty() && !smart.is_gated())
    }
}

impl Engine {
    /// Redirects a visit to an active link. If it is halted, nothing has happened.
    #[inline]
    pub(super) fn let_through(&self, target: Target, visit: &Visit<'_>, now: Time) -> Result<Redirect, Halt> {
        match target.smart() {
            Some(smart) if smart.is_gated() || smart.flag.is_some() => Err(Halt::Gate),
            Some(smart) if smart.preview.is_some() && brevi_agents::is_unfurler(visit.agent) => {
                Err(Halt::Card)
            }
            _ => Ok(self.redirect(target, visit, now)),
        }
    }

    #[inline]
    pub(super) fn redirect(&self, target: Target, visit: &Visit<'_>, now: Time) -> Redirect {
        let way = target
            .smart()
            .map(|smart| Way::find(&target, smart, &Visitor::new(self, visit, now), |_, _| {}))
            .unwrap_or_default();
        let (campaign, marks) = match (target.smart(), &way.choice) {
            (None, _) => (target.campaign(), ""),
            (Some(smart), None) => (target.campaign(), &*smart.marks),
            (Some(smart), Some(choice)) => {
                let url = smart.rules.url(choice);
                (&url.as_bytes()[query::span(url)], smart.rules.marks(choice))
            }
        };
        let facts = target.facts();
        self.recorder.buffer.push(
            facts.link,
            facts.workspace,
            now.second(),
            visit,
            [campaign, marks.as_bytes()],
        );
        Redirect { target, way, now }
    }
}
