//! A MySQL dump of YOURLS. Its tables are known by their columns, since their prefix is a setting.

use super::dump::{self, Record};
use super::{Each, Source, Text};
use crate::Result;
use crate::transfer::sheet::{Header, NOT_UTF8, refuse};
use crate::transfer::{Field, click_row, fields};

/// In their usual order.
const LINKS: [&str; 6] = ["keyword", "url", "title", "timestamp", "ip", "clicks"];
const LOG: [&str; 7] =
    ["click_id", "click_time", "shorturl", "referrer", "user_agent", "ip_address", "country_code"];

pub(super) struct Yourls(pub Text);

/// The values of `wanted`, if the record is of the table that has them.
fn pick<'a, const N: usize>(record: &Record<'a>, suffix: &str, wanted: [&str; N]) -> Option<[&'a [u8]; N]> {
    let place = |index: usize| match record.columns {
        [] => record.table.ends_with(suffix).then_some(index),
        columns => columns.iter().position(|name| name == wanted[index]),
    };
    let values = Vec::from_iter((0..N).map_while(|index| Some(record.values.get(place(index)?)?.as_slice())));
    values.try_into().ok()
}

impl Source for Yourls {
    fn kind(&self) -> &'static str {
        "a YOURLS dump"
    }

    fn progress(&self, _: u64) -> f64 {
        self.0.progress()
    }

    fn links(&self, _: &mut Header, each: Each<'_>) -> Result<()> {
        let mut table = None;
        dump::read(self.0.decoded()?, |record| {
            let Some(values) = pick(&record, "url", LINKS) else { return Ok(()) };
            if table.get_or_insert_with(|| record.table.to_owned()) != record.table {
                return Err(refuse(format!(
                    "the dump has a second table of links, `{}`; dump one YOURLS at a time",
                    record.table
                )));
            }
            let [Ok(slug), Ok(url), Ok(title), Ok(time), _, Ok(clicks)] = values.map(str::from_utf8) else {
                return each(record.line, Err(NOT_UTF8));
            };
            let cells = [
                (Field::Slug, slug),
                (Field::Url, url),
                (Field::Title, title),
                (Field::CreatedAt, time),
                (Field::Clicks, clicks),
            ];
            each(record.line, Ok(&fields::cells(cells)))
        })?;
        table
            .map(drop)
            .ok_or_else(|| refuse("the dump has no rows in a table like YOURLS's `yourls_url`".into()))
    }

    fn clicks(&self, each: Each<'_>) -> Result<()> {
        dump::read(self.0.decoded()?, |record| {
            let Some(values) = pick(&record, "log", LOG) else { return Ok(()) };
            let [id, time, slug, referrer, agent, address, country] = values.map(String::from_utf8_lossy);
            let agent = if agent == "-" { "" } else { &agent };
            let cells = [
                ("id", &*id),
                ("time", &time),
                ("slug", &slug),
                ("visitor", &address),
                ("user_agent", agent),
            ];
            each(
                record.line,
                Ok(&click_row::cells(
                    cells.into_iter().chain([("referrer", &*referrer), ("country", &country)]),
                )),
            )
        })
    }
}
