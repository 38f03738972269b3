//! Sink's JSON: one export or backup, or several pages of one, one after another.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{BufReader, Read};

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::json;
use serde_json::value::RawValue;

use super::{Each, Source, Text};
use crate::transfer::lines::{Lines, Watched};
use crate::transfer::sheet::{Header, unreadable};
use crate::transfer::{Field, fields};
use crate::{Error, Result};

pub(super) struct Sink(pub Text);

pub(super) fn is_export(start: &str) -> bool {
    start.trim_start().starts_with('{') && start.contains("\"exportedAt\"") && start.contains("\"links\"")
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Link {
    slug: String,
    url: String,
    created_at: Option<i64>,
    updated_at: Option<i64>,
    expiration: Option<i64>,
    comment: Option<String>,
    title: Option<String>,
    description: Option<String>,
    image: Option<String>,
    apple: Option<String>,
    google: Option<String>,
    geo: Option<BTreeMap<String, String>>,
    redirect_with_query: Option<bool>,
    tags: Option<Vec<String>>,
    password: Option<String>,
}

impl Link {
    fn cells(self) -> [(Field, String); 12] {
        let devices = [("iOS", self.apple), ("Android", self.google)].into_iter();
        let devices = devices.filter_map(|(os, url)| {
            Some(json!({"when": {"os": [os]}, "url": url.filter(|url| !url.is_empty())?}))
        });
        let mut countries = BTreeMap::<_, Vec<_>>::new();
        self.geo
            .into_iter()
            .flatten()
            .for_each(|(country, url)| countries.entry(url).or_default().push(country));
        let countries =
            countries.into_iter().map(|(url, countries)| json!({"when": {"country": countries}, "url": url}));
        // An image that Sink keeps itself is a path, and stays there.
        let image = self.image.filter(|image| image.contains("://"));
        let time = |second: Option<i64>| second.map(|second| second.to_string()).unwrap_or_default();
        [
            (Field::Slug, self.slug),
            (Field::Url, self.url),
            (Field::Title, self.title.clone().unwrap_or_default()),
            (Field::Notes, self.comment.unwrap_or_default()),
            (Field::Tags, json!(self.tags.unwrap_or_default()).to_string()),
            (Field::CreatedAt, time(self.created_at)),
            (Field::UpdatedAt, time(self.updated_at)),
            (Field::ExpiresAt, time(self.expiration)),
            (Field::ForwardQuery, self.redirect_with_query.unwrap_or(false).to_string()),
            (Field::PasswordHash, self.password.unwrap_or_default()),
            (Field::Rules, json!(Vec::from_iter(devices.chain(countries))).to_string()),
            (
                Field::Preview,
                json!({"title": self.title, "description": self.description, "image_url": image}).to_string(),
            ),
        ]
    }
}

/// Hands on each item of a page's `links`, and stops if that says so.
struct Items<'a>(&'a mut dyn FnMut(&RawValue) -> bool);

impl<'de> DeserializeSeed<'de> for &mut Items<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Items<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an export of Sink's")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut page: A) -> Result<(), A::Error> {
        while let Some(key) = page.next_key::<String>()? {
            if key == "links" {
                page.next_value_seed(&mut *self)?
            } else {
                page.next_value::<IgnoredAny>().map(drop)?
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element::<Box<RawValue>>()? {
            (self.0)(&item).then_some(()).ok_or_else(|| de::Error::custom("stopped"))?;
        }
        Ok(())
    }
}

impl Source for Sink {
    fn kind(&self) -> &'static str {
        "Sink's export"
    }

    fn progress(&self, _: u64) -> f64 {
        self.0.progress()
    }

    fn links(&self, _: &mut Header, each: Each<'_>) -> Result<()> {
        let (lines, mut number, mut failure) = (std::cell::RefCell::<Lines>::default(), 0, None::<Error>);
        let mut take = |item: &RawValue| {
            number += 1;
            lines.borrow_mut().row_ends_here();
            failure = match serde_json::from_str(item.get()).map(Link::cells) {
                Ok(cells) => each(
                    number,
                    Ok(&fields::cells(cells.iter().map(|(field, text)| (*field, text.as_str())))),
                ),
                Err(error) => each(number, Err(&error.to_string())),
            }
            .err();
            failure.is_none()
        };
        let mut input = BufReader::new(Watched(self.0.decoded()?, &lines));
        let mut read = || {
            while let Some(start) =
                input.by_ref().bytes().find(|byte| !byte.as_ref().is_ok_and(u8::is_ascii_whitespace))
            {
                let start = [start.map_err(serde_json::Error::io)?];
                Items(&mut take)
                    .deserialize(&mut serde_json::Deserializer::from_reader(start.chain(&mut input)))?;
            }
            serde_json::Result::Ok(())
        };
        let outcome = read();
        failure.map_or_else(|| outcome.map_err(unreadable), Err)
    }
}
