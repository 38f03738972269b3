//! Domains. Each added one belongs to a workspace and has slugs of its own. All share the main one.

mod directory;
mod manage;
mod proof;

use brevi_sql::{Row, Sql, columns, values};
use serde::{Deserialize, Serialize};
use url::Host;
use utoipa::ToSchema;

pub(crate) use self::directory::{Directory, Site};
pub use self::manage::{DomainPatch, NewDomain};
use crate::clock::Moment;
use crate::idempotency::Replayable;
use crate::ids::{DomainId, WorkspaceId};
use crate::named::named;
use crate::{Code, Engine, Error, Result};

named! {
    /// A `pending` domain is only claimed. A `removed` one answers 410 until it is added again.
    #[schema(as = DomainStatus)]
    pub enum Status {
        Pending = "pending",
        Active = "active",
        Removed = "removed",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Domain {
    id: DomainId,
    /// In ASCII. For the main domain, that of the base URL.
    host: String,
    /// Null for the main domain, which every workspace shares.
    workspace_id: Option<WorkspaceId>,
    status: Status,
    /// Where a visit to `/` goes.
    root_url: Option<String>,
    /// Where a visit to an unknown slug goes.
    not_found_url: Option<String>,
    created_at: Moment,
    /// While it is pending, the DNS record that proves that it is yours.
    txt_record: Option<TxtRecord>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
struct TxtRecord {
    name: String,
    value: String,
}

impl Replayable for Domain {}

/// A domain as a link's slug holds it. The main one has no host, since that follows the base URL.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Place {
    pub id: DomainId,
    pub host: Option<String>,
}

impl Place {
    pub(crate) const MAIN: Self = Self { id: DomainId::MAIN, host: None };
}

const DOMAINS: &str =
    "SELECT id, coalesce(host, ''), workspace_id, status, root_url, not_found_url, created_at FROM domains";

fn no_such_domain() -> Error {
    Error::new(Code::NotFound, "there is no such domain in this workspace")
}

/// A host name as it is stored: in lower case and Punycode. It may be typed as a URL.
fn parse_host(field: &str, typed: &str) -> Result<String> {
    let text = typed.trim();
    let name =
        text.split_once("://").map_or(text, |(_, rest)| rest).trim_end_matches('/').trim_end_matches('.');
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    match (name.len() <= 1000).then(|| Host::parse(name)) {
        Some(Ok(Host::Domain(host)))
            if host.len() <= 240 && host.contains('.') && host.split('.').all(is_label) =>
        {
            Ok(host)
        }
        _ => Err(Error::invalid(
            field,
            format!("{field} must be a host name, such as go.example.com, with no port or path"),
        )),
    }
}

impl Engine {
    /// The host of an added domain that a caller names, or `None` for the main one.
    pub(crate) fn added_host(&self, typed: Option<&str>) -> Result<Option<String>> {
        typed
            .filter(|typed| !typed.is_empty() && !self.base_url().has_domain(typed))
            .map(|typed| parse_host("domain", typed))
            .transpose()
    }

    /// The domain with this [host](Self::added_host), if `workspace` may make slugs on it.
    pub(crate) fn place(
        &self,
        sql: &Sql,
        workspace: WorkspaceId,
        host: Option<&str>,
    ) -> Result<Option<Place>> {
        let Some(host) = host else { return Ok(Some(Place::MAIN)) };
        let id = sql.value(
            "SELECT id FROM domains WHERE host = $1 AND workspace_id = $2 AND status = 'active'",
            &values![host, workspace],
        )?;
        Ok(id.map(|id| Place { id, host: Some(host.into()) }))
    }

    /// Whether it is one of the instance's own hosts, or some workspace's.
    pub(crate) fn is_host_taken(&self, sql: &Sql, host: &str) -> Result<bool> {
        let held =
            sql.value::<i64>("SELECT id FROM domains WHERE host = $1 AND status = 'active'", &values![host])?;
        Ok(held.is_some() || self.is_own_host(host))
    }

    pub(crate) fn root_url(&self, sql: &Sql, id: DomainId) -> Result<Option<String>> {
        Ok(self.domain(sql, Some(id))?.and_then(|domain| domain.root_url))
    }

    /// Where these domains send visitors.
    pub(crate) fn domain_urls(&self, sql: &Sql, ids: &[DomainId]) -> Result<Vec<String>> {
        let ids = Vec::from_iter(ids.iter().map(|&id| id.into()));
        let domains =
            sql.any(&format!("{DOMAINS} WHERE id = ANY($1)"), &[], &ids, |row| self.read_domain(row))?;
        Ok(domains.into_iter().flat_map(|domain| [domain.root_url, domain.not_found_url]).flatten().collect())
    }

    fn read_domain(&self, row: Row<'_>) -> Result<Domain, brevi_sql::Error> {
        let mut domain = columns!(row => Domain { id, host, workspace_id, status, root_url, not_found_url, created_at; txt_record: None });
        for url in [&mut domain.root_url, &mut domain.not_found_url].into_iter().flatten() {
            *url = self.codec.decode(url)?.into_owned();
        }
        if domain.id == DomainId::MAIN {
            domain.host = self.base_url().domain().into();
        }
        domain.txt_record = (domain.status == Status::Pending).then(|| self.proof(&domain));
        Ok(domain)
    }

    fn domain(&self, sql: &Sql, id: Option<DomainId>) -> Result<Option<Domain>> {
        Ok(sql.optional(&format!("{DOMAINS} WHERE id = $1"), &values![id], |row| self.read_domain(row))?)
    }
}

impl Error {
    pub(crate) fn unusable_domain() -> Self {
        Self::invalid("domain", "this workspace has no such domain, or has yet to verify it")
    }
}

/// The domains that these workspaces have or claim.
pub(crate) fn count(sql: &Sql, workspaces: impl IntoIterator<Item = WorkspaceId>) -> Result<i64> {
    let count = |workspace| {
        sql.value(
            "SELECT count(*) FROM domains WHERE workspace_id = $1 AND status <> 'removed'",
            &values![workspace],
        )
    };
    workspaces.into_iter().try_fold(0, |sum, workspace| Ok(sum + count(workspace)?.unwrap_or(0)))
}
