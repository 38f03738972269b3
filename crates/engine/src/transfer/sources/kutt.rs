//! Kutt's SQLite file. It counts each dimension by the hour, so the clicks that are made from it add up to
//! the same breakdowns, but pair countries, referrers, browsers and systems at random.

use std::collections::BTreeMap;
use std::iter::repeat_n;

use super::database::Database;
use super::{Each, Source};
use crate::Result;
use crate::transfer::sheet::{Header, refuse};
use crate::transfer::{Field, click_row};

const MAX_CLICKS: f64 = 200e6;
const BROWSERS: [&str; 6] = ["Chrome", "Edge", "Firefox", "Internet Explorer", "Opera", "Safari"];
const SYSTEMS: [&str; 5] = ["Android", "iOS", "Linux", "macOS", "Windows"];

pub(super) struct Kutt {
    database: Database,
    links: f64,
}

impl Kutt {
    pub(super) fn new(database: Database) -> Result<Self> {
        if database.number("SELECT total(max(CAST(total AS INTEGER), 0)) FROM visits")? > MAX_CLICKS {
            return Err(refuse("the file has more than 200 million clicks".into()));
        }
        Ok(Self { links: database.number("SELECT count(*) FROM links")?, database })
    }
}

/// Each name as often as its count says, and then `other` for ever.
fn spread<'a>(counts: impl Iterator<Item = (&'a str, usize)>) -> impl Iterator<Item = &'a str> {
    counts.flat_map(|(name, count)| repeat_n(name, count)).chain(std::iter::repeat("other"))
}

impl Source for Kutt {
    fn kind(&self) -> &'static str {
        "Kutt's database"
    }

    fn progress(&self, line: u64) -> f64 {
        (line as f64 / self.links).min(1.0)
    }

    fn links(&self, _: &mut Header, each: Each<'_>) -> Result<()> {
        use Field::{
            Clicks, CreatedAt, Disabled, Domain, ExpiresAt, PasswordHash, Slug, Title, UpdatedAt, Url,
        };
        self.database.links(
            "SELECT l.address, d.address, target, description, l.banned OR coalesce(d.banned, 0), password, expire_in, visit_count,
                l.created_at, l.updated_at
             FROM links l LEFT JOIN domains d ON d.id = l.domain_id
             UNION ALL SELECT '/', address, homepage, NULL, 0, NULL, NULL, 0, NULL, NULL FROM domains WHERE homepage <> '' AND NOT banned",
            &[Slug, Domain, Url, Title, Disabled, PasswordHash, ExpiresAt, Clicks, CreatedAt, UpdatedAt],
            each,
        )
    }

    fn clicks(&self, each: Each<'_>) -> Result<()> {
        let select = "SELECT v.id, l.address, d.address, v.created_at, CAST(total AS INTEGER), countries, referrers,
                br_chrome, br_edge, br_firefox, br_ie, br_opera, br_safari, os_android, os_ios, os_linux, os_macos, os_windows
            FROM visits v JOIN links l ON l.id = v.link_id LEFT JOIN domains d ON d.id = l.domain_id";
        self.database.rows(select, |number, values| {
            let Some([id, slug, domain, time, total, countries, referrers, counters @ ..]) = values else {
                return Ok(());
            };
            let [countries, referrers] = [countries, referrers].map(|json| {
                serde_json::from_str::<BTreeMap<String, usize>>(&json.replace("[dot]", "."))
                    .unwrap_or_default()
            });
            let [mut countries, mut referrers] = [&countries, &referrers]
                .map(|counts| spread(counts.iter().map(|(name, count)| (name.as_str(), *count))));
            let counts = counters.iter().map(|count| count.parse().unwrap_or(0));
            let mut browsers = spread(BROWSERS.into_iter().zip(counts.clone()));
            let mut systems = spread(SYSTEMS.into_iter().zip(counts.skip(BROWSERS.len())));
            (0..total.parse().unwrap_or(0)).try_for_each(|index| {
                // The hour may have more clicks in a fresher file, which then pair differently.
                let id = click_row::fixed_id(index, id.parse().unwrap_or(number));
                let drawn = [
                    ("country", countries.next()),
                    ("referrer", referrers.next()),
                    ("browser", browsers.next()),
                    ("os", systems.next()),
                ];
                let cells = [("id", id.as_str()), ("slug", slug), ("domain", domain), ("time", time)];
                each(
                    number,
                    Ok(&click_row::cells(
                        cells.into_iter().chain(drawn.map(|(name, value)| (name, value.unwrap_or_default()))),
                    )),
                )
            })
        })
    }
}
