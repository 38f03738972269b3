//! Checks that destinations answer, before a link is made or changed.

use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use futures_util::StreamExt;
use futures_util::stream::iter;
use tokio::time::{sleep, timeout};

use super::answers;
use crate::fetch::{Failure, Lane};
use crate::limits::{Class, Rate};
use crate::links::Fields;
use crate::{Caller, Code, Engine, Error, Result, Role};

pub(crate) const MOST_VERIFIED: usize = 100;
const AT_ONCE: usize = 4;
const PATIENCE: Duration = Duration::from_secs(60);
/// So that nobody can use this server to flood or to scan another.
const FETCHES: Rate = Rate::new(600, 3600);

impl Engine {
    /// Screens each link, and verifies those that pass, so that nothing known to be bad is fetched.
    pub(crate) async fn vet(
        self: &Arc<Self>,
        caller: &Caller,
        links: &[(&Fields, Option<&Fields>)],
    ) -> Result<Vec<Result<()>>> {
        let mut outcomes = self.screen(caller, links).await?;
        let passed = Vec::from_iter(
            links.iter().zip(&outcomes).filter_map(|(link, outcome)| outcome.is_ok().then_some(*link)),
        );
        for (outcome, verified) in
            outcomes.iter_mut().filter(|outcome| outcome.is_ok()).zip(self.verify(caller, &passed).await?)
        {
            *outcome = verified;
        }
        Ok(outcomes)
    }

    /// An outcome for each link. Where it has a version before, only what is new in it is fetched.
    async fn verify(
        self: &Arc<Self>,
        caller: &Caller,
        links: &[(&Fields, Option<&Fields>)],
    ) -> Result<Vec<Result<()>>> {
        let is_required = self.terms(caller.workspace).await?.plan.limits.verify;
        let urls: HashSet<String> =
            links.iter().flat_map(|link| unverified(link, is_required)).map(|(_, url)| url.into()).collect();
        if urls.len() > MOST_VERIFIED {
            let message = format!("a request verifies at most {MOST_VERIFIED} destinations; send several");
            return Err(Error::new(Code::TooLarge, message));
        }
        if urls.is_empty() {
            return Ok(links.iter().map(|_| Ok(())).collect());
        }
        self.refuse_repeat(caller).await?;
        let fetches = urls.into_iter().map(|url| async { (self.try_destination(caller, &url).await, url) });
        let refusals = iter(fetches)
            .buffer_unordered(AT_ONCE)
            .filter_map(async |(outcome, url)| Some((url, outcome.err()?)));
        let refusals: HashMap<String, Error> =
            Box::pin(timeout(PATIENCE, refusals.collect())).await.map_err(|_| {
                Error::new(Code::Unavailable, "verifying took too long; try again, with fewer links")
            })?;
        let outcome = |link| {
            let refusal =
                unverified(link, is_required).find_map(|(field, url)| Some((field, refusals.get(url)?)));
            refusal.map_or(Ok(()), |(field, refusal)| Err(refusal.clone().in_field(field)))
        };
        Ok(links.iter().map(outcome).collect())
    }

    async fn try_destination(&self, caller: &Caller, url: &str) -> Result<()> {
        if caller.role != Role::Admin {
            self.take(Class::Fetches, caller.user.ok_or(caller.origin.network()), FETCHES).await?;
        }
        let _place = loop {
            match self.verifiers.enter(rand::random(), caller.user) {
                Some(place) => break place,
                None => sleep(Duration::from_millis(50)).await,
            }
        };
        self.get(Lane::Verify, url, answers).await.map_err(|failure| {
            let code =
                if failure == Failure::Busy { Code::Unavailable } else { Code::DestinationUnreachable };
            Error::new(code, format!("{url:.200} {failure}"))
        })
    }
}

/// Each destination that has to be fetched, with its field.
fn unverified<'a>(
    &(link, before): &(&'a Fields, Option<&'a Fields>),
    is_required: bool,
) -> impl Iterator<Item = (&'static str, &'a str)> + use<'a> {
    // Turning it on is a request to verify what is there.
    let before = before.filter(|before| before.verify || !link.verify);
    link.destinations_since(before).filter(move |_| is_required || link.verify)
}
