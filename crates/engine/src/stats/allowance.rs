//! A plan's monthly clicks with detail. Every click is stored whole, and later ones are only left out
//! of what is shown, so a larger plan brings them back.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use brevi_sql::{Sql, values};
use jiff::tz::TimeZone;

use super::Interval;
use super::sums::Sums;
use crate::clicks::format::{Field, QUARTER};
use crate::clicks::{Links, Selection, read};
use crate::error::damaged;
use crate::ids::{UserId, WorkspaceId};
use crate::plans::Terms;
use crate::{Caller, Engine, Result, Role, Time};

/// The UTC month that `second` is in.
fn month(second: u32) -> Result<Range<u32>> {
    let (start, end) =
        Interval::Month.around(Time::from_second(second).into(), &TimeZone::UTC).map_err(damaged)?;
    Ok(Time::from(start).second()..Time::from(end).second())
}

impl Engine {
    /// The spans, from the month of `from` on, whose detail the caller may not see. Each runs from the
    /// second after the one that used the allowance up, to the end of its month.
    pub(super) async fn withheld(self: &Arc<Self>, caller: &Caller, from: u32) -> Result<Vec<Range<u32>>> {
        if caller.role != Role::User {
            return Ok(Vec::new());
        }
        Ok(self.past_allowance(caller.workspace, from).await?.map(|(_, spans)| spans).unwrap_or_default())
    }

    /// Stores the spans as they are, before clicks are erased, so that erasing buys no more detail.
    pub(crate) async fn pin_allowance(self: &Arc<Self>, workspace: WorkspaceId) -> Result<()> {
        let Some(((sponsor, allowed), spans)) = self.past_allowance(workspace, 0).await? else {
            return Ok(());
        };
        self.write(move |_, sql| {
            let rows =
                Vec::from_iter(spans.iter().map(|span| {
                    values![sponsor, allowed as i64, i64::from(span.start), i64::from(span.end)]
                }));
            Ok(sql.execute_each(
                "INSERT INTO withheld_spans VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
                &rows,
            )?)
        })
        .await
    }

    /// The workspace's sponsor and allowance, if it has one, and the spans that are past it.
    async fn past_allowance(
        self: &Arc<Self>,
        workspace: WorkspaceId,
        from: u32,
    ) -> Result<Option<((UserId, u64), Vec<Range<u32>>)>> {
        let allowance = self.read(move |_, sql| {
            let terms = Terms::of(sql, workspace)?;
            let (Some(allowed), sponsor) = (terms.plan.limits.detailed_clicks, terms.sponsor.unwrap_or(UserId(-workspace.0))) else { return Ok(None) };
            let pinned = sql.all(
                "SELECT starts_at, ends_at FROM withheld_spans WHERE sponsor_id = $1 AND allowance >= $2 AND ends_at > $3",
                &values![sponsor, i64::from(allowed), i64::from(from)],
                |row| Ok(row.get::<i64>(0)? as u32..row.get::<i64>(1)? as u32),
            )?;
            Ok(Some((sponsor, u64::from(allowed), pinned, terms.sharers(sql)?)))
        });
        let Some((sponsor, allowed, mut spans, sharers)) = allowance.await? else { return Ok(None) };
        spans.extend((allowed == 0).then_some(0..u32::MAX));
        let workspaces = Vec::from_iter(sharers.into_iter().map(|(workspace, _)| workspace));
        self.read_clicks(move |engine, sql| {
            let (mut current, mut left) = (0..0, 0);
            for (quarter, clicks) in engine.by_quarter(sql, &workspaces, month(from)?.start..u32::MAX)? {
                if !current.contains(&quarter) {
                    (current, left) = (month(quarter)?, allowed);
                }
                if (1..=clicks).contains(&left) {
                    spans.push(engine.second_of_click(sql, &workspaces, quarter, left)? + 1..current.end);
                }
                left = left.saturating_sub(clicks);
            }
            Ok(Some(((sponsor, allowed), spans)))
        })
        .await
    }

    pub(crate) async fn clicks_this_month(self: &Arc<Self>, workspaces: Vec<WorkspaceId>) -> Result<u64> {
        self.read_clicks(move |engine, sql| {
            Ok(engine.by_quarter(sql, &workspaces, month(engine.clock().now().second())?)?.values().sum())
        })
        .await
    }

    /// People's clicks, by the first second of their quarter of an hour.
    fn by_quarter(
        &self,
        sql: &Sql,
        workspaces: &[WorkspaceId],
        seconds: Range<u32>,
    ) -> Result<BTreeMap<u32, u64>> {
        let mut clicks = BTreeMap::new();
        for &workspace in workspaces {
            let selection = Selection { seconds: seconds.clone(), ..Selection::of(workspace, Links::All) };
            for (start, quarter) in Sums::of(self, sql, &selection)?.quarters {
                *clicks.entry(Time::from(start).second()).or_default() += quarter.clicks;
            }
        }
        Ok(clicks)
    }

    /// When the click with this `number` in its quarter of an hour came. The first is 1.
    fn second_of_click(
        &self,
        sql: &Sql,
        workspaces: &[WorkspaceId],
        quarter: u32,
        number: u64,
    ) -> Result<u32> {
        let mut by_second = [0; QUARTER as usize];
        for &workspace in workspaces {
            let selection = Selection {
                seconds: quarter..quarter.saturating_add(QUARTER),
                ..Selection::of(workspace, Links::All)
            };
            for mut scan in read::days(self, sql, &selection)?.into_values().flatten() {
                while let Some(()) = scan.next(sql, |columns, rows| {
                    let [seconds, counts, bots] =
                        [Field::Second, Field::Count, Field::Bot].map(|field| columns.field(field));
                    for row in rows.into_iter().filter(|&row| bots[row] == 0) {
                        by_second[(seconds[row] - quarter) as usize] += u64::from(counts[row]);
                    }
                })? {}
            }
        }
        let so_far = by_second.iter().scan(0, |sum, clicks| Some(*sum + clicks).inspect(|next| *sum = *next));
        Ok(quarter + so_far.take_while(|sum| *sum < number).count() as u32)
    }
}
