//! What a visit to a link can come to.

use std::sync::Arc;

use super::redirect::{Halt, Way};
use super::{Redirect, Target};
use crate::links::SocialPreview;
use crate::rules::Visitor;
use crate::{Engine, Result, Status, Visit};

pub enum Answer {
    Redirect(Redirect),
    /// A destination that is no link's own, and so no click: a domain's, or a link's after its end.
    Elsewhere(String),
    /// The root of a domain.
    Home,
    /// It never existed or has not started.
    NotFound,
    Gone(Ending),
    /// A form has to be sent first.
    Gate(Gate),
    /// The link's own title and picture, for a chat app or a social site, and the destination.
    Card(SocialPreview, String),
    Preview(Preview),
    TakesNoForm,
}

/// Why a link no longer leads anywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Expired,
    UsedUp,
    Disabled,
    Deleted,
}

/// It says nothing of the destination.
pub struct Gate {
    pub needs_password: bool,
    pub refusal: Option<Refusal>,
    pub card: Option<SocialPreview>,
}

#[derive(Clone, Copy)]
pub enum Refusal {
    WrongPassword,
    /// For this many seconds.
    Throttled(u32),
}

/// Where a link goes, for someone who asks before following it.
pub struct Preview {
    /// `None` for a link with a password or a limit.
    pub destination: Option<String>,
    /// Whether rules may send others elsewhere.
    pub varies: bool,
    pub card: Option<SocialPreview>,
}

impl Engine {
    pub(super) async fn answer(
        self: &Arc<Self>,
        target: Target,
        visit: &Visit<'_>,
        wants_preview: bool,
        form: Option<&str>,
    ) -> Result<Answer> {
        let (now, smart) = (self.clock().now(), target.smart());
        let card = || smart.and_then(|smart| smart.preview.as_deref().cloned());
        let is_gated = smart.is_some_and(|smart| smart.is_gated());
        match target.status(now) {
            Status::Active => {}
            status => return Ok(target.ending(status, !wants_preview)),
        }
        if form.is_some() && (wants_preview || !is_gated) {
            return Ok(Answer::TakesNoForm);
        }
        if wants_preview {
            let way = smart
                .map(|smart| Way::find(&target, smart, &Visitor::new(self, visit, now), |_, _| {}))
                .unwrap_or_default();
            let (destination, varies) = (
                (!is_gated).then(|| way.url(&target).into()),
                !is_gated && smart.is_some_and(|smart| !smart.rules.is_empty()),
            );
            return Ok(Answer::Preview(Preview { destination, varies, card: card() }));
        }
        match self.let_through(target.clone(), visit, now) {
            Ok(redirect) => Ok(Answer::Redirect(redirect)),
            Err(Halt::Gate) => self.open_gate(&target, visit, form).await,
            Err(Halt::Card) => {
                let redirect = self.redirect(target.clone(), &Visit { is_probe: true, ..*visit }, now);
                Ok(Answer::Card(
                    card().unwrap_or_default(),
                    String::from_utf8_lossy(redirect.location()).into(),
                ))
            }
        }
    }
}

impl Target {
    /// The answer of a link that is not active.
    pub(super) fn ending(&self, status: Status, may_fall_back: bool) -> Answer {
        match (status, self.smart().filter(|_| may_fall_back).and_then(|smart| smart.fallback_after(status)))
        {
            (_, Some(url)) => Answer::Elsewhere(url.into()),
            (Status::Active | Status::Scheduled, _) => Answer::NotFound,
            (Status::Expired, _) => Answer::Gone(Ending::Expired),
            (Status::UsedUp, _) => Answer::Gone(Ending::UsedUp),
            (Status::Disabled, _) => Answer::Gone(Ending::Disabled),
            (Status::Deleted, _) => Answer::Gone(Ending::Deleted),
        }
    }
}
