//! The latest clicks, a page at a time.

use std::sync::Arc;

use brevi_sql::Sql;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::ClickFilter;
use super::view::{ClickView, Found};
use crate::clicks::format::Field;
use crate::clicks::read::{self, Days};
use crate::cursor::{self, check_limit};
use crate::top::Top;
use crate::{Caller, Engine, Result};

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ClickQuery {
    #[param(minimum = 1, maximum = 1000, default = 50)]
    pub limit: Option<usize>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
    #[serde(flatten)]
    #[param(ignore)]
    pub filter: ClickFilter,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ClickPage {
    /// Newest first, with those of bots.
    pub items: Vec<ClickView>,
    /// Null on the last page.
    #[schema(required)]
    pub next_cursor: Option<String>,
    /// Whether the plan's allowance has run out within the period, so that later clicks are left out.
    pub withholding: bool,
    pub tz: String,
}

/// A click's second, link, visitor and origin. Several clicks may have the same.
type Place = [i64; 4];

/// The last place that was shown, and how many of the clicks at it.
#[derive(Clone, Copy)]
pub(super) struct After(Place, i64);

impl After {
    pub(super) const NOTHING: Self = Self([i64::MAX; 4], 0);
}

/// The `limit` newest clicks that follow `after`, and how many followed it in the days that were read.
pub(super) fn newest(
    sql: &Sql,
    days: Days<'_>,
    After(last, mut shown): After,
    limit: usize,
) -> Result<(Vec<(Place, Found)>, usize)> {
    let (mut top, mut seen, mut names) = (Top::new(limit), 0, Vec::new());
    for scans in days.into_values().rev() {
        for mut scan in scans {
            let (mut is_used, index) = (false, names.len());
            while let Some(()) = scan.next(sql, |columns, rows| {
                let (seconds, origins) = (columns.field(Field::Second), columns.field(Field::Origin));
                let (link, visitor) = (columns.links(), columns.visitors());
                for row in rows {
                    let place = [seconds[row].into(), link(row).0, visitor(row) as i64, origins[row].into()];
                    if place[0] >= last[0] && (place > last || place == last && shown > 0) {
                        shown -= i64::from(place == last);
                        continue;
                    }
                    (seen, is_used) = (seen + 1, true);
                    top.offer(place, || (columns.clicks()(row), index));
                }
            })? {}
            names.push(is_used.then(|| scan.run.names(sql)).transpose()?);
        }
        if top.is_full() {
            break;
        }
    }
    let found = top
        .finish()
        .into_iter()
        .filter_map(|(place, (click, index))| Some((place, Found { click, names: names[index].clone()? })));
    Ok((found.collect(), seen))
}

impl Engine {
    pub async fn latest_clicks(self: &Arc<Self>, caller: &Caller, query: ClickQuery) -> Result<ClickPage> {
        let limit = check_limit(query.limit, 50)?;
        let parse =
            |text| cursor::parse("clicks", text).map(|[place @ .., shown]: [i64; 5]| After(place, shown));
        let after = query.cursor.as_deref().map_or(Ok(After::NOTHING), parse)?;
        let (caller, mut selection, period) = self.select(caller, query.filter).await?;
        let withholding = selection.is_withholding();
        selection.seconds.end = after.0[0].saturating_add(1).clamp(0, selection.seconds.end.into()) as u32;
        // One more than a page tells whether there is another.
        let find = move |engine: &Self, sql: &Sql| {
            newest(sql, read::days(engine, sql, &selection)?, after, limit + 1)
        };
        let (mut clicks, _) = self.read_stats(find).await?;
        let has_more = clicks.len() > limit;
        clicks.truncate(limit);
        let next_cursor = clicks.last().filter(|_| has_more).map(|&(last, _)| {
            let before = if last == after.0 { after.1 } else { 0 };
            let shown = before + clicks.iter().filter(|(place, _)| *place == last).count() as i64;
            cursor::write("clicks", &[&last[..], &[shown]].concat())
        });
        let items = self
            .show_clicks(caller.workspace, &period, clicks.into_iter().map(|(_, found)| found).collect())
            .await?;
        Ok(ClickPage { items, next_cursor, withholding, tz: period.zone_name() })
    }
}
