//! Filters and breaks clicks down by the slug and the domain that they came in by.

use std::collections::BTreeMap;
use std::sync::Arc;

use brevi_sql::{Sql, values};
use foldhash::{HashMap, HashSet};

use crate::clicks::Exclusions;
use crate::ids::{LinkId, WorkspaceId};
use crate::links::{Label, LinkNames, alias_mark};
use crate::{Engine, Result};

/// A slug, a domain's host (`None` for the main one), or both.
pub(super) struct Entrance {
    pub slug: Option<String>,
    pub host: Option<Option<String>>,
}

/// The links that an entrance leads or led to, unless that is nearly all, and those of their clicks that
/// came in another way.
type Entered = (Option<Vec<LinkId>>, Option<Arc<Exclusions>>);

impl Engine {
    /// With `only`, the answer holds for that link alone.
    pub(super) fn entered_by(
        &self,
        sql: &Sql,
        workspace: WorkspaceId,
        only: Option<LinkId>,
        entrance: Entrance,
    ) -> Result<Entered> {
        let mut links = match (&entrance.slug, &entrance.host) {
            (None, None) => return Ok((None, None)),
            (None, Some(None)) => None,
            (Some(slug), None | Some(None)) => {
                Some(HashSet::from_iter(self.links_named(sql, workspace, slug.clone())?))
            }
            (_, Some(Some(_))) => Some(HashSet::default()),
        };
        let mut exclusions = Exclusions::default();
        // Any other link has a single slug, on the main domain.
        sql.for_each(
            "SELECT id, names FROM links WHERE workspace_id = $1 AND id BETWEEN $2 AND $3 AND names IS NOT NULL",
            &values![workspace, only.unwrap_or(LinkId(0)), only.unwrap_or(LinkId(i64::MAX))],
            |row| {
                let (link, names) = (row.get(0)?, LinkNames::decode(row.get(1)?)?);
                let fits = Vec::from_iter(names.all.iter().map(|name| {
                    entrance.slug.as_ref().is_none_or(|slug| *slug == name.slug)
                        && entrance.host.as_ref().is_none_or(|host| *host == name.place.host)
                }));
                match &mut links {
                    Some(links) if !fits.contains(&true) => return Ok(_ = links.remove(&link)),
                    Some(links) => _ = links.insert(link),
                    None => {}
                }
                exclusions.first_slugs.extend((!fits[0]).then_some(link));
                exclusions.marks.extend(
                    (1..fits.len()).filter(|&number| !fits[number]).map(|number| alias_mark(link, number)),
                );
                Ok(())
            },
        )?;
        let is_needed = !(exclusions.first_slugs.is_empty() && exclusions.marks.is_empty());
        Ok((links.map(Vec::from_iter), is_needed.then(|| Arc::new(exclusions))))
    }
}

/// Shares each link's clicks out among its slugs. `marked` has the clicks of each alias's mark.
pub(super) fn by_slug<'a>(
    links: impl Iterator<Item = (LinkId, &'a Label, u64)>,
    marked: &HashMap<String, u64>,
) -> BTreeMap<&'a str, u64> {
    let mut slugs = BTreeMap::new();
    for (link, label, mut left) in links {
        // The first slug comes last, and gets the rest.
        for (number, name) in label.names.all.iter().enumerate().rev() {
            let clicks = if number == 0 {
                left
            } else {
                marked.get(&alias_mark(link, number)).map_or(0, |clicks| left.min(*clicks))
            };
            left -= clicks;
            if clicks > 0 {
                *slugs.entry(name.slug.as_str()).or_default() += clicks;
            }
        }
    }
    slugs
}
