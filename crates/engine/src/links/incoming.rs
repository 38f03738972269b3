//! A link from elsewhere, and how it compares with one that is here.

use super::options::StoredPassword;
use super::record::Record;
use super::{Fields, LinkName, LinkPatch};
use crate::destinations::Destination;
use crate::domains::Place;
use crate::{Engine, Error, Result, Time};

pub(crate) struct Incoming {
    pub place: Place,
    /// Its own slug, which is on `place`, and then its aliases. With none, it gets a code.
    pub names: Vec<LinkName>,
    /// What it would be as a new link.
    pub fields: Fields,
    told: Told,
    pub created_at: Option<Time>,
    pub updated_at: Option<Time>,
    /// The visits that count against its limit.
    pub spent: i64,
    pub is_expiry_imposed: bool,
}

/// What a source says of a link's fields. One that is absent is unknown.
pub(crate) struct Told {
    pub patch: LinkPatch,
    pub password_hash: Option<Option<String>>,
}

impl Told {
    fn over(&self, mut fields: Fields, engine: &Engine) -> Result<Fields> {
        let mut patch = self.patch.clone();
        // What Brevi has added is no difference, and a password in plain text cannot be compared.
        patch.title.take_if(|title| title.is_none() && fields.is_title_fetched);
        patch.expires_at.take_if(|end| end.is_none() && fields.is_expiry_imposed);
        patch.password.take_if(|password| password.is_some() && fields.options.password.is_some());
        // A link that has expired stays so.
        if let Some(end) = patch.expires_at {
            fields.lifespan.expires_at = end.map(Time::from);
        }
        let mut fields = fields.patched(patch, engine)?;
        let held = fields.options.password.as_ref().map(|password| &password.hash);
        if let Some(hash) = self.password_hash.as_ref().filter(|hash| hash.as_ref() != held) {
            fields.options.password =
                hash.clone().map(|hash| StoredPassword { hash, set_at: engine.clock().now() });
        }
        Ok(fields)
    }
}

impl Incoming {
    /// It has no name yet, and is on the main domain.
    pub(crate) async fn new(mut told: Told, engine: &Engine) -> Result<Self> {
        engine.hash_passwords(told.patch.password.iter_mut().flatten().collect()).await?;
        let url =
            told.patch.url.take().flatten().ok_or_else(|| Error::invalid("url", "it has no destination"))?;
        Ok(Self {
            place: Place::MAIN,
            names: Vec::new(),
            fields: told.over(Fields::plain(Destination::parse(&url, engine)?), engine)?,
            told,
            created_at: None,
            updated_at: None,
            spent: 0,
            is_expiry_imposed: false,
        })
    }

    /// `fields`, with all that is known of this link in their place.
    pub(super) fn over(&self, fields: Fields, engine: &Engine) -> Result<Fields> {
        self.told.over(Fields { url: self.fields.url.clone(), ..fields }, engine)
    }

    /// Whether `record`, which has its slug, is this link and no stranger.
    pub(super) fn is(&self, record: &Record) -> bool {
        // A time on the hour may be a bare date, which many links share.
        let moment = self.created_at.filter(|time| time.second() % 3600 != 0);
        record.fields.url == self.fields.url || moment == Some(record.created_at)
    }
}

impl Fields {
    pub(super) fn differences(&self, other: &Self) -> Vec<&'static str> {
        macro_rules! unlike {
            ($($name:literal: $($field:ident).+,)*) => { [$(($name, self.$($field).+ != other.$($field).+)),*] };
        }
        let fields = unlike! {
            "url": url, "title": title, "notes": notes, "tags": tags, "metadata": metadata,
            "starts_at": lifespan.starts_at, "expires_at": lifespan.expires_at, "disabled": lifespan.disabled,
            "permanent": permanent, "reuse": reuse, "verify": verify, "max_clicks": max_clicks,
            "password": options.password, "forward_query": options.forward_query, "rules": options.rules,
            "fallback_url": options.fallback_url, "preview": options.preview,
        };
        fields.into_iter().filter_map(|(name, differs)| differs.then_some(name)).collect()
    }
}
