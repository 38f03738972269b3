//! What a visit to a link can come to.

use std::sync::Arc;

use super::redirect::{Halt, Way};
use super::{Redirect, Target};
use crate::abuse::{Complaint, Flag, Level, Source};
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
    Alert(Alert),
    /// What came of a visitor's report.
    Reported(Result<()>),
    TakesNoForm,
}

/// Why a link no longer leads anywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Expired,
    UsedUp,
    Disabled,
    Blocked(Source),
    Deleted,
}

/// It says nothing of the destination.
pub struct Gate {
    pub needs_password: bool,
    /// Whether a warning will follow it.
    pub is_suspect: bool,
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
    /// Who suspects it, if anyone does.
    pub suspicion: Option<Source>,
    pub card: Option<SocialPreview>,
}

/// A warning, in place of a redirect to a suspicious destination.
pub struct Alert {
    pub host: String,
    pub source: Source,
    /// Where to go on. Without it, the visitor sends the form, and only that counts as a click.
    pub url: Option<String>,
}

impl Alert {
    pub(super) fn new(flag: Flag, url: &str, is_direct: bool) -> Self {
        let host =
            url::Url::parse(url).ok().and_then(|url| Some(url.host_str()?.to_owned())).unwrap_or_default();
        Self { host, source: flag.source, url: is_direct.then(|| url.into()) }
    }
}

/// What a visitor has sent from one of our pages.
pub struct Form<'a> {
    pub password: &'a str,
    /// The flag may have been lifted while the warning was on their screen.
    pub has_been_warned: bool,
    pub complaint: Option<Complaint>,
}

impl Answer {
    /// For a destination that is no link's own, and so has no click to count.
    pub(super) fn elsewhere(url: &str, flag: Option<Flag>) -> Self {
        match flag {
            None => Self::Elsewhere(url.into()),
            Some(Flag { level: Level::Blocked, source }) => Self::Gone(Ending::Blocked(source)),
            Some(flag) => Self::Alert(Alert::new(flag, url, true)),
        }
    }
}

impl Engine {
    pub(super) async fn answer(
        self: &Arc<Self>,
        target: Target,
        visit: &Visit<'_>,
        wants_preview: bool,
        form: Option<&Form<'_>>,
    ) -> Result<Answer> {
        let (now, smart, flag) = (self.clock().now(), target.smart(), target.flag());
        let card = || smart.filter(|_| flag.is_none()).and_then(|smart| smart.preview.as_deref().cloned());
        let is_gated = smart.is_some_and(|smart| smart.is_gated());
        let way = || {
            smart
                .map(|smart| Way::find(&target, smart, &Visitor::new(self, visit, now), |_, _| {}))
                .unwrap_or_default()
        };
        match (target.status(now), form.and_then(|form| form.complaint.as_ref())) {
            (status, Some(complaint)) if status != Status::Scheduled => {
                let report = async {
                    self.admit_report(visit.address).await?;
                    self.file_report(target.facts().link, visit.address, complaint.clone()).await
                };
                return Ok(Answer::Reported(report.await));
            }
            (Status::Active, _) => {}
            (status, _) => return Ok(target.ending(status, !wants_preview)),
        }
        match (form, flag) {
            (Some(form), _) if wants_preview || !is_gated && flag.is_none() && !form.has_been_warned => {
                return Ok(Answer::TakesNoForm);
            }
            _ if wants_preview => {
                let destination = (!is_gated).then(|| way().url(&target).into());
                let varies = !is_gated && smart.is_some_and(|smart| !smart.rules.is_empty());
                return Ok(Answer::Preview(Preview {
                    destination,
                    varies,
                    card: card(),
                    suspicion: flag.map(|flag| flag.source),
                }));
            }
            (None, Some(flag)) if !is_gated => {
                return Ok(Answer::Alert(Alert::new(flag, way().url(&target), false)));
            }
            _ => {}
        }
        match self.let_through(target.clone(), visit, now) {
            Ok(redirect) => Ok(Answer::Redirect(redirect)),
            Err(Halt::Gate) => {
                Ok(match (self.open_gate(&target, visit, form.map(|form| form.password)).await?, flag) {
                    // A gate says nothing of the destination, so the warning comes after it.
                    (Answer::Redirect(redirect), Some(flag)) if is_gated => {
                        Answer::Alert(Alert::new(flag, &String::from_utf8_lossy(redirect.location()), true))
                    }
                    (answer, _) => answer,
                })
            }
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
            (_, Some(url)) => Answer::elsewhere(url, self.flag()),
            (Status::Blocked, _) => {
                Answer::Gone(Ending::Blocked(self.flag().map_or(Source::Admin, |flag| flag.source)))
            }
            (Status::Active | Status::Scheduled, _) => Answer::NotFound,
            (Status::Expired, _) => Answer::Gone(Ending::Expired),
            (Status::UsedUp, _) => Answer::Gone(Ending::UsedUp),
            (Status::Disabled, _) => Answer::Gone(Ending::Disabled),
            (Status::Deleted, _) => Answer::Gone(Ending::Deleted),
        }
    }
}
