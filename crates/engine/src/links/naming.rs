//! Decides which slugs links get, inside the write that stores them.

use brevi_sql::Sql;
use foldhash::{HashMap, HashSet};

use super::LinkName;
use crate::ids::{DomainId, LinkId, WorkspaceId};
use crate::slugs::fold;
use crate::slugs::table::{self, Grant, Holder, SlugKey};
use crate::{Engine, Result, codes};

/// Who holds the slugs that a write wants, and the ones that look like them.
pub(super) struct Namespace<'a> {
    engine: &'a Engine,
    sql: &'a Sql,
    domain: DomainId,
    keys: HashMap<String, SlugKey>,
    exact: HashMap<String, Holder>,
    /// Custom slugs, by folded spelling. This takes in the ones granted by this write.
    alike: HashMap<String, Vec<Holder>>,
    /// The wanted slugs that a deferred link may have been given.
    set_aside: HashSet<SlugKey>,
}

impl<'a> Namespace<'a> {
    /// Looks up the `wanted` slugs in a few statements, however many they are.
    pub(super) fn load<'s>(
        engine: &'a Engine,
        sql: &'a Sql,
        domain: DomainId,
        wanted: impl Iterator<Item = &'s str>,
    ) -> Result<Self> {
        let keys: HashMap<_, _> =
            wanted.map(|slug| (slug.to_owned(), SlugKey::of(slug, &engine.codes))).collect();
        let exact = table::exact(sql, domain, keys.values())?
            .into_iter()
            .map(|holder| (holder.slug.clone(), holder))
            .collect();
        let folded: HashSet<_> = keys.keys().map(|slug| fold(slug)).collect();
        let mut alike = HashMap::<_, Vec<_>>::default();
        for holder in table::alike(sql, domain, folded.iter().map(String::as_str))? {
            alike.entry(fold(&holder.slug)).or_default().push(holder);
        }
        let set_aside = codes::set_aside(sql, &engine.codes, keys.values().filter_map(SlugKey::number))?;
        Ok(Self { engine, sql, domain, keys, exact, alike, set_aside })
    }

    /// Grants one of the wanted slugs to `link`. Only a custom slug has to be unique in any case.
    pub(super) fn grant(
        &mut self,
        slug: &str,
        is_custom: bool,
        workspace: WorkspaceId,
        link: LinkId,
    ) -> Result<Grant> {
        let grant = self.offer(slug, is_custom, workspace, link, true)?;
        if let Some(folded) = &grant.folded {
            let holder =
                Holder { slug: slug.to_owned(), workspace, link, is_deleted: false, is_erased: false };
            self.alike.entry(folded.clone()).or_default().push(holder);
        }
        Ok(grant)
    }

    /// Grants an imported or restored slug, which may differ only in case from another of the same workspace.
    pub(super) fn adopt(&mut self, name: &LinkName, workspace: WorkspaceId, link: LinkId) -> Result<Grant> {
        let grant = self.offer(&name.slug, name.is_custom, workspace, link, false)?;
        // No code of this write may be like it.
        self.alike.entry(fold(&name.slug)).or_default();
        Ok(grant)
    }

    /// The link of `workspace` that has exactly this one of the wanted slugs.
    pub(super) fn own_holder(&self, slug: &str, workspace: WorkspaceId) -> Option<LinkId> {
        self.exact
            .get(slug)
            .filter(|holder| holder.workspace == workspace && !holder.is_erased)
            .map(|holder| holder.link)
    }

    fn offer(
        &self,
        slug: &str,
        is_custom: bool,
        workspace: WorkspaceId,
        link: LinkId,
        minds_own_case: bool,
    ) -> Result<Grant> {
        if self.set_aside.contains(&self.keys[slug]) {
            return Err(table::taken(slug, slug));
        }
        let folded = is_custom.then(|| fold(slug));
        let rivals = folded.iter().filter_map(|folded| self.alike.get(folded)).flatten();
        let rivals = rivals.filter(|holder| minds_own_case || holder.workspace != workspace);
        if let Some(holder) = self
            .exact
            .get(slug)
            .into_iter()
            .chain(rivals)
            .find(|holder| holder.link != link && holder.blocks(workspace))
        {
            return Err(table::taken(slug, &holder.slug));
        }
        Ok(Grant { key: self.keys[slug].clone(), folded, is_reused: self.exact.contains_key(slug) })
    }

    /// Generates `count` codes. One that is taken, reserved or a custom slug in another case is skipped.
    pub(super) fn generate(&self, count: usize) -> Result<Vec<(String, Grant)>> {
        let Self { engine, sql, domain, .. } = *self;
        let mut codes = Vec::with_capacity(count);
        while codes.len() < count {
            let numbers = engine.lease.take(engine, sql, count - codes.len())?;
            let fresh: Vec<_> = numbers
                .into_iter()
                .map(|number| {
                    let code = engine.codes.code(number);
                    (fold(&code), code, SlugKey::of_number(number))
                })
                .collect();
            let mut holders = table::exact(sql, domain, fresh.iter().map(|(_, _, key)| key))?;
            holders.extend(table::alike(sql, domain, fresh.iter().map(|(folded, _, _)| folded.as_str()))?);
            let taken: HashSet<_> = holders.iter().map(|holder| fold(&holder.slug)).collect();
            let free = fresh.into_iter().filter(|(folded, code, _)| {
                !taken.contains(folded) && !self.alike.contains_key(folded) && !engine.reserved.contains(code)
            });
            codes.extend(free.map(|(_, code, key)| (code, Grant { key, folded: None, is_reused: false })));
        }
        Ok(codes)
    }
}
