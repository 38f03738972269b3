//! What callers send to make or change a link, before it is checked.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::options::{Password, SocialPreview};
use crate::rules::Rule;

/// A link to make. A `url` and nothing else is a plain link, which may be reused.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewLink {
    /// An http or https URL of up to 32 KiB. Without a scheme it is taken as https.
    #[schema(example = "https://example.com/spring-sale")]
    pub url: String,
    /// 1 to 128 letters, digits, emoji and `-_.~/`. Without it a code is generated.
    pub slug: Option<String>,
    /// One of the workspace's domains. Without it, the main one.
    pub domain: Option<String>,
    /// Up to 1,000 characters.
    pub title: Option<String>,
    /// Up to 10,000 characters.
    pub notes: Option<String>,
    /// Up to 50, of up to 100 characters each.
    pub tags: Option<Vec<String>>,
    /// Any JSON object of up to 16 KiB and 32 levels. It is returned as it was sent.
    #[schema(value_type = Option<Object>)]
    pub metadata: Option<Box<RawValue>>,
    /// Until then the link answers 404.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub starts_at: Option<Timestamp>,
    /// From then the link answers 410. It must be in the future.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub expires_at: Option<Timestamp>,
    /// Redirect with 301 in place of 302. Browsers may then skip the link for 90 seconds.
    pub permanent: Option<bool>,
    pub disabled: Option<bool>,
    /// `false` always makes a new link, and keeps it from being returned for later requests.
    pub reuse: Option<bool>,
    /// After this many visits the link is used up. With 1, every visitor is asked to continue first.
    #[schema(minimum = 1)]
    pub max_clicks: Option<u32>,
    /// What visitors have to give first. It can never be read again.
    #[schema(value_type = Option<String>, format = Password)]
    pub password: Option<Password>,
    /// Whether the visitor's query parameters are added to the destination's.
    pub forward_query: Option<bool>,
    /// Up to 50. Visitors that none matches go to `url`.
    pub rules: Option<Vec<Rule>>,
    /// Where visitors go once the link has expired or is used up.
    pub fallback_url: Option<String>,
    pub preview: Option<SocialPreview>,
    /// The name of one of the workspace's UTM presets, whose parameters are added to `url` and to the rules' destinations.
    pub utm_preset: Option<String>,
    /// Whether each destination is fetched first, and refused if it does not answer. It holds for later edits too.
    pub verify: Option<bool>,
    /// Whether a link without a title gets that of its destination, in the background. Without it, as the
    /// workspace's settings say.
    pub fetch_title: Option<bool>,
    /// In place of `expires_at`, counted from now. Unlike a time worked out by the caller, it is the same in a retry.
    #[serde(skip_deserializing)]
    #[schema(ignore)]
    pub lifetime: Option<std::time::Duration>,
}

/// Changes to a link. An absent field stays and `null` clears. The limits are those of a new link.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
pub struct LinkPatch {
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = String, required = false)]
    pub url: Option<Option<String>>,
    /// The slug before stays as an alias.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = String, required = false)]
    pub slug: Option<Option<String>>,
    /// The slug on the domain before stays as an alias. Null is the main domain.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub domain: Option<Option<String>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub title: Option<Option<String>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub notes: Option<Option<String>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub tags: Option<Option<Vec<String>>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub metadata: Option<Option<Box<RawValue>>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub starts_at: Option<Option<Timestamp>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub expires_at: Option<Option<Timestamp>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub permanent: Option<Option<bool>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub disabled: Option<Option<bool>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub reuse: Option<Option<bool>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub max_clicks: Option<Option<u32>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = Password)]
    pub password: Option<Option<Password>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub forward_query: Option<Option<bool>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub rules: Option<Option<Vec<Rule>>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub fallback_url: Option<Option<String>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub preview: Option<Option<SocialPreview>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub verify: Option<Option<bool>>,
}

/// Tells a field that is `null` from one that is absent.
pub(crate) fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    input: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(input).map(Some)
}
