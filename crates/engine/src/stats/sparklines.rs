//! The recent clicks of many links at once, for the small charts in a list.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::clicks::{DAY, Links, Selection, read};
use crate::ids::LinkId;
use crate::{Caller, Engine, Error, Permission, Result};

const DAYS: u32 = 14;
const MAX_LINKS: usize = 200;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SparklineQuery {
    /// The ids of up to 200 of the workspace's links, with commas between them.
    links: String,
}

#[derive(Serialize, ToSchema)]
pub struct Sparklines {
    /// For each link that has any, its clicks on each of the last 14 UTC days. Today is last.
    clicks: BTreeMap<String, Vec<u64>>,
}

impl Engine {
    pub async fn sparklines(self: &Arc<Self>, caller: &Caller, query: SparklineQuery) -> Result<Sparklines> {
        caller.require(Permission::ReadStats)?;
        let links = query
            .links
            .split(',')
            .map(LinkId::parse)
            .collect::<Option<Vec<_>>>()
            .filter(|links| links.len() <= MAX_LINKS);
        let links = links.ok_or_else(|| {
            Error::invalid("links", format!("links must be up to {MAX_LINKS} ids, with commas between them"))
        })?;
        let first = (self.clock().now().second() / DAY + 1).saturating_sub(DAYS);
        let selection = Selection {
            seconds: first * DAY..(first + DAYS) * DAY,
            ..Selection::of(caller.workspace, Links::only(links))
        };
        self.read_stats(move |engine, sql| {
            let mut clicks = BTreeMap::new();
            for (day, scans) in read::days(engine, sql, &selection)? {
                read::add_up(sql, scans, |totals, _| {
                    for (link, count) in totals.links.iter() {
                        clicks.entry(link.to_string()).or_insert_with(|| vec![0; DAYS as usize])
                            [(day - first) as usize] += count;
                    }
                })?;
            }
            Ok(Sparklines { clicks })
        })
        .await
    }
}
