//! The part of a link that its owner sets, and the checks on it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Lifespan, LinkPatch, Options};
use crate::destinations::Destination;
use crate::text::{check_line, check_lines};
use crate::{Engine, Error, Result, Time};

pub(crate) const MAX_TITLE: usize = 1000;
const MAX_NOTES: usize = 10_000;
const MAX_TAGS: usize = 50;
pub(super) const MAX_TAG: usize = 100;
const MAX_METADATA_BYTES: usize = 16 * 1024;
const MAX_METADATA_DEPTH: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fields {
    pub url: Destination,
    pub title: Option<String>,
    /// Whether the title is the page's, and not one that someone wrote.
    pub is_title_fetched: bool,
    pub notes: Option<String>,
    pub tags: Vec<String>,
    /// A JSON object, as it was sent.
    pub metadata: Option<String>,
    pub lifespan: Lifespan,
    /// Whether the expiry is the plan's, and not one that was asked for.
    pub is_expiry_imposed: bool,
    pub permanent: bool,
    pub reuse: bool,
    pub verify: bool,
    pub max_clicks: Option<i64>,
    pub options: Options,
}

impl Fields {
    pub(super) fn plain(url: Destination) -> Self {
        Self {
            url,
            title: None,
            is_title_fetched: false,
            notes: None,
            tags: Vec::new(),
            metadata: None,
            lifespan: Lifespan::ENDLESS,
            is_expiry_imposed: false,
            permanent: false,
            reuse: true,
            verify: false,
            max_clicks: None,
            options: Options::default(),
        }
    }

    /// Whether nothing but the destination is set.
    pub(super) fn is_plain(&self) -> bool {
        let Self {
            url: _,
            title,
            is_title_fetched,
            verify,
            notes,
            tags,
            metadata,
            lifespan,
            is_expiry_imposed,
            permanent,
            reuse,
            max_clicks,
            options,
        } = self;
        (title.is_none() || *is_title_fetched)
            && !verify
            && notes.is_none()
            && tags.is_empty()
            && metadata.is_none()
            && Lifespan { expires_at: lifespan.expires_at.filter(|_| !is_expiry_imposed), ..*lifespan }
                == Lifespan::ENDLESS
            && !permanent
            && *reuse
            && max_clicks.is_none()
            && options.is_empty()
    }

    /// Everywhere that a visitor may be sent, each with its field.
    pub(crate) fn destinations(&self) -> impl Iterator<Item = (&'static str, &str)> {
        [("url", self.url.as_str())].into_iter().chain(self.options.destinations())
    }

    /// The destinations that the link did not have `before`.
    pub(crate) fn destinations_since<'a>(
        &'a self,
        before: Option<&'a Self>,
    ) -> impl Iterator<Item = (&'static str, &'a str)> {
        let is_new =
            move |url| !before.is_some_and(|before| before.destinations().any(|(_, old)| old == url));
        self.destinations().filter(move |(_, url)| is_new(*url))
    }

    /// Checks and applies `patch`, but for its slug and domain. Creating a link is a patch on a plain one.
    pub(super) fn patched(mut self, patch: LinkPatch, engine: &Engine) -> Result<Self> {
        let LinkPatch {
            url,
            title,
            notes,
            tags,
            metadata,
            starts_at,
            expires_at,
            permanent,
            disabled,
            reuse,
            max_clicks,
            password,
            forward_query,
            rules,
            fallback_url,
            preview,
            verify,
            slug: _,
            domain: _,
        } = patch;
        if let Some(url) = url {
            self.url = Destination::parse(
                &url.ok_or_else(|| Error::invalid("url", "url cannot be cleared"))?,
                engine,
            )?;
        }
        if let Some(title) = title {
            check_line("title", title.as_deref().unwrap_or_default(), MAX_TITLE)?;
            self.is_title_fetched &= title == self.title;
            self.title = title.filter(|title| !title.is_empty());
        }
        if let Some(notes) = notes {
            check_lines("notes", notes.as_deref().unwrap_or_default(), MAX_NOTES)?;
            self.notes = notes.filter(|notes| !notes.is_empty());
        }
        if let Some(tags) = tags {
            self.tags = parse_tags("tags", &tags.unwrap_or_default())?;
        }
        if let Some(metadata) = metadata {
            self.metadata = metadata.as_deref().map(parse_metadata).transpose()?;
        }
        if let Some(start) = starts_at {
            if start.is_some_and(|start| start < Timestamp::UNIX_EPOCH) {
                return Err(Error::invalid("starts_at", "starts_at is before 1970"));
            }
            self.lifespan.starts_at = start.map(Time::from);
        }
        if let Some(end) = expires_at.map(|end| end.map(Time::from)) {
            // A client may send an expired link's own expiry back with its other edits.
            if end != self.lifespan.expires_at && end.is_some_and(|end| end <= engine.clock().now()) {
                return Err(Error::invalid(
                    "expires_at",
                    "expires_at is in the past; to end a link now, disable it",
                ));
            }
            self.lifespan.expires_at = end;
        }
        if self.lifespan.starts_at.zip(self.lifespan.expires_at).is_some_and(|(start, end)| start >= end) {
            return Err(Error::invalid("starts_at", "starts_at must be before expires_at"));
        }
        self.permanent = permanent.map_or(self.permanent, Option::unwrap_or_default);
        self.lifespan.disabled = disabled.map_or(self.lifespan.disabled, Option::unwrap_or_default);
        self.reuse = reuse.map_or(self.reuse, |reuse| reuse.unwrap_or(true));
        self.verify = verify.map_or(self.verify, Option::unwrap_or_default);
        match max_clicks {
            Some(Some(0)) => {
                return Err(Error::invalid(
                    "max_clicks",
                    "max_clicks must be 1 or more; null removes the limit",
                ));
            }
            Some(most) => self.max_clicks = most.map(i64::from),
            None => {}
        }
        let options = &mut self.options;
        options.forward_query = forward_query.map_or(options.forward_query, Option::unwrap_or_default);
        if let Some(password) = password {
            options.password = password.map(|password| password.stored(engine.clock().now())).transpose()?;
        }
        if let Some(rules) = rules {
            options.rules =
                rules.map_or(Ok(Vec::new()), |rules| crate::rules::check(rules, &options.rules, engine))?;
        }
        if let Some(url) = fallback_url {
            options.fallback_url =
                url.map(|url| Destination::parse_in("fallback_url", &url, engine)).transpose()?;
        }
        if let Some(preview) = preview {
            options.preview = preview.map_or(Ok(None), |preview| preview.checked(engine))?;
        }
        Ok(self)
    }
}

/// Trims each tag and drops repeats.
pub(super) fn parse_tags(field: &str, given: &[String]) -> Result<Vec<String>> {
    if given.len() > MAX_TAGS {
        return Err(Error::invalid(field, format!("a link has at most {MAX_TAGS} tags")));
    }
    let mut tags: Vec<String> = Vec::new();
    for (index, tag) in given.iter().enumerate() {
        let field = format!("{field}[{index}]");
        check_line(&field, tag, MAX_TAG)?;
        match tag.trim() {
            "" => return Err(Error::invalid(field, "a tag cannot be empty")),
            tag if tags.iter().any(|kept| kept == tag) => {}
            tag => tags.push(tag.to_owned()),
        }
    }
    Ok(tags)
}

/// Keeps the text itself, so that key order and numbers of any size survive.
fn parse_metadata(raw: &RawValue) -> Result<String> {
    let text = raw.get();
    if text.len() > MAX_METADATA_BYTES {
        return Err(Error::invalid(
            "metadata",
            format!("metadata is larger than {} KiB", MAX_METADATA_BYTES / 1024),
        ));
    }
    match serde_json::from_str(text) {
        Ok(object @ Value::Object(_)) => check_json(&object, 1).map(|()| text.to_owned()),
        Ok(_) => Err(Error::invalid("metadata", "metadata must be a JSON object")),
        Err(error) => Err(Error::invalid("metadata", format!("metadata cannot be read: {error}"))),
    }
}

fn check_json(value: &Value, depth: usize) -> Result<()> {
    let check_text = |text: &str| check_lines("metadata", text, MAX_METADATA_BYTES);
    match value {
        Value::Array(_) | Value::Object(_) if depth > MAX_METADATA_DEPTH => Err(Error::invalid(
            "metadata",
            format!("metadata is nested more than {MAX_METADATA_DEPTH} levels deep"),
        )),
        Value::Array(items) => items.iter().try_for_each(|item| check_json(item, depth + 1)),
        Value::Object(entries) => entries
            .iter()
            .try_for_each(|(key, item)| check_text(key).and_then(|()| check_json(item, depth + 1))),
        Value::String(text) => check_text(text),
        _ => Ok(()),
    }
}
