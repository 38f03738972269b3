//! Takes requests for new links, one or many.

use std::sync::Arc;

use super::fields::Fields;
use super::{Created, LinkPatch, NewLink};
use crate::destinations::Destination;
use crate::idempotency::Attempt;
use crate::ids::DomainId;
use crate::slugs::Slug;
use crate::{Caller, Code, Engine, Error, Permission, Result};

pub const MAX_BULK_LINKS: usize = 10_000;

/// A request that has passed every check that needs no SQL.
#[derive(Clone)]
pub(super) struct Draft {
    pub caller: Caller,
    pub slug: Option<Slug>,
    pub fields: Fields,
}

impl Draft {
    /// Whether an existing link may stand in for this one.
    pub(super) fn is_plain(&self) -> bool {
        self.slug.is_none() && self.fields.is_plain()
    }
}

impl Engine {
    /// Makes a link, or returns the workspace's plain link to the same URL.
    pub async fn create_link(self: &Arc<Self>, caller: &Caller, request: NewLink) -> Result<Created> {
        caller.require(Permission::ChangeLinks)?;
        let attempt = Attempt::new(caller, &("create", &request))?;
        let draft = self.draft(caller, request);
        let mut outcome = if attempt.is_none() {
            vec![self.creates.submit(draft?).await]
        } else {
            // A replay comes before the checks: an expiry may have passed since the first attempt.
            let write = self.write(move |engine, sql| {
                engine.once(sql, attempt, || {
                    engine.insert_links(sql, vec![draft])?.into_iter().map(|one| one.map(Ok)).collect()
                })
            });
            write.await.unwrap_or_else(|error| vec![Err(error)])
        };
        self.finish_creating(caller, &mut outcome).await?;
        outcome.remove(0)
    }

    /// Makes many links in one transaction, with an outcome for each in order. An item may already
    /// be an error, such as one that an adapter could not parse.
    pub async fn create_links(
        self: &Arc<Self>,
        caller: &Caller,
        requests: Vec<Result<NewLink>>,
    ) -> Result<Vec<Result<Created>>> {
        caller.require(Permission::ChangeLinks)?;
        if requests.len() > MAX_BULK_LINKS {
            return Err(Error::new(
                Code::TooLarge,
                format!("a batch has at most {MAX_BULK_LINKS} links; send several"),
            )
            .in_field("links"));
        }
        let (engine, maker) = (self.clone(), caller.clone());
        let checked = crate::aside(move || {
            let attempt = Attempt::new(&maker, &("create many", &requests))?;
            Result::<_>::Ok((
                attempt,
                requests.into_iter().map(|request| engine.draft(&maker, request?)).collect(),
            ))
        });
        let (attempt, drafts) = checked.await?;
        let mut outcomes = self
            .write(move |engine, sql| engine.once(sql, attempt, || engine.insert_links(sql, drafts)))
            .await?;
        self.finish_creating(caller, &mut outcomes).await?;
        Ok(outcomes)
    }

    fn draft(&self, caller: &Caller, request: NewLink) -> Result<Draft> {
        let NewLink {
            url,
            slug,
            domain,
            title,
            notes,
            tags,
            metadata,
            starts_at,
            expires_at,
            permanent,
            disabled,
            reuse,
        } = request;
        let url = Destination::parse(&url, &self.config)?;
        let slug = slug.map(|slug| Slug::parse(&slug, &self.reserved)).transpose()?;
        self.check_domain(domain.as_deref())?;
        let rest = LinkPatch {
            url: None,
            title: Some(title),
            notes: Some(notes),
            tags: Some(tags),
            metadata: Some(metadata),
            starts_at: Some(starts_at),
            expires_at: Some(expires_at),
            permanent: Some(permanent),
            disabled: Some(disabled),
            reuse: Some(reuse),
        };
        Ok(Draft { caller: caller.clone(), slug, fields: Fields::plain(url).patched(rest, &self.config)? })
    }

    /// Makes new links work on this node before the reply, and gives reused ones their clicks.
    async fn finish_creating(
        self: &Arc<Self>,
        caller: &Caller,
        outcomes: &mut [Result<Created>],
    ) -> Result<()> {
        if outcomes.iter().any(|outcome| {
            outcome.as_ref().is_err_and(|error| matches!(error.code, Code::QuotaExceeded | Code::RateLimited))
        }) {
            self.note_limit_hit(caller.user);
        }
        let mut reused = Vec::new();
        for created in outcomes.iter_mut().flatten() {
            if created.is_reused {
                reused.push(&mut created.link);
            } else {
                self.cache.forget(DomainId::MAIN, &created.link.slug);
            }
        }
        self.add_counts(reused).await
    }
}
