//! Tells where a described visitor would go, and why, by the code that answers real ones.

use std::net::IpAddr;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Target;
use super::redirect::Way;
use super::target::{Extra, Smart};
use crate::abuse::Flag;
use crate::ids::{DomainId, LinkId};
use crate::links::Fields;
use crate::rules::Visitor;
use crate::{Caller, Engine, NewLink, Permission, Result, Status, Time, Visit};

/// A visitor. What is not given follows from `user_agent` and `address`, or is unknown.
#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Persona {
    country: Option<String>,
    device: Option<String>,
    os: Option<String>,
    browser: Option<String>,
    language: Option<String>,
    /// A host or a URL.
    referrer: Option<String>,
    /// What follows the `?` of the short link.
    query: Option<String>,
    /// Now by default.
    #[schema(value_type = Option<String>, format = DateTime)]
    time: Option<Timestamp>,
    /// With `address`, it decides the variant of a split.
    user_agent: Option<String>,
    #[schema(value_type = Option<String>)]
    address: Option<IpAddr>,
}

/// A visit to a link that has not been made.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DraftVisit {
    link: NewLink,
    #[serde(default)]
    visitor: Persona,
}

#[derive(Serialize, ToSchema)]
pub struct Explanation {
    /// The link's, at that time.
    status: Status,
    /// Where the visitor ends up. Null if nowhere.
    url: Option<String>,
    /// The index of the rule that decides, from 0.
    rule: Option<usize>,
    /// The variant of that rule's split that falls to this visitor.
    variant: Option<String>,
    /// Whether a page asks for a password, warns, or asks to continue, first.
    asks_first: bool,
    /// The rules that were tried before and did not match.
    skipped: Vec<SkippedRule>,
    reason: String,
}

#[derive(Serialize, ToSchema)]
struct SkippedRule {
    rule: usize,
    /// Its first condition that does not hold, such as `country`.
    condition: String,
}

impl Engine {
    pub async fn explain(
        self: &Arc<Self>,
        caller: &Caller,
        id: &str,
        persona: Persona,
    ) -> Result<Explanation> {
        let (id, fields, is_used_up, flag, is_served) = self.link_fields(caller, id).await?;
        let explanation = self.explain_fields(id, fields, is_used_up, flag, persona)?;
        if is_served {
            return Ok(explanation);
        }
        let reason = "The link's domain was removed, so it leads nowhere.".into();
        Ok(Explanation { url: None, rule: None, variant: None, asks_first: false, reason, ..explanation })
    }

    pub async fn explain_draft(
        self: &Arc<Self>,
        caller: &Caller,
        DraftVisit { link, visitor }: DraftVisit,
    ) -> Result<Explanation> {
        caller.require(Permission::ReadLinks)?;
        let fields = self.draft_fields(caller, link).await?;
        let flag = self.recent_lists().await?.flag_of_link(
            fields.destinations().map(|(_, url)| url),
            caller.user,
            None,
        );
        self.explain_fields(LinkId(0), fields, false, flag, visitor)
    }

    fn explain_fields(
        &self,
        id: LinkId,
        fields: Fields,
        is_used_up: bool,
        flag: Option<Flag>,
        persona: Persona,
    ) -> Result<Explanation> {
        let Persona { country, device, os, browser, language, referrer, query, time, user_agent, address } =
            persona;
        let (rules, now) = (fields.options.rules.clone(), time.map_or(self.clock().now(), Time::from));
        let smart = Smart::new(fields.options, fields.max_clicks, fields.is_expiry_imposed, flag, "")?;
        let extra = Extra { lifespan: fields.lifespan, is_used_up, smart };
        let target = Target::new(
            (DomainId::MAIN, ""),
            (id, crate::ids::WorkspaceId::DEFAULT),
            fields.permanent,
            extra,
            fields.url.as_str(),
        );
        let agent = user_agent.as_deref().unwrap_or(Visit::SOME_BROWSER).as_bytes();
        let (query, address) = (
            query.as_deref().unwrap_or_default().trim_start_matches('?'),
            address.map(|address| address.to_canonical()),
        );
        let visit = Visit { query, agent, address, ..Visit::default() };
        let visitor = Visitor::new(self, &visit, now);
        for (index, text) in [country, device, os, browser, language, referrer].iter().enumerate() {
            text.iter().filter(|text| !text.is_empty()).try_for_each(|text| visitor.assume(index, text))?;
        }
        let (status, mut skipped) = (target.status(now), Vec::new());
        if status != Status::Active {
            let url = target.smart().and_then(|smart| smart.fallback_after(status)).map(String::from);
            let then = if url.is_some() { "visitors go to its fallback_url" } else { "it leads nowhere" };
            let reason = format!("The link is {}, so {then}.", status.as_str().replace('_', " "));
            return Ok(Explanation {
                status,
                url,
                rule: None,
                variant: None,
                asks_first: false,
                skipped,
                reason,
            });
        }
        let on_miss =
            |rule, condition: &dyn Fn() -> String| skipped.push(SkippedRule { rule, condition: condition() });
        let way =
            target.smart().map(|smart| Way::find(&target, smart, &visitor, on_miss)).unwrap_or_default();
        let variant = way.choice.as_ref().and_then(|choice| {
            Some(rules[choice.rule].split.as_ref()?[choice.variant].label(choice.variant))
        });
        let reason = match (&way.choice, &variant) {
            (None, _) if rules.is_empty() => {
                "The link has no rules, so everyone goes to its own destination.".into()
            }
            (None, _) => "No rule matches, so the visitor goes to the link's own destination.".into(),
            (Some(choice), None) => format!("Rule {} is the first that matches.", choice.rule + 1),
            (Some(choice), Some(variant)) => format!(
                "Rule {} is the first that matches, and its split gives this visitor the variant {variant}.",
                choice.rule + 1
            ),
        };
        let (url, asks_first) = (
            Some(way.url(&target).into()),
            target.smart().is_some_and(|smart| flag.is_some() || smart.asks(&visitor)),
        );
        Ok(Explanation {
            status,
            url,
            rule: way.choice.map(|choice| choice.rule),
            variant,
            asks_first,
            skipped,
            reason,
        })
    }
}
