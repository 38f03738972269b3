//! The expiries that plans impose, and lifting them when a plan grows.

use std::sync::Arc;

use brevi_sql::{Sql, values};
use jiff::Timestamp;

use super::fields::Fields;
use crate::access::Actor;
use crate::changes::Kind;
use crate::ids::{LinkId, UserId, WorkspaceId};
use crate::plans::Terms;
use crate::{Engine, Result, Time};

const LINKS_A_WRITE: i64 = 100;

impl Fields {
    /// A fallback after a chosen expiry would be a way to outlive the plan's, so it is refused as well.
    pub(super) fn hold_to_plan(
        &mut self,
        terms: &Terms,
        created_at: Time,
        before: Option<&Self>,
    ) -> Result<()> {
        self.limit_expiry(terms, created_at, before)?;
        let outlives = |fields: &Self| {
            fields.options.fallback_url.is_some()
                && fields.lifespan.expires_at.is_some()
                && !fields.is_expiry_imposed
        };
        match terms.plan.limits.expiry_days {
            Some(days) if outlives(self) && !before.is_some_and(outlives) => Err(terms
                .refusal(format_args!(
                    "a link {days} days, and so no fallback_url after an expiry; leave one of them out"
                ))
                .in_field("fallback_url")),
            _ => Ok(()),
        }
    }

    /// Holds a new or changed expiry to the plan. `before` is the link's last: it can always be brought nearer.
    fn limit_expiry(&mut self, terms: &Terms, created_at: Time, before: Option<&Self>) -> Result<()> {
        let (asked, held) = (self.lifespan.expires_at, before.map(|before| before.lifespan.expires_at));
        if held == Some(asked) {
            self.is_expiry_imposed = before.is_some_and(|before| before.is_expiry_imposed);
            return Ok(());
        }
        self.is_expiry_imposed = false;
        let (Some(latest), Some(days)) = (terms.latest_expiry(created_at), terms.plan.limits.expiry_days)
        else {
            return Ok(());
        };
        let refusal = |field| {
            terms
                .refusal(format_args!(
                    "a link {days} days, until {:.0}; give an earlier time",
                    Timestamp::from(latest)
                ))
                .in_field(field)
        };
        match asked {
            None if self.lifespan.starts_at >= Some(latest) => return Err(refusal("starts_at")),
            None => {
                (self.lifespan.expires_at, self.is_expiry_imposed) = (held.flatten().max(Some(latest)), true)
            }
            Some(end) if end <= latest || held.is_some_and(|held| held.is_none_or(|held| end < held)) => {}
            Some(_) => return Err(refusal("expires_at")),
        }
        Ok(())
    }
}

impl Engine {
    /// Gives the workspaces whose plan has changed, or those of one sponsor, all the time that it now allows.
    pub(crate) async fn lift_expiries(self: &Arc<Self>, sponsor: Option<UserId>) -> Result<()> {
        let changed = move |_: &Self, sql: &Sql| {
            let whose = if sponsor.is_some() { "AND sponsor_id = $1" } else { "" };
            let statement =
                format!("SELECT id, plan_changes FROM workspaces WHERE plan_changes > 0 {whose} LIMIT 1000");
            Ok(sql.all(&statement, &Vec::from_iter(sponsor.map(Into::into)), |row| {
                Ok((row.get::<WorkspaceId>(0)?, row.get::<i64>(1)?))
            })?)
        };
        while let workspaces = self.read(changed).await?
            && !workspaces.is_empty()
        {
            for (workspace, changes) in workspaces {
                let mut after = Some(LinkId(0));
                while let Some(from) = after {
                    let slugs;
                    (after, slugs) = self
                        .write(move |engine, sql| engine.lift_some(sql, workspace, changes, from))
                        .await?;
                    self.forget_slugs(slugs).await;
                }
            }
        }
        Ok(())
    }

    /// Returns the link to go on after, if there are more, and the slugs that have changed.
    fn lift_some(
        &self,
        sql: &Sql,
        workspace: WorkspaceId,
        changes: i64,
        after: LinkId,
    ) -> Result<(Option<LinkId>, super::Slugs)> {
        let ids = sql.all(
            "SELECT id FROM links WHERE workspace_id = $1 AND id > $2 AND expires_at IS NOT NULL AND expiry_imposed = 1 ORDER BY id LIMIT $3",
            &values![workspace, after, LINKS_A_WRITE],
            |row| row.get(0),
        )?;
        let (terms, mut slugs) = (Terms::of(sql, workspace)?, Vec::new());
        for record in self.records(sql, &ids)? {
            let latest = terms.latest_expiry(record.created_at);
            if latest.is_none() || latest > record.fields.lifespan.expires_at {
                let mut lifted = record.clone();
                (lifted.fields.lifespan.expires_at, lifted.fields.is_expiry_imposed) =
                    (latest, latest.is_some());
                slugs.extend(
                    self.save_edit(sql, Kind::LinkUpdated, Actor::default(), &record, lifted)?.names.slugs(),
                );
            }
        }
        if ids.len() < LINKS_A_WRITE as usize {
            // If the plan has changed again meanwhile, the workspace stays marked.
            sql.execute(
                "UPDATE workspaces SET plan_changes = 0 WHERE id = $1 AND plan_changes = $2",
                &values![workspace, changes],
            )?;
            return Ok((None, slugs));
        }
        Ok((ids.last().copied(), slugs))
    }
}
