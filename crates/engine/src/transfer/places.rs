//! The domains that an import's rows name: which each comes to, and where its root leads.

use std::sync::Arc;

use foldhash::HashMap;
use tokio::runtime::Handle;

use super::LinkImportOptions;
use crate::domains::Place;
use crate::ids::DomainId;
use crate::links::Fate;
use crate::{Caller, DomainPatch, Engine, Error, NewDomain, Permission, Result};

const MAX_DOMAINS: usize = 10_000;

pub(super) struct Places<'a> {
    engine: &'a Arc<Engine>,
    caller: &'a Caller,
    options: &'a LinkImportOptions,
    /// Inside, `None` is the main domain.
    into: Option<Option<String>>,
    known: HashMap<String, Result<Place>>,
    /// Where the roots lead that this import has set.
    roots: HashMap<Option<String>, String>,
    pub roots_added: u64,
}

impl<'a> Places<'a> {
    pub(super) fn new(
        engine: &'a Arc<Engine>,
        caller: &'a Caller,
        options: &'a LinkImportOptions,
    ) -> Result<Self> {
        let into = options.into.as_deref().map(|domain| engine.added_host(Some(domain))).transpose()?;
        Ok(Self {
            engine,
            caller,
            options,
            into,
            known: HashMap::default(),
            roots: HashMap::default(),
            roots_added: 0,
        })
    }

    /// `None` for the main domain.
    pub(super) fn host(&self, domain: Option<&str>) -> Result<Option<String>> {
        self.into.clone().map_or_else(|| self.engine.added_host(domain), Ok)
    }

    /// For a link to `url`. A domain that the workspace gains is put in `added`.
    pub(super) fn place(
        &mut self,
        host: Option<String>,
        url: &str,
        added: &mut Vec<String>,
    ) -> Result<Place> {
        let Some(host) = host else { return Ok(Place::MAIN) };
        if !self.known.contains_key(&host) {
            if url.split('/').nth(2) == Some(&host) {
                let message = "its short link would be on its destination's own host; if the column means something else, leave it out with --column";
                return Err(Error::invalid("domain", message));
            }
            if self.known.len() >= MAX_DOMAINS {
                return Err(Error::invalid("domain", format!("a file has at most {MAX_DOMAINS} domains")));
            }
            let place = Handle::current().block_on(self.find_or_add(&host, added));
            self.known.insert(host.clone(), place);
        }
        self.known[&host].clone()
    }

    async fn find_or_add(&self, host: &str, added: &mut Vec<String>) -> Result<Place> {
        let find = || {
            let (workspace, host) = (self.caller.workspace, host.to_owned());
            self.engine.read(move |engine, sql| {
                Ok((engine.place(sql, workspace, Some(&host))?, engine.is_host_taken(sql, &host)?))
            })
        };
        match find().await? {
            (Some(place), _) => return Ok(place),
            (None, false) if self.caller.permissions.has(Permission::Administer) => added.push(host.into()),
            _ => {
                let message = format!(
                    "{host} is not a verified domain of this workspace; add it, or import --into another"
                );
                return Err(Error::invalid("domain", message));
            }
        }
        if self.options.file.dry_run {
            return Ok(Place { id: DomainId(-(added.len() as i64)), host: Some(host.into()) });
        }
        let request = NewDomain { host: host.into(), root_url: None, not_found_url: None };
        self.engine.add_domain(self.caller, request).await.inspect_err(|_| drop(added.pop()))?;
        find().await?.0.ok_or_else(Error::unusable_domain)
    }

    pub(super) fn set_root(
        &mut self,
        domain: Option<&str>,
        url: &str,
        added: &mut Vec<String>,
    ) -> Result<Fate> {
        let (Place { id, host }, runtime) = (self.place(self.host(domain)?, url, added)?, Handle::current());
        let held = runtime.block_on(self.engine.read(move |engine, sql| engine.root_url(sql, id)))?;
        let fate = match (self.roots.get(&host), held) {
            (Some(earlier), _) if earlier != url => {
                return Err(Error::invalid("slug", "an earlier row has this domain's root"));
            }
            (Some(_), _) => return Ok(Fate::Unchanged),
            (None, Some(held)) if held == url => return Ok(Fate::Unchanged),
            (None, Some(_)) if !self.options.update => {
                return Ok(Fate::Differs(vec!["the domain's root_url"]));
            }
            (None, Some(_)) => Fate::Updated,
            (None, None) => Fate::Added,
        };
        self.caller.require(if id == DomainId::MAIN {
            Permission::Administer
        } else {
            Permission::ManageWorkspace
        })?;
        if !self.options.file.dry_run {
            let patch = DomainPatch { root_url: Some(Some(url.into())), not_found_url: None };
            runtime.block_on(self.engine.update_domain(self.caller, &id.to_string(), patch))?;
        }
        self.roots_added += u64::from(matches!(fate, Fate::Added));
        self.roots.insert(host, url.into());
        Ok(fate)
    }
}
