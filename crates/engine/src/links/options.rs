//! The fields that make a link more than a redirect, and their checks. Most links have none.

use std::fmt;

use foldhash::HashMap;
use serde::{Deserialize, Serialize, Serializer};
use utoipa::ToSchema;

use crate::destinations::Destination;
use crate::rules::Rule;
use crate::store::Codec;
use crate::text::check_line;
use crate::{Engine, Error, Result, Time};

const MAX_PASSWORD_BYTES: usize = 1024;
/// Each takes some 20 ms to hash.
const MAX_PASSWORDS_A_REQUEST: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Options {
    pub rules: Vec<Rule>,
    pub forward_query: bool,
    pub password: Option<StoredPassword>,
    pub fallback_url: Option<Destination>,
    pub preview: Option<SocialPreview>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StoredPassword {
    /// Empty in the change log.
    pub hash: String,
    pub set_at: Time,
}

/// What chat apps and social sites show for the link, in place of what the destination says of itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SocialPreview {
    /// Up to 300 characters.
    pub title: Option<String>,
    /// Up to 1,000 characters.
    pub description: Option<String>,
    pub image_url: Option<String>,
}

/// A password as a request gives it. It is never written out, not even into the request's own hash.
#[derive(Clone, Deserialize)]
#[serde(from = "String")]
pub struct Password {
    text: String,
    hash: String,
}

impl From<String> for Password {
    fn from(text: String) -> Self {
        Self { text, hash: String::new() }
    }
}

impl Serialize for Password {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bool(true)
    }
}

impl fmt::Debug for Password {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Password")
    }
}

impl Password {
    fn is_usable(&self) -> bool {
        (1..=MAX_PASSWORD_BYTES).contains(&self.text.len())
    }

    pub(super) fn stored(self, now: Time) -> Result<StoredPassword> {
        if !self.is_usable() {
            return Err(Error::invalid(
                "password",
                format!("a password has 1 to {MAX_PASSWORD_BYTES} bytes; null removes it"),
            ));
        }
        Ok(StoredPassword { hash: self.hash, set_at: now })
    }
}

impl Options {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Each with its field.
    pub(crate) fn destinations(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let fallback = self.fallback_url.iter().map(|url| ("fallback_url", url.as_str()));
        fallback.chain(self.rules.iter().flat_map(|rule| rule.urls()).map(|url| ("rules", url)))
    }

    pub(crate) fn decode(codec: &Codec, stored: Option<&str>) -> Result<Self, brevi_sql::Error> {
        stored.map_or(Ok(Self::default()), |stored| codec.decode_record(stored))
    }
}

impl SocialPreview {
    /// `None` if it has nothing in it.
    pub(super) fn checked(self, engine: &Engine) -> Result<Option<Self>> {
        let [title, description, image] = [self.title, self.description, self.image_url]
            .map(|text| text.filter(|text| !text.trim().is_empty()));
        check_line("preview.title", title.as_deref().unwrap_or_default(), 300)?;
        check_line("preview.description", description.as_deref().unwrap_or_default(), 1000)?;
        let image_url = image
            .map(|url| Destination::parse_in("preview.image_url", &url, engine))
            .transpose()?
            .map(Destination::into_string);
        Ok(Some(Self { title, description, image_url }).filter(|preview| *preview != Self::default()))
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of::<Self>()
            + [&self.title, &self.description, &self.image_url]
                .into_iter()
                .flatten()
                .map(String::len)
                .sum::<usize>()
    }
}

impl Engine {
    /// Gives the passwords of one request their hashes, before any write waits on that.
    pub(super) async fn hash_passwords(&self, mut passwords: Vec<&mut Password>) -> Result<()> {
        passwords.retain(|password| password.is_usable());
        let mut hashes: HashMap<String, String> =
            passwords.iter().map(|password| (password.text.clone(), String::new())).collect();
        if hashes.len() > MAX_PASSWORDS_A_REQUEST {
            return Err(Error::invalid(
                "password",
                format!("a request has at most {MAX_PASSWORDS_A_REQUEST} different passwords; send several"),
            ));
        }
        for (text, hash) in &mut hashes {
            *hash = self.hasher.hash(text).await?;
        }
        passwords.into_iter().for_each(|password| password.hash.clone_from(&hashes[&password.text]));
        Ok(())
    }
}
