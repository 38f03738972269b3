//! Finds a link through the cache, filling it on a miss.

use std::sync::Arc;

use brevi_sql::Sql;
use ecow::EcoString;

use super::cache::{Finding, Name};
use super::target::Target;
use crate::ids::DomainId;
use crate::slugs::{self, table};
use crate::{Engine, Result, Storage};

impl Engine {
    /// Where other nodes make links, a slug is unknown only if it still is once the log has been read anew.
    /// Until then a link in another letter case does not stand in for it either.
    pub(super) async fn find_target(
        self: &Arc<Self>,
        domain: DomainId,
        slug: &str,
    ) -> Result<Option<Target>> {
        let (found, trimmed) = (self.search(domain, slug).await?, slugs::without_trailing_punctuation(slug));
        let is_exact = |target: &Target| [slug.as_bytes(), trimmed.as_bytes()].contains(&target.name().1);
        let is_alone = matches!(self.config.storage, Storage::Folder(_)) && self.follower.recent.is_none();
        if is_alone || found.as_ref().is_some_and(is_exact) {
            return Ok(found);
        }
        // Asked before the log, since a deferred link leaves Valkey once it is stored.
        let name = Name::new(domain, trimmed);
        let deferred = self.deferred(&name).await?;
        self.catch_up_now().await?;
        match (self.search(domain, slug).await?, deferred) {
            (found, Some(stored)) if !found.as_ref().is_some_and(is_exact) => {
                Target::of(&self.codec, &name, stored).map(Some)
            }
            (found, _) => Ok(found),
        }
    }

    /// Tries the exact slug, then the slug without trailing punctuation, then custom slugs in any case.
    async fn search(self: &Arc<Self>, domain: DomainId, slug: &str) -> Result<Option<Target>> {
        if let Some(target) = self.exact(Name::new(domain, slug)).await? {
            return Ok(Some(target));
        }
        let trimmed = slugs::without_trailing_punctuation(slug);
        if trimmed != slug
            && let Some(target) = self.exact(Name::new(domain, trimmed)).await?
        {
            return Ok(Some(target));
        }
        let folded = Name::new(domain, &slugs::fold(trimmed));
        self.cache.any_case.remove_if(&folded, Finding::is_old);
        let name = folded.clone();
        let load = self.store.lookups.read(move |sql| in_any_case(sql, &name).map(Finding::new));
        match self.cache.any_case.get_or_insert_async(&folded, load).await?.slug {
            Some(slug) => self.exact(Name { domain, slug }).await,
            None => Ok(None),
        }
    }

    pub(super) async fn exact(self: &Arc<Self>, name: Name) -> Result<Option<Target>> {
        let cached = || self.cache.targets.get(name.domain, &name.slug);
        if let Some(target) = cached() {
            return Ok(Some(target));
        }
        // Out of touch, even a slug that was unknown a moment ago may exist by now.
        self.require_store()?;
        self.cache.unknown.remove_if(&name, Finding::is_old);
        let Err(placeholder) = self.cache.unknown.get_value_or_guard_async(&name).await else {
            return Ok(None);
        };
        // Whoever held the placeholder before may have found it.
        if let Some(target) = cached() {
            return Ok(Some(target));
        }
        let ticket = self.cache.targets.ticket(name.domain, &name.slug);
        self.require_store()?;
        let Some(stored) = self.fetch(&name).await? else {
            let _ = placeholder.insert(Finding::new(None));
            return Ok(None);
        };
        if stored.row.is_none() && !self.follower.has_seen(stored.position) {
            self.catch_up_now().await?;
        }
        let (position, target) = (stored.position, Target::of(&self.codec, &name, stored)?);
        if self.follower.has_seen(position) {
            self.cache.targets.insert(target.clone(), ticket);
        }
        Ok(Some(target))
    }
}

/// The custom slug with this folded spelling, if only one link fits. A deleted one gives way.
fn in_any_case(sql: &Sql, folded: &Name) -> Result<Option<EcoString>> {
    let mut holders = table::alike(sql, folded.domain, [folded.slug.as_str()].into_iter())?;
    if holders.len() > 1 {
        holders.retain(|holder| !holder.is_deleted);
        holders.dedup_by_key(|holder| holder.link);
    }
    Ok(if let [only] = &holders[..] { Some(only.slug.as_str().into()) } else { None })
}
