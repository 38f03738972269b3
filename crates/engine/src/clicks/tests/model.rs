//! The naive count that every answer is compared with.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::World;
use crate::clicks::{DAY, Dimension, PERSON, UNKNOWN};
use crate::{ClickFilter, ClickQuery, Format, Interval, LinkQuery, Sort, StatsQuery, Time};

#[derive(Clone, Debug)]
pub struct Fact {
    pub link: usize,
    pub second: u32,
    pub visitor: u64,
    pub count: u32,
    pub is_bot: bool,
    pub country: &'static str,
    pub referrer: String,
}

impl Fact {
    pub fn new(link: usize, second: u32, visitor: u64) -> Self {
        Self {
            link,
            second,
            visitor: PERSON | visitor,
            count: 1,
            is_bot: false,
            country: UNKNOWN,
            referrer: UNKNOWN.into(),
        }
    }

    pub fn value(&self, dimension: Dimension) -> &str {
        match dimension {
            Dimension::Country => self.country,
            Dimension::Referrer => &self.referrer,
            _ => UNKNOWN,
        }
    }

    fn time(&self) -> Timestamp {
        Time::from_second(self.second).into()
    }
}

/// What a wall clock and a calendar call the step that `time` is in.
fn label(time: Timestamp, zone: &TimeZone, interval: Interval) -> String {
    let form = ["%F %H %z", "%F", "%G-%V", "%Y-%m"][interval as usize];
    time.to_zoned_datetime(zone.clone()).strftime(form).to_string()
}

fn zone_of(filter: &ClickFilter) -> TimeZone {
    TimeZone::get(filter.tz.as_deref().unwrap_or("UTC")).unwrap()
}

impl World {
    /// The first workspace's clicks that pass `filter`, oldest first.
    fn matching(&self, filter: &ClickFilter) -> Vec<&Fact> {
        let zone = zone_of(filter);
        let passes = |fact: &&Fact| {
            let date = || zone.to_datetime(fact.time()).date().to_string();
            let is_from = |from: &String| {
                from.parse().map_or_else(|_| date() >= *from, |from: Timestamp| fact.time() >= from)
            };
            let is_to =
                |to: &String| to.parse().map_or_else(|_| date() <= *to, |to: Timestamp| fact.time() < to);
            self.links[fact.link].1 == 0
                && (filter.tag.is_none() || fact.link.is_multiple_of(3))
                && filter.link.iter().all(|id| *id == self.id(fact.link))
                && filter.slug.iter().all(|slug| *slug == format!("n{}", fact.link))
                && Dimension::ALL
                    .iter()
                    .all(|&of| filter.dimensions.get(of.name()).is_none_or(|value| value == fact.value(of)))
                && filter.from.iter().all(is_from)
                && filter.to.iter().all(is_to)
        };
        let mut facts: Vec<_> = self.facts.iter().filter(passes).collect();
        facts.sort_by_key(|fact| fact.second);
        facts
    }

    pub async fn check_stats(&self, filter: &ClickFilter, interval: Interval) {
        let query = StatsQuery {
            bots: None,
            interval: Some(interval),
            limit: Some(1000),
            compare: None,
            filter: filter.clone(),
        };
        let (stats, zone) = (self.engine.stats(&self.callers[0], query).await.unwrap(), zone_of(filter));
        let (mut totals, mut seen, mut series) = ([0; 3], HashSet::new(), BTreeMap::<_, (u64, u64)>::new());
        let mut by = BTreeMap::<_, u64>::new();
        for fact in self.matching(filter) {
            let count = u64::from(fact.count);
            if fact.is_bot {
                totals[2] += count;
                continue;
            }
            let is_new = u64::from(
                fact.visitor >= PERSON && seen.insert((fact.link, fact.visitor, fact.second / DAY)),
            );
            let point = series.entry(label(fact.time(), &zone, interval)).or_default();
            (totals[0], totals[1], *point) =
                (totals[0] + count, totals[1] + is_new, (point.0 + count, point.1 + is_new));
            for (name, value) in [
                ("country", fact.country.into()),
                ("referrer", fact.referrer.clone()),
                ("slug", format!("n{}", fact.link)),
            ] {
                *by.entry((name, value)).or_default() += count;
            }
        }
        let figures = &stats.figures;
        assert_eq!([figures.clicks, figures.visitors, figures.bots], totals, "{filter:?}");
        let points = figures.series.iter().map(|point| {
            (label(point.start.parse().unwrap(), &zone, interval), (point.clicks, point.visitors))
        });
        let mut points: BTreeMap<_, _> = points.collect();
        assert_eq!(points.len(), figures.series.len(), "a step comes twice");
        points.retain(|_, point| point.0 > 0);
        assert_eq!(points, series, "{filter:?}");
        assert!(
            stats.by.values().all(|shares| shares.iter().map(|share| share.clicks).sum::<u64>() == totals[0])
        );
        let shares = ["country", "referrer", "slug"]
            .map(|name| stats.by[name].iter().map(move |share| ((name, share.value.clone()), share.clicks)));
        assert_eq!(BTreeMap::from_iter(shares.into_iter().flatten()), by, "{filter:?}");
    }

    /// Pages through the latest clicks and the export.
    pub async fn check_clicks(&self, filter: &ClickFilter) {
        let describe = |fact: &&Fact| (fact.time(), format!("n{}", fact.link), fact.referrer.clone());
        let mut expected: Vec<_> = self.matching(filter).iter().map(describe).collect();
        expected.sort();
        let (mut listed, mut cursor) = (Vec::new(), None);
        loop {
            let query = ClickQuery {
                limit: Some((expected.len() / 5).clamp(1, 1000)),
                cursor,
                filter: filter.clone(),
            };
            let page = self.engine.latest_clicks(&self.callers[0], query).await.unwrap();
            let describe = |click: &crate::stats::view::ClickView| {
                (click.time.parse().unwrap(), click.slug.clone(), click.values["referrer"].clone())
            };
            listed.extend(page.items.iter().map(describe));
            cursor = page.next_cursor;
            if cursor.is_none() {
                break;
            }
        }
        assert!(listed.is_sorted_by(|newer: &(Timestamp, _, _), older| newer.0 >= older.0));
        listed.sort();
        assert!(listed == expected, "{filter:?}");

        let file = String::from_utf8(self.export(filter, Format::Jsonl).await).unwrap();
        let rows = file.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
        let text = |row: &serde_json::Value, name: &str| row[name].as_str().unwrap().to_owned();
        let mut exported: Vec<_> = rows
            .map(|row| (text(&row, "time").parse().unwrap(), text(&row, "slug"), text(&row, "referrer")))
            .collect();
        exported.sort();
        assert!(exported == expected, "{filter:?}");
    }

    pub async fn export(&self, filter: &ClickFilter, format: Format) -> Vec<u8> {
        let (mut export, mut file) =
            (self.engine.export_clicks(&self.callers[0], filter.clone(), format).await.unwrap(), Vec::new());
        while let Some(part) = export.next().await.unwrap() {
            file.extend(part);
        }
        file
    }

    /// The list of links, sorted by clicks.
    pub async fn check_counts(&self) {
        let mut expected = Vec::from_iter((0..self.links.len() - 3).map(|link| (0, self.id(link), None)));
        for fact in self.matching(&ClickFilter::default()).into_iter().filter(|fact| !fact.is_bot) {
            expected[fact.link].0 += u64::from(fact.count);
            expected[fact.link].2 = Some(fact.time());
        }
        expected.sort_by(|a, b| b.cmp(a));
        let (mut listed, mut cursor) = (Vec::new(), None);
        while listed.len() < expected.len() {
            let query =
                LinkQuery { sort: Some(Sort::Clicks), limit: Some(900), cursor, ..LinkQuery::default() };
            let page = self.engine.list_links(&self.callers[0], false, query).await.unwrap();
            listed.extend(page.items.into_iter().map(|link| (link.clicks, link.id, link.last_click_at)));
            cursor = page.next_cursor;
        }
        assert!(listed == expected);
    }
}
