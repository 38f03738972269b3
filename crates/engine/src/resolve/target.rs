//! What a redirect needs to know of a link. For a plain one, that is a single allocation.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::AtomicBool;

use triomphe::ThinArc;

use super::Stored;
use super::cache::Name;
use crate::abuse::Flag;
use crate::destinations::query;
use crate::ids::{DomainId, LinkId, WorkspaceId};
use crate::links::{Lifespan, LinkNames, Options, SocialPreview, alias_mark};
use crate::rules::Program;
use crate::store::Codec;
use crate::{Result, Status, Time};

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
    extra: Option<Box<Extra>>,
}

pub(super) struct Extra {
    pub lifespan: Lifespan,
    pub is_used_up: bool,
    pub smart: Option<Box<Smart>>,
}

/// What makes a link's answer depend on the visit.
pub(super) struct Smart {
    pub rules: Program,
    /// Those of a click that no rule matched.
    pub marks: Cow<'static, str>,
    pub forwards_query: bool,
    pub max_clicks: Option<i64>,
    pub password_hash: Option<Box<str>>,
    pub preview: Option<Box<SocialPreview>>,
    pub flag: Option<Flag>,
    fallback_url: Option<Box<str>>,
    is_expiry_imposed: bool,
}

impl Smart {
    /// `alias` marks the clicks on a slug other than the link's first.
    pub(super) fn new(
        options: Options,
        max_clicks: Option<i64>,
        is_expiry_imposed: bool,
        flag: Option<Flag>,
        alias: &str,
    ) -> Result<Option<Box<Self>>> {
        if options.is_empty() && max_clicks.is_none() && flag.is_none() && alias.is_empty() {
            return Ok(None);
        }
        let rules = Program::compile(&options.rules, alias)?;
        Ok(Some(Box::new(Self {
            marks: rules.default_marks(alias),
            rules,
            forwards_query: options.forward_query,
            max_clicks,
            password_hash: options.password.map(|password| password.hash.into()),
            preview: options.preview.map(Box::new),
            fallback_url: options.fallback_url.map(|url| url.into_string().into()),
            flag,
            is_expiry_imposed,
        })))
    }

    #[inline]
    pub(super) fn is_gated(&self) -> bool {
        self.password_hash.is_some() || self.max_clicks.is_some()
    }

    /// An expiry that a plan has imposed ends the fallback too.
    pub(super) fn fallback_after(&self, status: Status) -> Option<&str> {
        self.fallback_url
            .as_deref()
            .filter(|_| status == Status::UsedUp || status == Status::Expired && !self.is_expiry_imposed)
    }

    fn heap_bytes(&self) -> usize {
        let texts = [&self.password_hash, &self.fallback_url].into_iter().flatten().map(|text| text.len());
        size_of::<Self>()
            + self.rules.heap_bytes()
            + self.marks.len()
            + texts.sum::<usize>()
            + self.preview.as_ref().map_or(0, |preview| preview.bytes())
    }
}

impl Extra {
    const NONE: Self = Self { lifespan: Lifespan::ENDLESS, is_used_up: false, smart: None };
}

/// The facts, followed by the slug and the destination.
#[derive(Clone)]
pub(super) struct Target(ThinArc<Facts, u8>);

impl Target {
    pub(super) fn new(
        (domain, slug): (DomainId, &str),
        (link, workspace): (LinkId, WorkspaceId),
        permanent: bool,
        extra: Extra,
        url: &str,
    ) -> Self {
        // A destination is at most 32 KiB, so its offsets fit 16 bits.
        let campaign = Some(query::span(url))
            .filter(|span| url[span.clone()].contains("utm_"))
            .map_or(0..0, |span| span.start as u16..span.end as u16);
        let extra = (extra.lifespan != Lifespan::ENDLESS || extra.smart.is_some()).then(|| Box::new(extra));
        let facts = Facts {
            link,
            workspace,
            permanent,
            is_in_use: false.into(),
            domain,
            slug_length: slug.len() as u16,
            campaign,
            extra,
        };
        Self(ThinArc::from_header_and_slice(facts, [slug, url].concat().as_bytes()))
    }

    #[cfg(test)]
    pub(super) fn example(slug: &str) -> Self {
        Self::new(
            (DomainId::MAIN, slug),
            (LinkId(1), WorkspaceId::DEFAULT),
            false,
            Extra::NONE,
            "https://example.com/",
        )
    }

    pub(super) fn of(codec: &Codec, name: &Name, stored: Stored) -> Result<Self> {
        let (name, owner) = ((name.domain, name.slug.as_str()), (stored.link, stored.workspace));
        let Some(row) = stored.row else {
            let lifespan = Lifespan { deleted_at: Some(Time(0)), ..Lifespan::ENDLESS };
            return Ok(Self::new(name, owner, false, Extra { lifespan, ..Extra::NONE }, ""));
        };
        let names = row.names.as_deref().map(LinkNames::decode).transpose()?;
        let alias =
            alias_mark(stored.link, names.and_then(|names| names.number(name.0, name.1)).unwrap_or(0));
        let options = Options::decode(codec, row.options.as_deref())?;
        let extra = Extra {
            lifespan: row.lifespan,
            is_used_up: row.max_clicks.is_some_and(|most| row.spent >= most),
            smart: Smart::new(options, row.max_clicks, row.is_expiry_imposed, row.flag, &alias)?,
        };
        Ok(Self::new(name, owner, row.permanent, extra, &codec.decode(&row.url)?))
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

    #[inline]
    pub(super) fn status(&self, now: Time) -> Status {
        self.facts().extra.as_ref().map_or(Status::Active, |extra| {
            extra.lifespan.status(now, extra.is_used_up, Flag::blocks(self.flag()))
        })
    }

    #[inline]
    pub(super) fn flag(&self) -> Option<Flag> {
        self.smart()?.flag
    }

    pub(super) fn lifespan(&self) -> &Lifespan {
        self.facts().extra.as_ref().map_or(&Lifespan::ENDLESS, |extra| &extra.lifespan)
    }

    #[inline]
    pub(super) fn smart(&self) -> Option<&Smart> {
        self.facts().extra.as_ref()?.smart.as_deref()
    }

    #[inline]
    pub(super) fn location(&self) -> &[u8] {
        &self.0.slice[self.facts().slug_length.into()..]
    }

    /// The destination's query if it has UTM parameters, and else nothing.
    #[inline]
    pub(super) fn campaign(&self) -> &[u8] {
        let Range { start, end } = self.facts().campaign;
        &self.location()[start.into()..end.into()]
    }

    /// The heap that this holds: its count, length, facts and text, and whatever is extra.
    pub(super) fn heap_bytes(&self) -> usize {
        let extra = self
            .facts()
            .extra
            .as_ref()
            .map_or(0, |_| size_of::<Extra>() + self.smart().map_or(0, Smart::heap_bytes));
        (2 * size_of::<usize>() + size_of::<Facts>() + self.0.slice.len()).next_multiple_of(16) + extra
    }
}
