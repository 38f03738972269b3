//! What a workspace may hold. It has the plan of its sponsor, and shares the quotas with their other workspaces.

use std::collections::hash_map::Entry;

use brevi_sql::{Sql, columns, values};
use foldhash::HashMap;

use super::{ANONYMOUS, Plan, UNLIMITED};
use crate::clock::DAY;
use crate::ids::{UserId, WorkspaceId};
use crate::workspaces::no_such_workspace;
use crate::{Code, Error, Result, Time};

#[derive(Clone)]
pub(crate) struct Terms {
    pub plan: Plan,
    /// `None` for the workspace `default`, and that of anonymous links.
    pub sponsor: Option<UserId>,
    pub fetches_titles: bool,
    workspace: WorkspaceId,
}

impl Terms {
    pub(crate) fn of(sql: &Sql, workspace: WorkspaceId) -> Result<Self> {
        let terms = sql.optional(
            "SELECT p.name, p.limits, w.sponsor_id, w.fetch_titles FROM workspaces w LEFT JOIN users u ON u.id = w.sponsor_id
             JOIN plans p ON p.name = coalesce(u.plan, $2) WHERE w.id = $1",
            &values![workspace, if workspace == WorkspaceId::ANONYMOUS { ANONYMOUS } else { UNLIMITED }],
            |row| Ok(Self { plan: columns!(row => Plan { name, limits }), sponsor: row.get(2)?, fetches_titles: row.get(3)?, workspace }),
        )?;
        terms.ok_or_else(no_such_workspace)
    }

    /// The workspaces that share the quotas, each with its number of links.
    pub(crate) fn sharers(&self, sql: &Sql) -> Result<Vec<(WorkspaceId, i64)>> {
        let statement = "SELECT id, links FROM workspaces WHERE id = $1 OR sponsor_id = $2";
        Ok(sql.all(statement, &values![self.workspace, self.sponsor], |row| Ok((row.get(0)?, row.get(1)?)))?)
    }

    fn holder(&self) -> Holder {
        self.sponsor.ok_or(self.workspace)
    }

    pub(crate) fn links(&self, sql: &Sql) -> Result<i64> {
        Ok(self.sharers(sql)?.iter().map(|(_, links)| links).sum())
    }

    /// The latest that a link which was made at `created_at` may expire.
    pub(crate) fn latest_expiry(&self, created_at: Time) -> Option<Time> {
        self.plan.limits.expiry_days.map(|days| created_at.plus(DAY * days))
    }

    pub(crate) fn refusal(&self, what: std::fmt::Arguments<'_>) -> Error {
        Error::new(
            Code::QuotaExceeded,
            format!("the plan `{}` allows {what}, or ask an admin for a larger plan", self.plan.name),
        )
    }
}

/// Whose quotas a workspace draws on: its sponsor's, or else its own.
type Holder = Result<UserId, WorkspaceId>;

/// Keeps count of links through one write. Writers take turns, so nothing can slip past a quota.
#[derive(Default)]
pub(crate) struct Quotas {
    /// With the links that each workspace has gained in this write.
    workspaces: HashMap<WorkspaceId, (Terms, i64)>,
    /// The links of each holder whose plan limits them.
    held: HashMap<Holder, i64>,
}

impl Quotas {
    pub(crate) fn load(sql: &Sql, workspaces: impl IntoIterator<Item = WorkspaceId>) -> Result<Self> {
        let mut quotas = Self::default();
        for workspace in workspaces {
            if let Entry::Vacant(entry) = quotas.workspaces.entry(workspace) {
                let terms = Terms::of(sql, workspace)?;
                if terms.plan.limits.links.is_some() {
                    quotas.held.insert(terms.holder(), terms.links(sql)?);
                }
                entry.insert((terms, 0));
            }
        }
        Ok(quotas)
    }

    /// The terms of one of the workspaces that were loaded.
    pub(crate) fn terms(&self, workspace: WorkspaceId) -> &Terms {
        &self.workspaces[&workspace].0
    }

    pub(crate) fn check_room(&self, workspace: WorkspaceId) -> Result<()> {
        let terms = self.terms(workspace);
        match terms.plan.limits.links {
            Some(most) if self.held[&terms.holder()] >= most.into() => {
                Err(terms.refusal(format_args!("{most} links; delete some")))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn add(&mut self, workspace: WorkspaceId, links: i64) {
        if let Some((terms, gained)) = self.workspaces.get_mut(&workspace) {
            *gained += links;
            self.held.entry(terms.holder()).and_modify(|held| *held += links);
        }
    }

    pub(crate) fn save(self, sql: &Sql) -> Result<()> {
        let changed = self.workspaces.into_iter().filter(|(_, (_, gained))| *gained != 0);
        let rows = Vec::from_iter(changed.map(|(workspace, (_, gained))| values![workspace, gained]));
        Ok(sql.execute_each("UPDATE workspaces SET links = links + $2 WHERE id = $1", &rows)?)
    }
}
