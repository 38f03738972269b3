//! Rules, which send visitors to other destinations by who they are, when they come, or by lot.

mod check;
mod labels;
mod program;
pub mod shlink;
mod visitor;
mod window;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub(crate) use self::check::check;
pub(crate) use self::program::{Choice, Program};
pub(crate) use self::visitor::{TRAITS, Visitor};
use self::window::Window;

/// The first rule whose conditions all hold decides. It has either a `url` or a `split`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// What statistics call it. Without it, a number that stays with it when it is moved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) name: Option<String>,
    /// Without it, the rule always matches.
    #[serde(default)]
    when: Conditions,
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    /// 2 to 10 destinations, among which visitors are shared out by weight.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) split: Option<Vec<Variant>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Variant {
    /// What statistics call it. Without it, a letter from A.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    url: String,
    /// From 0 to 10,000. Without it, 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    weight: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Conditions {
    /// Two-letter codes.
    #[serde(skip_serializing_if = "Option::is_none")]
    country: Option<Values>,
    /// `desktop`, `mobile`, `tablet` or `other`.
    #[serde(skip_serializing_if = "Option::is_none")]
    device: Option<Values>,
    #[serde(skip_serializing_if = "Option::is_none")]
    os: Option<Values>,
    #[serde(skip_serializing_if = "Option::is_none")]
    browser: Option<Values>,
    /// The visitor's first language, such as `de`. With a region, such as `de-AT`, only that one.
    #[serde(skip_serializing_if = "Option::is_none")]
    language: Option<Values>,
    /// Hosts, each with its subdomains, or `direct`.
    #[serde(skip_serializing_if = "Option::is_none")]
    referrer: Option<Values>,
    /// Values for parameters of the visit's query, by name. `*` is any value.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    query: BTreeMap<String, Values>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<Time>,
}

/// Any of these values, or none of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = r#"it must be a list of texts, such as ["a"], or {"not": ["a"]}"#
)]
#[schema(as = RuleValues)]
enum Values {
    Is(Vec<String>),
    IsNot { not: Vec<String> },
}

/// Within a window, or outside it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = r#"it must be a window, with any of the texts from, to, start, end and tz and the list days, or {"not": WINDOW}"#
)]
#[schema(as = RuleTime)]
enum Time {
    Outside { not: Window },
    Within(Window),
}

impl Conditions {
    /// In the order of [`TRAITS`].
    fn traits(&self) -> [&Option<Values>; TRAITS.len()] {
        [&self.country, &self.device, &self.os, &self.browser, &self.language, &self.referrer]
    }

    fn traits_mut(&mut self) -> [&mut Option<Values>; TRAITS.len()] {
        [
            &mut self.country,
            &mut self.device,
            &mut self.os,
            &mut self.browser,
            &mut self.language,
            &mut self.referrer,
        ]
    }
}

impl Values {
    /// Whether it is "is not", and the values.
    fn parts(&self) -> (bool, &[String]) {
        match self {
            Self::Is(values) => (false, values),
            Self::IsNot { not } => (true, not),
        }
    }
}

impl Time {
    fn parts(&self) -> (bool, &Window) {
        match self {
            Self::Within(window) => (false, window),
            Self::Outside { not } => (true, not),
        }
    }
}

impl Rule {
    pub(crate) fn label(&self, index: usize) -> String {
        self.name.clone().unwrap_or_else(|| labels::number(index))
    }

    pub(crate) fn urls(&self) -> impl Iterator<Item = &str> {
        self.url.as_deref().into_iter().chain(self.split.iter().flatten().map(Variant::url))
    }

    pub(crate) fn urls_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.url.iter_mut().chain(self.split.iter_mut().flatten().map(|variant| &mut variant.url))
    }
}

impl Variant {
    pub(crate) fn label(&self, index: usize) -> String {
        self.name.clone().unwrap_or_else(|| labels::letter(index))
    }

    pub(crate) fn weight(&self) -> u32 {
        self.weight.unwrap_or(1)
    }

    pub(crate) fn url(&self) -> &str {
        &self.url
    }
}
