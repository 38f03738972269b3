//! Links with a password or a limit, which give their destination away only when that is earned.

use std::sync::Arc;

use super::target::Smart;
use super::{Answer, Gate, Refusal, Target};
use crate::access::network;
use crate::limits::{Class, Rate};
use crate::rules::Visitor;
use crate::{Code, Engine, Error, Result, Status, Visit};

/// One address gets only a part of a link's attempts, so that it cannot lock the others out.
const AT_A_LINK_FROM_AN_ADDRESS: Rate = Rate::new(10, 900);
const FROM_AN_ADDRESS: Rate = Rate::new(50, 900);
const AT_A_LINK: Rate = Rate::new(200, 900);

impl Smart {
    /// Whether this visitor has to send the form. Mail scanners pass for browsers, so a one-time link asks everyone.
    pub(super) fn asks(&self, visitor: &Visitor<'_>) -> bool {
        self.password_hash.is_some()
            || self
                .max_clicks
                .is_some_and(|most| most == 1 || visitor.visit.is_probe || visitor.agent().is_bot)
    }
}

impl Engine {
    pub(super) async fn open_gate(
        self: &Arc<Self>,
        target: &Target,
        visit: &Visit<'_>,
        form: Option<&str>,
    ) -> Result<Answer> {
        let Some(smart) = target.smart() else { return Ok(Answer::NotFound) };
        let gate = |refusal| {
            Ok(Answer::Gate(Gate {
                needs_password: smart.password_hash.is_some(),
                is_suspect: smart.flag.is_some(),
                refusal,
                card: smart.preview.as_deref().filter(|_| smart.flag.is_none()).cloned(),
            }))
        };
        match (form, &smart.password_hash) {
            (None, _) if smart.asks(&Visitor::new(self, visit, self.clock().now())) => return gate(None),
            (Some(password), Some(hash)) => match self.check_password(target, visit, password, hash).await {
                Err(Error { code: Code::WrongCredentials, .. }) => return gate(Some(Refusal::WrongPassword)),
                Err(Error { limit: Some(limit), .. }) => {
                    return gate(Some(Refusal::Throttled(limit.level.wait)));
                }
                checked => checked?,
            },
            _ => {}
        }
        let slug = (target.name().0, String::from_utf8_lossy(target.name().1).into_owned());
        if smart.max_clicks.is_some() && !self.spend_visit(target.facts().link, slug).await? {
            return Ok(target.ending(Status::UsedUp, true));
        }
        Ok(Answer::Redirect(self.redirect(target.clone(), visit, self.clock().now())))
    }

    async fn check_password(
        &self,
        target: &Target,
        visit: &Visit<'_>,
        password: &str,
        hash: &str,
    ) -> Result<()> {
        let (link, from) = (Some(target.facts().link), Some(visit.address.map(network)));
        let buckets = [
            ((link, from), AT_A_LINK_FROM_AN_ADDRESS),
            ((None, from), FROM_AN_ADDRESS),
            ((link, None), AT_A_LINK),
        ];
        let check = async {
            let is_right = self.hasher.verify(password, Some(hash.into())).await?;
            is_right.then_some(()).ok_or_else(|| Error::new(Code::WrongCredentials, "the password is wrong"))
        };
        self.guess(Class::Passwords, &buckets, check).await
    }
}
