//! Statistics: totals, a series and every breakdown, all from one pass over one snapshot.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::entrances::by_slug;
use super::period::Period;
use super::series::{Point, series};
use super::sums::Sums;
use super::{ClickFilter, Interval};
use crate::clicks::{Dimension, OTHER, Rank, Selection};
use crate::cursor::check_limit;
use crate::top::Top;
use crate::{Caller, Engine, Result};

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct StatsQuery {
    /// `day` by default, or `month` where days would be too many.
    #[param(inline)]
    pub interval: Option<Interval>,
    /// The most rows of each breakdown. The rest are added up as `other`.
    #[param(minimum = 1, maximum = 1000, default = 100)]
    pub limit: Option<usize>,
    /// Whether to add the period of the same length before `from`.
    pub compare: Option<bool>,
    /// Whether bots' visits count as `clicks` too, in every figure.
    pub bots: Option<bool>,
    #[serde(flatten)]
    #[param(ignore)]
    pub filter: ClickFilter,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Stats {
    #[serde(flatten)]
    pub figures: Figures,
    /// The clicks past the plan's monthly allowance. Each breakdown but `slug` has them as `withheld`. With a filter
    /// by a dimension they are in no other figure, since it is not told which of them pass it.
    pub withheld: u64,
    pub tz: String,
    pub interval: Interval,
    /// For each dimension, its values from the most clicked down. Each adds up to `clicks`.
    pub by: BTreeMap<&'static str, Vec<Row>>,
    pub top_links: Vec<TopLink>,
    /// Only with `compare`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous: Option<Figures>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Figures {
    /// Visits by people.
    pub clicks: u64,
    /// How many different pairs of address and agent those had, for each link and UTC day.
    pub visitors: u64,
    /// Visits by bots, `HEAD` requests and prefetches.
    pub bots: u64,
    /// It has no gaps, and adds up to `clicks` and `visitors`.
    pub series: Vec<Point>,
}

#[derive(Debug, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = BreakdownRow)]
pub struct Row {
    pub value: String,
    pub clicks: u64,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct TopLink {
    pub id: String,
    pub slug: String,
    pub short_url: String,
    #[schema(required)]
    pub title: Option<String>,
    pub clicks: u64,
}

impl Figures {
    fn new(sums: &Sums, period: &Period, interval: Interval, now: Timestamp) -> Result<Self> {
        let (total, series) = (sums.total, series(period, interval, &sums.quarters, now)?);
        Ok(Self { clicks: total.clicks, visitors: total.visitors, bots: total.bots, series })
    }
}

/// The `limit` commonest values, and then what is left of `total`.
fn breakdown<'a>(values: impl Iterator<Item = (&'a str, u64)>, limit: usize, total: u64) -> Vec<Row> {
    let mut top = Top::new(limit);
    values
        .filter(|(value, _)| *value != OTHER)
        .for_each(|(value, clicks)| top.offer((clicks, Reverse(value)), || ()));
    let mut shares = Vec::from_iter(
        top.finish().into_iter().map(|((clicks, value), ())| Row { value: value.0.into(), clicks }),
    );
    let rest = total - shares.iter().map(|share| share.clicks).sum::<u64>();
    shares.extend((rest > 0).then(|| Row { value: OTHER.into(), clicks: rest }));
    shares
}

impl Engine {
    pub async fn stats(self: &Arc<Self>, caller: &Caller, query: StatsQuery) -> Result<Stats> {
        let (limit, interval) = (check_limit(query.limit, 100)?, query.interval);
        let (caller, selection, period) = self.select(caller, query.filter).await?;
        let selection = Selection { counts_bots: query.bots.unwrap_or_default(), ..selection };
        let now = self.clock().now().into();
        let previous = query.compare.unwrap_or_default().then(|| period.previous(now)).transpose()?;
        let (mut stats, ranks, marked) = self
            .read_stats(move |engine, sql| {
                let detail = Sums::of(engine, sql, &selection)?;
                let unfiltered = |withheld| {
                    Sums::of(engine, sql, &Selection { withheld, filters: Vec::new(), ..selection.clone() })
                };
                let (is_filtered, is_withholding) =
                    (!selection.filters.is_empty(), !selection.withheld.is_empty());
                let whole = is_withholding.then(|| unfiltered(Vec::new())).transpose()?;
                let shown = if is_withholding && is_filtered {
                    unfiltered(selection.withheld.clone())?.total
                } else {
                    detail.total
                };
                let withheld = whole.as_ref().map_or(0, |whole| whole.total.clicks - shown.clicks);
                // Withheld clicks are still counted, unless a filter would give their detail away.
                let sums = whole.as_ref().filter(|_| !is_filtered).unwrap_or(&detail);
                let selection =
                    if is_filtered { selection } else { Selection { withheld: Vec::new(), ..selection } };
                let by_step =
                    |interval| Figures::new(sums, &period, interval, now).map(|figures| (figures, interval));
                let (figures, interval) = interval
                    .map_or_else(|| by_step(Interval::Day).or_else(|_| by_step(Interval::Month)), by_step)?;
                let previous = previous.map(|period| {
                    Figures::new(
                        &Sums::of(engine, sql, &Selection { seconds: period.seconds(), ..selection })?,
                        &period,
                        interval,
                        now,
                    )
                });
                let by = Dimension::shown().zip(&detail.values).map(|(dimension, values)| {
                    let mut shares = breakdown(values.iter(), limit, detail.total.clicks);
                    shares.extend(
                        (withheld > 0 && !is_filtered)
                            .then(|| Row { value: "withheld".into(), clicks: withheld }),
                    );
                    (dimension.name(), shares)
                });
                let marked = sums.values[Dimension::Alias as usize]
                    .iter()
                    .map(|(mark, clicks)| (mark.to_owned(), clicks))
                    .collect();
                let mut top = Top::new(limit);
                sums.links
                    .iter()
                    .for_each(|(&link, &clicks)| top.offer(Rank { clicks: clicks as i64, link }, || ()));
                let (by, previous, tz) = (by.collect(), previous.transpose()?, period.zone_name());
                Ok((
                    Stats { figures, withheld, tz, interval, by, top_links: Vec::new(), previous },
                    top.finish(),
                    marked,
                ))
            })
            .await?;
        let labels =
            self.labels(caller.workspace, ranks.iter().map(|(rank, ())| rank.link).collect()).await?;
        let top = || {
            ranks
                .iter()
                .filter_map(|(rank, ())| Some((rank.link, labels.get(&rank.link)?, rank.clicks as u64)))
        };
        stats.top_links = Vec::from_iter(top().map(|(link, label, clicks)| {
            let own = self.alias(label.names.primary());
            TopLink {
                id: link.to_string(),
                slug: own.slug,
                short_url: own.short_url,
                title: label.title.clone(),
                clicks,
            }
        }));
        let slugs = by_slug(top(), &marked);
        stats.by.insert("slug", breakdown(slugs.into_iter(), limit, stats.figures.clicks));
        Ok(stats)
    }
}
