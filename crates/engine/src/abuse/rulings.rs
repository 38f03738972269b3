//! An admin's decision on one link, which also closes its reports.

use std::sync::Arc;

use brevi_sql::{Sql, values};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::entries::{Action, NewEntries, Subject};
use super::{Level, Lists};
use crate::changes::{Change, Kind};
use crate::ids::LinkId;
use crate::links::Slugs;
use crate::named::named;
use crate::{Caller, Code, Engine, Error, Link, Permission, Result};

named! {
    /// `block` and `warn` hold whatever the owner then edits. `clear` lifts them, and puts each destination that is
    /// still flagged on the list as allowed. `dismiss` only closes the reports.
    pub enum Ruling {
        Block = "block",
        Warn = "warn",
        Clear = "clear",
        Dismiss = "dismiss",
    }
}

#[derive(Deserialize, Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    ruling: Ruling,
}

impl Engine {
    pub async fn rule_on_link(
        self: &Arc<Self>,
        caller: &Caller,
        id: &str,
        decision: Decision,
    ) -> Result<Link> {
        let (caller, link) = self.find_link(caller, id, Permission::Administer).await?;
        let rule = |engine: &Self, sql: &Sql, caller: &Caller, (link, Decision { ruling })| {
            engine.rule(sql, caller, link, ruling)
        };
        let is_clearing = decision.ruling == Ruling::Clear;
        self.forget_slugs(self.change(&caller, (link, decision), rule).await?).await;
        if is_clearing {
            self.rescan_now().await?;
        }
        self.link(&caller, id).await
    }

    fn rule(&self, sql: &Sql, caller: &Caller, link: LinkId, ruling: Ruling) -> Result<Slugs> {
        if sql.execute("DELETE FROM reports WHERE link_id = $1", &values![link])? > 0 {
            self.log(sql, Change { link: Some(link), ..Change::new(Kind::ReportsClosed, caller.actor()) })?;
        }
        let level = match ruling {
            Ruling::Dismiss => return Ok(Vec::new()),
            Ruling::Block => Some(Level::Blocked),
            Ruling::Warn => Some(Level::Warned),
            Ruling::Clear => self.allow_destinations(sql, caller, link, &*self.lists(sql)?).map(|()| None)?,
        };
        self.reflag(sql, caller.actor(), &[link], Some(level))
    }

    fn allow_destinations(&self, sql: &Sql, caller: &Caller, link: LinkId, lists: &Lists) -> Result<()> {
        let Some((fields, maker)) = self.live_fields(sql, &[link])?.pop() else { return Ok(()) };
        if lists.flag_of_maker(maker).is_some() {
            return Err(Error::new(
                Code::Conflict,
                "the link's maker is on the list; remove that entry first",
            ));
        }
        let flagged = fields.destinations().filter(|(_, url)| lists.flag_of_url(url).is_some());
        let (values, note) =
            (Vec::from_iter(flagged.map(|(_, url)| url.into())), format!("Cleared on the link {link}"));
        if !values.is_empty() {
            self.store_entries(
                sql,
                caller,
                &NewEntries { subject: Subject::Url, action: Action::Allow, values, note },
                // The entry outlasts the link, whose erasure must leave no destination behind.
                |url| format!("{}/…", url.split('/').next().unwrap_or_default()),
            )?;
        }
        Ok(())
    }
}
