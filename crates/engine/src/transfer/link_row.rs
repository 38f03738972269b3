//! Reads a row of a file of links.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::{DateOrder, Field, times};
use crate::links::{MAX_TITLE, Told};
use crate::signin::foreign_hashes;
use crate::{BaseUrl, LinkPatch, Time, slugs};

/// A slug where the source has it. An empty one is the domain's root.
#[derive(Default, Deserialize)]
pub(super) struct Address {
    pub domain: Option<String>,
    pub slug: String,
}

impl Address {
    /// As another program spells it.
    pub(super) fn new(domain: Option<&str>, slug: &str) -> Self {
        let decoded = percent_decode_str(slug).decode_utf8().unwrap_or(slug.into());
        let slug = if slug == "_root" { "" } else { decoded.trim_matches('/') };
        Self { domain: domain.map(str::to_owned), slug: slugs::nfc(slug).into_owned() }
    }

    /// What follows the base URL's path, if this names its host and is under it.
    pub(super) fn within(&self, base: &BaseUrl) -> Option<&str> {
        let path = base
            .path()
            .strip_prefix('/')
            .filter(|_| self.domain.as_ref().is_some_and(|host| base.has_domain(host)))?;
        self.slug.strip_prefix(path)?.strip_prefix('/')
    }

    /// From a short URL, with or without its scheme, or else a slug.
    fn parse(text: &str, domain: Option<&str>) -> Self {
        let rest = text.split_once("://").map(|(_, rest)| rest);
        let whole = rest.unwrap_or(text).split(['?', '#']).next().unwrap_or_default();
        match whole.split_once('/') {
            Some((host, path)) if rest.is_some() || host.contains('.') => Self::new(Some(host), path),
            None if rest.is_some() => Self::new(Some(whole), ""),
            _ => Self::new(domain, text),
        }
    }
}

pub(super) struct LinkRow {
    /// Its own first. With none, it is to get a code on `domain`.
    pub addresses: Vec<Address>,
    pub domain: Option<String>,
    pub told: Told,
    pub is_code: bool,
    pub is_expiry_imposed: bool,
    pub created_at: Option<Time>,
    pub updated_at: Option<Time>,
    /// Its clicks at the source.
    pub total: u32,
    pub spent: u32,
    /// Of all but its addresses, to tell a repeated row from a contradicting one.
    pub digest: u32,
}

pub(super) struct Reader<'a> {
    pub cells: &'a [Option<&'a str>],
    pub date_order: Option<DateOrder>,
    pub now: Time,
}

/// Absent if the file has no such column, and null if the cell is empty.
type Known<T> = Result<Option<Option<T>>, String>;

impl<'a> Reader<'a> {
    fn text(&self, field: Field) -> Option<&'a str> {
        self.cells[field as usize].filter(|text| !text.is_empty())
    }

    fn known<T>(&self, field: Field, parse: impl FnOnce(&'a str) -> Result<T, String>) -> Known<T> {
        let value =
            self.text(field).map(parse).transpose().map_err(|why| format!("{}: {why}", field.as_str()))?;
        Ok(self.cells[field as usize].map(|_| value))
    }

    fn string(&self, field: Field) -> Option<Option<String>> {
        self.cells[field as usize].map(|_| self.text(field).map(str::to_owned))
    }

    fn flag(&self, field: Field) -> Known<bool> {
        self.known(field, |text| match text.to_ascii_lowercase().as_str() {
            "true" | "yes" | "y" | "1" => Ok(true),
            "false" | "no" | "n" | "0" => Ok(false),
            _ => Err("it must be true or false".into()),
        })
    }

    fn number(&self, field: Field) -> Known<u32> {
        self.known(field, |text| {
            // A count has no fraction, so a mark before each three digits can only group them.
            let mut groups =
                text.strip_suffix(".0").unwrap_or(text).split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}']);
            let is_grouped = groups.clone().skip(1).all(|group| group.len() == 3);
            let number = groups.by_ref().collect::<String>().parse().ok();
            number
                .filter(|number| is_grouped && *number <= 1_000_000_000)
                .ok_or("it must be a whole number up to a billion".into())
        })
    }

    fn time(&self, field: Field) -> Known<Timestamp> {
        let is_none =
            |text: &str| text == "0" || text.starts_with("0000-00-00") || text.eq_ignore_ascii_case("never");
        let hour = match field {
            Field::StartsAt => times::DAY_START,
            Field::ExpiresAt => times::DAY_END,
            _ => times::NOON,
        };
        let parse = |text| (!is_none(text)).then(|| times::parse(text, self.date_order, hour)).transpose();
        Ok(self.known(field, |text| Ok(parse(text)?))?.map(Option::flatten))
    }

    fn past(&self, field: Field) -> Result<Option<Time>, String> {
        // A day's grace allows for a local time that came without its offset.
        match self.time(field)?.flatten().map(Time::from) {
            Some(time) if time.0 < 0 || time > self.now.plus(crate::clock::DAY) => {
                Err(format!("{} is before 1970 or in the future", field.as_str()))
            }
            time => Ok(time),
        }
    }

    fn json<T: DeserializeOwned>(&self, field: Field) -> Known<T> {
        self.known(field, |text| serde_json::from_str(text).map_err(|error| error.to_string()))
    }

    fn tags(&self) -> Known<Vec<String>> {
        self.known(Field::Tags, |text| {
            let mark = [',', '|', ';'].into_iter().find(|mark| text.contains(*mark)).unwrap_or(',');
            let split =
                || text.split(mark).map(str::trim).filter(|tag| !tag.is_empty()).map(str::to_owned).collect();
            Ok(serde_json::from_str(text).unwrap_or_else(|_| split()))
        })
    }

    fn disabled(&self) -> Known<bool> {
        if let known @ Some(Some(_)) = self.flag(Field::Disabled)? {
            return Ok(known);
        }
        let by_status = self.known(Field::Status, |text| match text.to_ascii_lowercase().as_str() {
            "active" | "enabled" | "live" | "published" | "ok" | "on" | "true" | "yes" | "1" => Ok(false),
            // These still redirect where they come from.
            "archived" | "hidden" | "200" | "301" | "302" | "303" | "307" | "308" => Ok(false),
            "disabled" | "inactive" | "deactivated" | "deleted" | "banned" | "blocked" | "paused"
            | "draft" | "off" | "false" | "no" | "0" | "404" | "410" => Ok(true),
            "expired" => Ok(self.text(Field::ExpiresAt).is_none()),
            "scheduled" => Ok(self.text(Field::StartsAt).is_none()),
            _ => Err("it must be such as active or disabled; --column status= leaves the column out".into()),
        })?;
        Ok(by_status.or(self.flag(Field::Disabled)?))
    }

    /// Whether the file is Brevi's own, whose text is exact.
    fn is_own(&self) -> bool {
        self.cells[Field::SlugIsCode as usize].is_some()
    }

    fn addresses(&self) -> Result<Vec<Address>, String> {
        let domain = self.text(Field::Domain);
        let list = |text: &'a str| text.split([',', ' ', '|', '\n']).filter(|item| !item.is_empty());
        let parse = |text| Address::parse(text, domain);
        // `link` is the destination where nothing else is, and `source` is a slug where it looks like a path.
        let link = self.text(Field::Link).filter(|_| self.cells[Field::Url as usize].is_some());
        let short = self
            .text(Field::ShortUrl)
            .or(link)
            .or(self.text(Field::Source).filter(|text| text.starts_with('/')));
        let own = match self.text(Field::Slug) {
            Some(slug) if self.is_own() => {
                Some(Address { domain: domain.map(str::to_owned), slug: slug.into() })
            }
            Some(slug) if slug.contains("://") => Some(parse(slug)),
            Some(slug) => {
                Some(Address::new(domain.or(short.and_then(|short| parse(short).domain).as_deref()), slug))
            }
            None => short.map(parse),
        };
        let mut addresses =
            Vec::from_iter(self.text(Field::CustomUrl).into_iter().flat_map(list).map(parse).chain(own));
        match self.text(Field::Aliases) {
            Some(text) if text.starts_with('[') => {
                addresses.extend(self.json::<Vec<_>>(Field::Aliases)?.flatten().unwrap_or_default())
            }
            text => addresses.extend(text.into_iter().flat_map(list).map(parse)),
        }
        Ok(addresses)
    }

    /// In plain text, and as a hash.
    fn passwords(&self) -> Result<[Option<Option<String>>; 2], String> {
        let (mut plain, mut hash) =
            (self.string(Field::Password), self.known(Field::PasswordHash, foreign_hashes::adopt)?);
        // A table that is exported as it is has the hash under this name.
        if let Some(Some(stored)) = plain.take_if(|text| text.as_deref().is_some_and(foreign_hashes::is_hash))
        {
            hash = Some(Some(foreign_hashes::adopt(&stored)?));
        }
        // Some lists only say in this column whether there is one.
        let said = self.flag(Field::Password).ok().flatten().flatten();
        plain.take_if(|_| said.is_some());
        match (&plain, &hash) {
            (_, Some(Some(_))) => Ok([None, hash]),
            (Some(Some(_)), _) => Ok([plain, None]),
            _ if self.flag(Field::HasPassword)?.flatten().or(said) == Some(true) => {
                Err("it has a password, which is not in the file; give one in a `password` column".into())
            }
            _ => Ok([plain, hash]),
        }
    }

    pub(super) fn read(&self) -> Result<LinkRow, String> {
        let (mut title, mut notes) = (self.string(Field::Title), self.string(Field::Notes));
        // Another program's title may be longer than ours, or have lines.
        if let Some(Some(whole)) = &mut title
            && (whole.contains(char::is_control) || whole.chars().count() > MAX_TITLE)
        {
            let lines = Vec::from_iter(whole.split(char::is_control).filter(|line| !line.is_empty()));
            let whole = std::mem::replace(whole, lines.join(" ").chars().take(MAX_TITLE).collect());
            notes.get_or_insert(None).get_or_insert(whole.replace(|c: char| c.is_control() && c != '\n', ""));
        }
        let [password, password_hash] = self.passwords()?;
        let patch = LinkPatch {
            url: self.string(Field::Url).or(self.string(Field::Link)),
            slug: None,
            domain: None,
            title,
            notes,
            tags: self.tags()?,
            metadata: self.known(Field::Metadata, |text| {
                RawValue::from_string(text.into()).map_err(|error| error.to_string())
            })?,
            starts_at: self.time(Field::StartsAt)?,
            expires_at: self.time(Field::ExpiresAt)?,
            permanent: self.flag(Field::Permanent)?,
            disabled: self.disabled()?,
            reuse: self.flag(Field::Reuse)?,
            max_clicks: self.number(Field::MaxClicks)?,
            password: password.map(|password| password.map(Into::into)),
            forward_query: self.flag(Field::ForwardQuery)?,
            rules: self.json(Field::Rules)?,
            fallback_url: self.string(Field::FallbackUrl),
            preview: self.json(Field::Preview)?,
            verify: self.flag(Field::Verify)?,
        };
        // Brevi's own clicks come in a file of their own.
        let total = self.number(Field::Clicks)?.flatten().filter(|_| !self.is_own()).unwrap_or(0);
        let spent = self.number(Field::VisitsUsed)?.flatten().or(patch.max_clicks.flatten().map(|_| total));
        Ok(LinkRow {
            addresses: self.addresses()?,
            domain: self.text(Field::Domain).map(str::to_owned),
            told: Told { patch, password_hash },
            is_code: self.flag(Field::SlugIsCode)? == Some(Some(true)),
            is_expiry_imposed: self.flag(Field::ExpiryFromPlan)? == Some(Some(true)),
            created_at: self.past(Field::CreatedAt)?,
            updated_at: self.past(Field::UpdatedAt)?,
            total,
            spent: spent.unwrap_or(0),
            digest: FixedState::default().hash_one(&self.cells[Field::Aliases as usize..]) as u32,
        })
    }
}
