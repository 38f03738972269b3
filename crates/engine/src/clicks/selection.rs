//! Which clicks a reader wants.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;

use super::format::{Columns, Field, Names};
use super::{DAY, Dimension};
use crate::ids::{LinkId, WorkspaceId};

#[derive(Clone)]
pub(crate) enum Links {
    All,
    /// In order, and as a set.
    Only(Arc<(Vec<LinkId>, HashSet<LinkId>)>),
}

impl Links {
    pub(crate) fn only(links: impl IntoIterator<Item = LinkId>) -> Self {
        let set = HashSet::from_iter(links);
        let mut sorted = Vec::from_iter(set.iter().copied());
        sorted.sort_unstable();
        Self::Only(Arc::new((sorted, set)))
    }

    pub(super) fn contains(&self, link: LinkId) -> bool {
        if let Self::Only(links) = self { links.1.contains(&link) } else { true }
    }

    /// The first and the last of them from `link` on.
    pub(super) fn span_from(&self, link: LinkId) -> Option<(LinkId, LinkId)> {
        let Self::Only(links) = self else { return Some((link, LinkId(i64::MAX))) };
        Some((*links.0.get(links.0.partition_point(|&other| other < link))?, *links.0.last()?))
    }

    pub(super) fn rows(&self, columns: &Columns<'_>) -> Vec<usize> {
        let mut rows = columns.all_rows();
        let Self::Only(links) = self else { return rows };
        match columns.only_link() {
            Some(link) => rows.truncate(if links.1.contains(&link) { usize::MAX } else { 0 }),
            None => {
                let link = columns.links();
                keep(&mut rows, |row| links.1.contains(&link(row)));
            }
        }
        rows
    }
}

/// Clicks that are left out for the slug that they came in by.
#[derive(Default)]
pub(crate) struct Exclusions {
    /// The links whose first slug it is.
    pub first_slugs: HashSet<LinkId>,
    /// The marks of other slugs.
    pub marks: HashSet<String>,
}

impl Exclusions {
    pub(super) fn apply(&self, names: &Names, columns: &Columns<'_>, rows: &mut Vec<usize>) {
        let (link, marks) = (columns.links(), columns.values(Dimension::Alias));
        keep(rows, |row| match marks[row] {
            0 | 1 => !self.first_slugs.contains(&link(row)),
            mark => !self.marks.contains(names.get(Dimension::Alias, mark as u16)),
        });
    }
}

#[derive(Clone)]
pub(crate) struct Selection {
    pub workspace: WorkspaceId,
    pub links: Links,
    pub seconds: Range<u32>,
    /// Spans of `seconds` that are left out.
    pub withheld: Vec<Range<u32>>,
    pub exclusions: Option<Arc<Exclusions>>,
    /// Whether bots' visits are added up as clicks too. Stored totals then cannot serve.
    pub counts_bots: bool,
    /// Each must hold.
    pub filters: Vec<(Dimension, String)>,
}

impl Selection {
    /// All the clicks of `links`.
    pub(crate) fn of(workspace: WorkspaceId, links: Links) -> Self {
        Self {
            workspace,
            links,
            seconds: 0..u32::MAX,
            withheld: Vec::new(),
            exclusions: None,
            counts_bots: false,
            filters: Vec::new(),
        }
    }

    pub(crate) fn is_withholding(&self) -> bool {
        self.withheld.iter().any(|span| span.start < self.seconds.end && self.seconds.start < span.end)
    }

    pub(super) fn covers(&self, day: u32) -> bool {
        let (start, end) = (day * DAY, (day * DAY).saturating_add(DAY));
        self.seconds.start <= start
            && end <= self.seconds.end
            && self.withheld.iter().all(|span| span.end <= start || end <= span.start)
    }

    pub(super) fn keep_in_time(&self, columns: &Columns<'_>, rows: &mut Vec<usize>) {
        if !rows.is_empty() {
            let seconds = columns.field(Field::Second);
            keep(rows, |row| self.seconds.contains(&seconds[row]));
            self.withheld.iter().for_each(|span| keep(rows, |row| !span.contains(&seconds[row])));
        }
    }

    /// The rows of a journal batch that are of these links, and in time.
    pub(super) fn batch_rows(&self, columns: &Columns<'_>) -> Vec<usize> {
        let (mut rows, workspaces) = (self.links.rows(columns), columns.field(Field::Workspace));
        keep(&mut rows, |row| i64::from(workspaces[row]) == self.workspace.0);
        self.keep_in_time(columns, &mut rows);
        rows
    }

    /// For each filter, which of the numbers in `names` pass it.
    pub(super) fn masks(&self, names: &Names) -> Vec<(Dimension, Vec<bool>)> {
        let mask = |(dimension, wanted): &(Dimension, String)| {
            // Nobody should have to remember that it is macOS and iOS.
            let in_any_case = matches!(dimension, Dimension::Os | Dimension::Browser);
            let values = (0..names.count(*dimension)).map(|number| names.get(*dimension, number as u16));
            (
                *dimension,
                values
                    .map(|value| value == wanted || in_any_case && value.eq_ignore_ascii_case(wanted))
                    .collect(),
            )
        };
        self.filters.iter().map(mask).collect()
    }
}

/// `Vec::retain` without the branch, which a filter that half the rows pass would keep mispredicting.
fn keep(rows: &mut Vec<usize>, mut passes: impl FnMut(usize) -> bool) {
    let mut kept = 0;
    for index in 0..rows.len() {
        let row = rows[index];
        rows[kept] = row;
        kept += usize::from(passes(row));
    }
    rows.truncate(kept);
}
