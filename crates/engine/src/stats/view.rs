//! A single click as callers see it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use utoipa::ToSchema;

use super::period::Period;
use crate::clicks::format::Names;
use crate::clicks::{Click, Dimension};
use crate::ids::WorkspaceId;
use crate::{Engine, Result, Time};

/// A click with the dictionary of its values.
pub(crate) struct Found {
    pub click: Click,
    pub names: Arc<Names>,
}

impl Found {
    pub(crate) fn value(&self, dimension: Dimension) -> &str {
        self.names.get(dimension, self.click.values[dimension as usize])
    }
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Click)]
pub struct ClickView {
    #[schema(format = DateTime)]
    pub time: String,
    pub link_id: String,
    pub domain: String,
    pub slug: String,
    pub bot: bool,
    /// More than 1 in history that is kept only as a total.
    pub count: u32,
    /// The value of each dimension.
    #[serde(flatten)]
    pub values: BTreeMap<&'static str, String>,
}

impl Engine {
    pub(super) async fn show_clicks(
        self: &Arc<Self>,
        workspace: WorkspaceId,
        period: &Period,
        clicks: Vec<Found>,
    ) -> Result<Vec<ClickView>> {
        if clicks.is_empty() {
            return Ok(Vec::new());
        }
        let labels = self.labels(workspace, clicks.iter().map(|found| found.click.link).collect()).await?;
        let show = |found: Found| {
            let name = labels
                .get(&found.click.link)
                .map(|label| self.alias(label.names.marked(found.value(Dimension::Alias))));
            let (domain, slug) = name.map(|name| (name.domain, name.slug)).unwrap_or_default();
            ClickView {
                time: period.show(Time::from_second(found.click.second).into()),
                link_id: found.click.link.to_string(),
                domain,
                slug,
                bot: found.click.is_bot,
                count: found.click.count,
                values: Dimension::shown()
                    .map(|dimension| (dimension.name(), found.value(dimension).to_owned()))
                    .collect(),
            }
        };
        Ok(clicks.into_iter().map(show).collect())
    }
}
