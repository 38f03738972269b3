//! Plans: the limits that an admin gives users.

mod quota;
mod recent;

use std::sync::Arc;

use brevi_sql::{FromValue, Sql, Value, columns, values};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

pub(crate) use self::quota::{Quotas, Terms};
pub(crate) use self::recent::RecentTerms;
use crate::changes::{Change, Kind};
use crate::idempotency::Replayable;
use crate::links::present;
use crate::{Caller, Code, Engine, Error, Page, Permission, Rate, Result, text};

/// For admins, invited users and the workspace `default`.
pub(crate) const UNLIMITED: &str = "unlimited";
/// For those who sign up by themselves.
pub(crate) const FREE: &str = "free";
/// For links that are made with no account. Its rates hold for each address.
const ANONYMOUS: &str = "anonymous";
const MAX_PLANS: usize = 100;

/// A limit that is null does not apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    /// Links that are not deleted.
    pub links: Option<u32>,
    /// The clicks of each UTC month whose detail is shown. Later ones are only counted.
    pub detailed_clicks: Option<u32>,
    pub domains: Option<u32>,
    pub requests: Option<Rate>,
    pub creations: Option<Rate>,
    /// How many days a link may live.
    #[schema(minimum = 1, maximum = 36_500)]
    pub expiry_days: Option<u32>,
    /// Whether every new destination has to answer before it is taken.
    pub verify: bool,
}

/// An absent limit stays, and `null` lifts one.
#[derive(Clone, Copy, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
pub struct LimitsPatch {
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    links: Option<Option<u32>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    detailed_clicks: Option<Option<u32>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    domains: Option<Option<u32>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    requests: Option<Option<Rate>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    creations: Option<Option<Rate>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    expiry_days: Option<Option<u32>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    verify: Option<Option<bool>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Plan {
    pub name: String,
    pub limits: Limits,
}

impl Replayable for Plan {}

impl FromValue<'_> for Limits {
    fn from_value(value: Value<'_>) -> Option<Self> {
        serde_json::from_str(<&str>::from_value(value)?).ok()
    }
}

impl Limits {
    fn patched(self, patch: LimitsPatch) -> Self {
        Self {
            links: patch.links.unwrap_or(self.links),
            detailed_clicks: patch.detailed_clicks.unwrap_or(self.detailed_clicks),
            domains: patch.domains.unwrap_or(self.domains),
            requests: patch.requests.unwrap_or(self.requests),
            creations: patch.creations.unwrap_or(self.creations),
            expiry_days: patch.expiry_days.unwrap_or(self.expiry_days),
            verify: patch.verify.map_or(self.verify, Option::unwrap_or_default),
        }
    }

    fn check(&self) -> Result<()> {
        for (field, rate) in [("requests", self.requests), ("creations", self.creations)] {
            if rate.is_some_and(|rate| rate.count == 0 || !(1..=366 * 86_400).contains(&rate.seconds)) {
                return Err(Error::invalid(
                    field,
                    format!("{field} needs a count of 1 or more, and from 1 second to a year"),
                ));
            }
        }
        match self.expiry_days {
            Some(0 | 36_501..) => {
                Err(Error::invalid("expiry_days", "expiry_days must be from 1 to 36,500, or null"))
            }
            _ => Ok(()),
        }
    }
}

/// Stores the plans that an instance starts with.
pub(crate) fn found(sql: &Sql) -> Result<()> {
    let free = Limits {
        links: Some(30),
        detailed_clicks: Some(300),
        domains: Some(1),
        requests: Some(Rate::new(100, 3600)),
        creations: Some(Rate::new(20, 1800)),
        expiry_days: Some(30),
        verify: false,
    };
    let premium = Limits { requests: Some(Rate::new(200, 3600)), ..Limits::default() };
    let anonymous =
        Limits { creations: Some(Rate::new(10, 3600)), expiry_days: Some(30), ..Limits::default() };
    [(UNLIMITED, Limits::default()), (ANONYMOUS, anonymous), (FREE, free), ("premium", premium)]
        .iter()
        .try_for_each(|(name, limits)| save(sql, name, limits))
}

fn save(sql: &Sql, name: &str, limits: &Limits) -> Result<()> {
    let upsert =
        "INSERT INTO plans (name, limits) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET limits = $2";
    Ok(sql.execute(upsert, &values![name, json!(limits).to_string().as_str()]).map(drop)?)
}

fn all(sql: &Sql) -> Result<Vec<Plan>> {
    Ok(sql.all("SELECT name, limits FROM plans ORDER BY name", &[], |row| {
        Ok(columns!(row => Plan { name, limits }))
    })?)
}

/// Refuses a plan that does not exist.
pub(crate) fn check(sql: &Sql, name: &str) -> Result<()> {
    let names = Vec::from_iter(all(sql)?.into_iter().map(|plan| plan.name));
    if names.iter().any(|known| known == name) {
        return Ok(());
    }
    Err(Error::invalid(
        "plan",
        format!("there is no plan named `{name:.64}`; this instance has: {}", names.join(", ")),
    ))
}

impl Engine {
    pub async fn plans(self: &Arc<Self>, caller: &Caller) -> Result<Page<Plan>> {
        caller.require(Permission::Administer)?;
        self.read(|_, sql| Ok(Page { items: all(sql)?, next_cursor: None })).await
    }

    /// Makes a plan, or changes its limits. A worker then lifts the expiries that it no longer imposes.
    pub async fn set_plan(
        self: &Arc<Self>,
        caller: &Caller,
        name: String,
        patch: LimitsPatch,
    ) -> Result<Plan> {
        caller.require(Permission::Administer)?;
        text::check_name("name", &name)?;
        self.change(caller, ("set plan", name, patch), |engine, sql, caller, (_, name, patch)| {
            let plans = all(sql)?;
            let old = plans.iter().find(|plan| plan.name == name);
            let limits = old.map_or(Limits::default(), |old| old.limits).patched(patch);
            limits.check()?;
            let new = Plan { name, limits };
            if old.is_none() && plans.len() >= MAX_PLANS {
                return Err(Error::new(Code::Conflict, format!("an instance has at most {MAX_PLANS} plans")));
            }
            save(sql, &new.name, &limits)?;
            if old.is_some_and(|old| old.limits.expiry_days != limits.expiry_days) {
                sql.execute(
                    "UPDATE workspaces SET plan_changes = plan_changes + 1
                     WHERE sponsor_id IS NULL OR sponsor_id IN (SELECT id FROM users WHERE plan = $1)",
                    &values![new.name.as_str()],
                )?;
            }
            engine.log(sql, Change::new(Kind::PlanSet, caller.actor()).values(old, &new))?;
            Ok(new)
        })
        .await
    }

    pub async fn delete_plan(self: &Arc<Self>, caller: &Caller, name: String) -> Result<()> {
        caller.require(Permission::Administer)?;
        self.change(caller, ("delete plan", name), |engine, sql, caller, (_, name)| {
            let plan = all(sql)?.into_iter().find(|plan| plan.name == name);
            let plan = plan.ok_or_else(|| Error::new(Code::NotFound, "there is no such plan"))?;
            let (name, held) = (values![name.as_str()], "SELECT id FROM users WHERE plan = $1 UNION ALL SELECT id FROM invitations WHERE plan = $1 LIMIT 1");
            if [UNLIMITED, FREE, ANONYMOUS].contains(&plan.name.as_str()) || sql.value::<i64>(held, &name)?.is_some() {
                return Err(Error::new(Code::Conflict, "users have this plan or would be given it, so it cannot be deleted"));
            }
            sql.execute("DELETE FROM plans WHERE name = $1", &name)?;
            engine.log(sql, Change::new(Kind::PlanDeleted, caller.actor()).values(&plan, ()))
        })
        .await
    }
}
