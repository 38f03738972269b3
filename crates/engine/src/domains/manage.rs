//! Claims, verifies, edits and removes domains.

use std::sync::Arc;

use brevi_sql::{Sql, values};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::{DOMAINS, Domain, Status, no_such_domain, parse_host};
use crate::access::Actor;
use crate::changes::{Change, Kind};
use crate::destinations::Destination;
use crate::ids::{self, DomainId, WorkspaceId};
use crate::limits::{Class, Rate};
use crate::links::present;
use crate::listing::Listing;
use crate::plans::Terms;
use crate::{Caller, Code, Engine, Error, Page, Paging, Permission, Result};

const MAX_DOMAINS: u32 = 10_000;
const LOOKUPS: Rate = Rate::new(60, 600);

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewDomain {
    #[schema(example = "go.example.com")]
    pub(crate) host: String,
    pub(crate) root_url: Option<String>,
    pub(crate) not_found_url: Option<String>,
}

/// An absent field stays and `null` clears.
#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
pub struct DomainPatch {
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub root_url: Option<Option<String>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub not_found_url: Option<Option<String>>,
}

impl Engine {
    /// The workspace's own, and last the main one.
    pub async fn domains(self: &Arc<Self>, caller: &Caller, paging: Paging) -> Result<Page<Domain>> {
        caller.require(Permission::ReadLinks)?;
        let workspace = caller.workspace;
        self.read(move |engine, sql| {
            Listing::new(DOMAINS)
                .with("(workspace_id = ? OR id = 1)", workspace)
                .page(sql, &paging, |row| engine.read_domain(row))
        })
        .await
    }

    /// An admin's domain is active at once. Anyone else's is a claim, which blocks nobody, until it is verified.
    pub async fn add_domain(self: &Arc<Self>, caller: &Caller, request: NewDomain) -> Result<Domain> {
        caller.require(Permission::ManageWorkspace)?;
        self.screen_domain([request.root_url.as_deref(), request.not_found_url.as_deref()]).await?;
        let add = |engine: &Self, sql: &Sql, caller: &Caller, NewDomain { host, root_url, not_found_url }| {
            let (host, now) = (parse_host("host", &host)?, engine.clock().now());
            let held = "SELECT id FROM domains WHERE host = $1 AND workspace_id = $2 AND status <> 'removed'";
            if engine.is_own_host(&host)
                || sql.value::<i64>(held, &values![host.as_str(), caller.workspace])?.is_some()
            {
                return Err(
                    Error::new(Code::Conflict, "this workspace has this domain already").in_field("host")
                );
            }
            let terms = Terms::of(sql, caller.workspace)?;
            let most = terms.plan.limits.domains.unwrap_or(MAX_DOMAINS);
            if super::count(sql, terms.sharers(sql)?.into_iter().map(|(workspace, _)| workspace))?
                >= most.into()
            {
                return Err(terms.refusal(format_args!(
                    "{most} added domain{}; remove one",
                    if most == 1 { "" } else { "s" }
                )));
            }
            let id = DomainId(ids::next(sql, "domains", now)?);
            sql.insert(
                "domains (id, host, workspace_id, status, created_at)",
                &[values![id, host.as_str(), caller.workspace, Status::Pending, now]],
            )?;
            let claim = engine.own_domain(sql, caller, Some(id))?;
            let claim = engine.patched_domain(
                sql,
                caller,
                claim,
                DomainPatch { root_url: Some(root_url), not_found_url: Some(not_found_url) },
            )?;
            let claim = engine.save_domain(sql, Kind::DomainAdded, caller.actor(), None, claim)?;
            if caller.permissions.has(Permission::Administer) {
                engine.activate(sql, caller.actor(), claim)
            } else {
                Ok(claim)
            }
        };
        self.announce(self.change(caller, request, add).await?).await
    }

    pub async fn verify_domain(self: &Arc<Self>, caller: &Caller, id: &str) -> Result<Domain> {
        caller.require(Permission::ManageWorkspace)?;
        let (id, asker) = (DomainId::parse(id), caller.clone());
        let domain = self.read(move |engine, sql| engine.own_domain(sql, &asker, id)).await?;
        let Some(record) = &domain.txt_record else { return Ok(domain) };
        if !caller.permissions.has(Permission::Administer) {
            self.take(Class::Lookups, caller.user, LOOKUPS).await?;
            self.check_proof(record).await?;
        }
        let verify =
            |engine: &Self, sql: &Sql, caller: &Caller, (_, id)| match engine.own_domain(sql, caller, id)? {
                claim if claim.status == Status::Pending => engine.activate(sql, caller.actor(), claim),
                domain => Ok(domain),
            };
        self.announce(self.change(caller, ("verify", id), verify).await?).await
    }

    /// The main domain is an admin's to edit.
    pub async fn update_domain(
        self: &Arc<Self>,
        caller: &Caller,
        id: &str,
        patch: DomainPatch,
    ) -> Result<Domain> {
        let id = DomainId::parse(id);
        caller.require(if id == Some(DomainId::MAIN) {
            Permission::Administer
        } else {
            Permission::ManageWorkspace
        })?;
        self.screen_domain([&patch.root_url, &patch.not_found_url].map(|url| url.as_ref()?.as_deref()))
            .await?;
        let update = |engine: &Self, sql: &Sql, caller: &Caller, (id, patch)| {
            let old = engine.own_domain(sql, caller, id)?;
            engine.save_domain(
                sql,
                Kind::DomainUpdated,
                caller.actor(),
                Some(&old),
                engine.patched_domain(sql, caller, old.clone(), patch)?,
            )
        };
        self.announce(self.change(caller, (id, patch), update).await?).await
    }

    pub async fn remove_domain(self: &Arc<Self>, caller: &Caller, id: &str) -> Result<()> {
        caller.require(Permission::ManageWorkspace)?;
        let remove =
            |engine: &Self, sql: &Sql, caller: &Caller, (_, id)| match engine.own_domain(sql, caller, id)? {
                main if main.id == DomainId::MAIN => {
                    Err(Error::new(Code::Conflict, "the main domain cannot be removed"))
                }
                domain => engine.retire(sql, caller.actor(), domain),
            };
        self.announce(self.change(caller, ("remove domain", DomainId::parse(id)), remove).await?)
            .await
            .map(drop)
    }

    pub(crate) fn remove_domains_of(
        &self,
        sql: &Sql,
        actor: Actor<'_>,
        workspace: WorkspaceId,
    ) -> Result<()> {
        let domains = sql.all(&format!("{DOMAINS} WHERE workspace_id = $1"), &values![workspace], |row| {
            self.read_domain(row)
        })?;
        domains.into_iter().try_for_each(|domain| self.retire(sql, actor, domain).map(drop))
    }

    /// A URL that cannot be read is left to the write, which refuses it.
    async fn screen_domain(self: &Arc<Self>, typed: [Option<&str>; 2]) -> Result<()> {
        let read = |(field, typed): (_, Option<&str>)| {
            Some((field, Destination::parse(typed?, self).ok()?.into_string()))
        };
        self.screen_urls(["root_url", "not_found_url"].into_iter().zip(typed).filter_map(read).collect())
            .await
    }

    /// Makes a change hold on this node before the reply.
    async fn announce(self: &Arc<Self>, domain: Domain) -> Result<Domain> {
        self.reload_domains(Some(domain.id)).await.map(|()| domain)
    }

    fn own_domain(&self, sql: &Sql, caller: &Caller, id: Option<DomainId>) -> Result<Domain> {
        let is_theirs = |domain: &Domain| {
            domain.workspace_id.is_none_or(|owner| {
                caller.reaching(owner).is_some_and(|there| there.permissions.has(Permission::ManageWorkspace))
            })
        };
        self.domain(sql, id)?.filter(is_theirs).ok_or_else(no_such_domain)
    }

    fn patched_domain(
        &self,
        sql: &Sql,
        caller: &Caller,
        mut domain: Domain,
        patch: DomainPatch,
    ) -> Result<Domain> {
        for (field, url, typed) in [
            ("root_url", &mut domain.root_url, patch.root_url),
            ("not_found_url", &mut domain.not_found_url, patch.not_found_url),
        ] {
            let Some(typed) = typed else { continue };
            *url = typed
                .map(|typed| Destination::parse_in(field, &typed, self))
                .transpose()?
                .map(Destination::into_string);
            url.iter().try_for_each(|url| self.lists(sql)?.admit_url(caller, field, url))?;
            let comes_back = |url: url::Url| match domain.id {
                DomainId::MAIN => field == "root_url" && self.base_url().is_root(&url),
                _ => url.host_str().is_some_and(|host| host.trim_end_matches('.') == domain.host),
            };
            if url.as_deref().and_then(|url| url::Url::parse(url).ok()).is_some_and(comes_back) {
                return Err(Error::new(
                    Code::InvalidUrl,
                    "the URL is on this domain itself, so visitors would go round in circles",
                )
                .in_field(field));
            }
        }
        Ok(domain)
    }

    /// A host has one row once it has been verified, so its slugs stay taken whoever has it later.
    fn activate(&self, sql: &Sql, actor: Actor<'_>, claim: Domain) -> Result<Domain> {
        let earlier = sql.value(
            "SELECT id FROM domains WHERE host = $1 AND status <> 'pending'",
            &values![claim.host.as_str()],
        )?;
        let id = match self.domain(sql, earlier)? {
            Some(held) if held.status == Status::Active => {
                return Err(Error::new(
                    Code::Conflict,
                    "another workspace has this domain; it or an admin has to remove it first",
                )
                .in_field("host"));
            }
            Some(removed) => {
                sql.execute("DELETE FROM domains WHERE id = $1", &values![claim.id]).map(|_| removed.id)?
            }
            None => claim.id,
        };
        self.save_domain(
            sql,
            Kind::DomainVerified,
            actor,
            Some(&claim),
            Domain { id, status: Status::Active, txt_record: None, ..claim.clone() },
        )
    }

    fn retire(&self, sql: &Sql, actor: Actor<'_>, old: Domain) -> Result<Domain> {
        sql.execute("DELETE FROM domains WHERE id = $1 AND status = 'pending'", &values![old.id])?;
        let tombstone =
            Domain { status: Status::Removed, root_url: None, not_found_url: None, ..old.clone() };
        self.save_domain(sql, Kind::DomainRemoved, actor, Some(&old), tombstone)
    }

    fn save_domain(
        &self,
        sql: &Sql,
        kind: Kind,
        actor: Actor<'_>,
        old: Option<&Domain>,
        new: Domain,
    ) -> Result<Domain> {
        let [root, not_found] =
            [&new.root_url, &new.not_found_url].map(|url| url.as_deref().map(|url| self.codec.encode(url)));
        sql.execute(
            "UPDATE domains SET workspace_id = $2, status = $3, root_url = $4, not_found_url = $5 WHERE id = $1",
            &values![new.id, new.workspace_id, new.status, root.as_deref(), not_found.as_deref()],
        )?;
        let shown = |domain: &Domain| json!({"host": domain.host, "status": domain.status, "root_url": domain.root_url, "not_found_url": domain.not_found_url});
        let change = Change::new(kind, actor).within(new.workspace_id).values(old.map(shown), shown(&new));
        self.log(sql, Change { domain: Some(new.id), ..change }).map(|()| new)
    }
}
