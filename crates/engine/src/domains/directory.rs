//! Every domain that has been added, in memory, so that no visit waits to learn which it is on.

use std::borrow::Cow;
use std::sync::Arc;

use brevi_sql::{Sql, values};
use foldhash::HashMap;
use parking_lot::{RwLock, RwLockReadGuard};

use super::{DOMAINS, Status};
use crate::ids::{DomainId, WorkspaceId};
use crate::{Engine, Result};

pub(crate) struct Site {
    pub id: DomainId,
    /// `None` for the main domain.
    pub workspace: Option<WorkspaceId>,
    pub is_removed: bool,
    pub root_url: Option<String>,
    pub not_found_url: Option<String>,
}

pub(crate) struct Sites {
    main: Arc<Site>,
    added: HashMap<Box<[u8]>, Arc<Site>>,
}

pub(crate) struct Directory(RwLock<Sites>);

impl Default for Directory {
    fn default() -> Self {
        let main = Site {
            id: DomainId::MAIN,
            workspace: None,
            is_removed: false,
            root_url: None,
            not_found_url: None,
        };
        Self(RwLock::new(Sites { main: Arc::new(main), added: HashMap::default() }))
    }
}

impl Directory {
    #[inline]
    pub(crate) fn read(&self) -> RwLockReadGuard<'_, Sites> {
        self.0.read()
    }
}

impl Sites {
    /// `host` is as a request gives it. One that is not an added domain is the main one.
    #[inline]
    pub(crate) fn at(&self, host: &[u8]) -> &Arc<Site> {
        if self.added.is_empty() {
            return &self.main;
        }
        let name = &host[..memchr::memchr(b':', host).unwrap_or(host.len())];
        let name = name.strip_suffix(b".").unwrap_or(name);
        let name = if name.iter().any(u8::is_ascii_uppercase) {
            Cow::Owned(name.to_ascii_lowercase())
        } else {
            Cow::Borrowed(name)
        };
        self.added.get(&*name).unwrap_or(&self.main)
    }
}

impl Site {
    /// A slug never passes to another workspace, though its domain may.
    #[inline]
    pub(crate) fn serves(&self, workspace: WorkspaceId) -> bool {
        !self.is_removed && self.workspace.is_none_or(|owner| owner == workspace)
    }
}

impl Engine {
    /// Whether requests for `host` are all visits.
    pub fn is_added_domain(&self, host: &[u8]) -> bool {
        self.directory.read().at(host).id != DomainId::MAIN
    }

    /// Reads one domain again, or all. It runs on the log's one thread, so an older read never lands last.
    pub(crate) async fn reload_domains(self: &Arc<Self>, only: Option<DomainId>) -> Result<()> {
        let engine = self.clone();
        self.store.log_reader.read(move |sql| engine.load_sites(sql, only)).await
    }

    fn load_sites(&self, sql: &Sql, only: Option<DomainId>) -> Result<()> {
        let (first, last) = only.map_or((0, i64::MAX), |id| (id.0, id.0));
        let statement = format!("{DOMAINS} WHERE id BETWEEN $1 AND $2 AND status <> 'pending'");
        let domains = sql.all(&statement, &values![first, last], |row| self.read_domain(row))?;
        let mut sites = self.directory.0.write();
        if only.is_none() {
            sites.added.clear();
        }
        for domain in domains {
            let (is_removed, workspace) = (domain.status == Status::Removed, domain.workspace_id);
            let site = Arc::new(Site {
                id: domain.id,
                workspace,
                is_removed,
                root_url: domain.root_url,
                not_found_url: domain.not_found_url,
            });
            if domain.id == DomainId::MAIN {
                sites.main = site;
            } else if !self.is_own_host(&domain.host) {
                sites.added.insert(domain.host.into_bytes().into(), site);
            }
        }
        Ok(())
    }

    /// Whether the settings give this host to the main domain or the dashboard.
    pub(super) fn is_own_host(&self, host: &str) -> bool {
        [self.base_url(), self.admin_url()].iter().any(|url| url.host() == host)
    }
}
