//! What a redirect needs to know of a link, in one allocation.

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use brevi_sql::{Sql, values};
use triomphe::ThinArc;

use crate::ids::{DomainId, LinkId, WorkspaceId};
use crate::links::Lifespan;
use crate::slugs::table::SlugKey;
use crate::{Engine, Result, Time};

pub(super) struct Facts {
    pub link: LinkId,
    pub workspace: WorkspaceId,
    pub permanent: bool,
    /// For the cache: whether it has been visited lately.
    pub is_in_use: AtomicBool,
    domain: DomainId,
    slug_length: u16,
    /// Where the destination's query lies in it, if that has UTM parameters.
    campaign: Range<u16>,
    /// `None` for a link that is simply on, as most are, so that those stay small.
    lifespan: Option<Box<Lifespan>>,
}

/// The facts, followed by the slug and the destination.
#[derive(Clone)]
pub(super) struct Target(ThinArc<Facts, u8>);

impl Target {
    fn new(
        (domain, slug): (DomainId, &str),
        (link, workspace): (LinkId, WorkspaceId),
        permanent: bool,
        lifespan: Lifespan,
        url: &str,
    ) -> Self {
        let facts = Facts {
            link,
            workspace,
            permanent,
            is_in_use: false.into(),
            domain,
            slug_length: slug.len() as u16,
            campaign: campaign_in(url),
            lifespan: (lifespan != Lifespan::ENDLESS).then(|| Box::new(lifespan)),
        };
        Self(ThinArc::from_header_and_slice(facts, [slug, url].concat().as_bytes()))
    }

    #[cfg(test)]
    pub(super) fn example(slug: &str) -> Self {
        Self::new(
            (DomainId::MAIN, slug),
            (LinkId(1), WorkspaceId::DEFAULT),
            false,
            Lifespan::ENDLESS,
            "https://example.com/",
        )
    }

    /// Reads the link that `slug` names exactly, with the log position of its last change.
    pub(super) fn load(
        engine: &Engine,
        sql: &Sql,
        domain: DomainId,
        slug: &str,
    ) -> Result<Option<(Self, Option<i64>)>> {
        Ok(sql.optional(
            "SELECT s.link_id, s.workspace_id, l.permanent, l.deleted_at, l.disabled, l.starts_at, l.expires_at, l.url, l.position
             FROM slugs s LEFT JOIN links l ON l.id = s.link_id WHERE s.domain_id = $1 AND s.slug_key = $2",
            &values![domain, &SlugKey::of(slug, &engine.codes)],
            |row| {
                let owner = (row.get(0)?, row.get(1)?);
                // An erased link's position is not known, so its tombstone is never cached.
                let Some(position) = row.get(8)? else {
                    let gone = Lifespan { deleted_at: Some(Time(0)), ..Lifespan::ENDLESS };
                    return Ok((Self::new((domain, slug), owner, false, gone, ""), None));
                };
                let lifespan = Lifespan { deleted_at: row.get(3)?, disabled: row.get(4)?, starts_at: row.get(5)?, expires_at: row.get(6)? };
                let url = engine.codec.decode(row.get(7)?);
                Ok((Self::new((domain, slug), owner, row.get(2)?, lifespan, &url), Some(position)))
            },
        )?)
    }

    #[inline]
    pub(super) fn facts(&self) -> &Facts {
        &self.0.header.header
    }

    #[inline]
    pub(super) fn name(&self) -> (DomainId, &[u8]) {
        (self.facts().domain, &self.0.slice[..self.facts().slug_length.into()])
    }

    /// The slug and the destination.
    #[inline]
    pub(super) fn text(&self) -> &[u8] {
        &self.0.slice
    }

    pub(super) fn lifespan(&self) -> &Lifespan {
        self.facts().lifespan.as_deref().unwrap_or(&Lifespan::ENDLESS)
    }

    #[inline]
    pub(super) fn location(&self) -> &[u8] {
        &self.0.slice[self.facts().slug_length.into()..]
    }

    /// The destination's query if it has UTM parameters, and else nothing.
    pub(super) fn campaign(&self) -> &[u8] {
        let Range { start, end } = self.facts().campaign;
        &self.location()[start.into()..end.into()]
    }

    /// The heap that this holds: its count, length, facts and text, and any lifespan.
    pub(super) fn heap_bytes(&self) -> usize {
        let lifespan = if self.facts().lifespan.is_some() { size_of::<Lifespan>() } else { 0 };
        (2 * size_of::<usize>() + size_of::<Facts>() + self.0.slice.len()).next_multiple_of(16) + lifespan
    }
}

/// A destination is at most 32 KiB, so its offsets fit 16 bits.
fn campaign_in(url: &str) -> Range<u16> {
    let end = url.find('#').unwrap_or(url.len());
    let start = url[..end].find('?').map(|mark| mark + 1).filter(|&start| url[start..end].contains("utm_"));
    start.map_or(0..0, |start| start as u16..end as u16)
}
