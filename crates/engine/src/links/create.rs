//! Takes requests for new links, one or many.

use std::sync::Arc;

use super::fields::Fields;
use super::{Created, LinkPatch, NewLink, presets};
use crate::destinations::Destination;
use crate::idempotency::Attempt;
use crate::slugs::Slug;
use crate::{Caller, Code, Engine, Error, Permission, Result};

pub const MAX_BULK_LINKS: usize = 10_000;

/// A request that has passed every check that needs no SQL.
#[derive(Clone)]
pub(super) struct Draft {
    pub caller: Caller,
    /// `None` for the main domain.
    pub host: Option<String>,
    pub slug: Option<Slug>,
    pub fields: Fields,
    pub wants_title: Option<bool>,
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
        let draft = self.verified_draft(caller, request).await?;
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
        let (attempt, mut requests, maker) =
            crate::aside(move || Ok((Attempt::new(&maker, &("create many", &requests))?, requests, maker)))
                .await?;
        self.prepare(caller, &mut requests).await?;
        let mut drafts: Vec<_> = crate::aside(move || {
            Ok(requests.into_iter().map(|request| engine.draft(&maker, request?)).collect())
        })
        .await?;
        self.verify_drafts(caller, &mut drafts).await?;
        let mut outcomes = self
            .write(move |engine, sql| engine.once(sql, attempt, || engine.insert_links(sql, drafts)))
            .await?;
        self.finish_creating(caller, &mut outcomes).await?;
        Ok(outcomes)
    }

    /// The inner error is the request's own, which a replay comes before.
    pub(super) async fn verified_draft(
        self: &Arc<Self>,
        caller: &Caller,
        request: NewLink,
    ) -> Result<Result<Draft>> {
        let mut requests = [Ok(request)];
        self.prepare(caller, &mut requests).await?;
        let mut drafts = requests.map(|request| self.draft(caller, request?));
        self.verify_drafts(caller, &mut drafts).await?;
        let [draft] = drafts;
        Ok(draft)
    }

    async fn verify_drafts(self: &Arc<Self>, caller: &Caller, drafts: &mut [Result<Draft>]) -> Result<()> {
        let links = Vec::from_iter(drafts.iter().flatten().map(|draft| (&draft.fields, None)));
        let outcomes = match self.vet(caller, &links).await {
            Err(repeat) if repeat.code == Code::IdempotencyConflict => vec![Err(repeat); links.len()],
            outcomes => outcomes?,
        };
        for (draft, outcome) in drafts.iter_mut().filter(|draft| draft.is_ok()).zip(outcomes) {
            outcome.unwrap_or_else(|refusal| *draft = Err(refusal));
        }
        Ok(())
    }

    /// Does the part of the checks that has to wait: for hashes, and for the workspace's presets.
    async fn prepare(self: &Arc<Self>, caller: &Caller, requests: &mut [Result<NewLink>]) -> Result<()> {
        if requests.iter().flatten().any(|request| request.utm_preset.is_some()) {
            let workspace = caller.workspace;
            let presets = self.read(move |_, sql| presets::all(sql, workspace)).await?;
            for request in requests.iter_mut() {
                if let Ok(link) = request
                    && let Err(refusal) = presets::apply(&presets, link)
                {
                    *request = Err(refusal);
                }
            }
        }
        self.hash_passwords(
            requests.iter_mut().flatten().filter_map(|request| request.password.as_mut()).collect(),
        )
        .await
    }

    /// The fields that a link would have. Its password is not hashed, and so opens nothing.
    pub(crate) async fn draft_fields(
        self: &Arc<Self>,
        caller: &Caller,
        mut request: NewLink,
    ) -> Result<Fields> {
        let password = request.password.take();
        let mut requests = [Ok(request)];
        self.prepare(caller, &mut requests).await?;
        let [request] = requests;
        Ok(self.draft(caller, NewLink { password, ..request? })?.fields)
    }

    fn draft(&self, caller: &Caller, link: NewLink) -> Result<Draft> {
        let (url, host) = (Destination::parse(&link.url, self)?, self.added_host(link.domain.as_deref())?);
        let slug = link.slug.map(|slug| Slug::parse(&slug, self.reserved_on(host.as_deref()))).transpose()?;
        let rest = LinkPatch {
            url: None,
            slug: None,
            domain: None,
            title: Some(link.title),
            notes: Some(link.notes),
            tags: Some(link.tags),
            metadata: Some(link.metadata),
            starts_at: Some(link.starts_at),
            expires_at: Some(
                link.lifetime.map(|span| self.clock().now().plus(span).into()).or(link.expires_at),
            ),
            permanent: Some(link.permanent),
            disabled: Some(link.disabled),
            reuse: Some(link.reuse),
            max_clicks: Some(link.max_clicks),
            password: Some(link.password),
            forward_query: Some(link.forward_query),
            rules: Some(link.rules),
            fallback_url: Some(link.fallback_url),
            preview: Some(link.preview),
            verify: Some(link.verify),
        };
        let wants_title = link.fetch_title;
        Ok(Draft {
            caller: caller.clone(),
            host,
            slug,
            wants_title,
            fields: Fields::plain(url).patched(rest, self)?,
        })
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
                self.cache.forget(created.domain, &created.link.slug);
            }
        }
        self.add_counts(reused).await
    }
}
