//! Which clicks a reader wants.

use std::ops::Range;

use super::format::{Columns, Field, Names};
use super::{DAY, Dimension};
use crate::ids::{LinkId, WorkspaceId};

#[derive(Clone)]
pub(crate) enum Links {
    All,
    /// In order, without repeats.
    Only(Vec<LinkId>),
}

impl Links {
    /// The first and the last of them from `link` on.
    pub(super) fn span_from(&self, link: LinkId) -> Option<(LinkId, LinkId)> {
        match self {
            Self::All => Some((link, LinkId(i64::MAX))),
            Self::Only(links) => {
                Some((*links.get(links.partition_point(|&other| other < link))?, *links.last()?))
            }
        }
    }

    pub(super) fn contains(&self, link: LinkId) -> bool {
        self.span_from(link).is_some_and(|(next, _)| next == link)
    }

    pub(super) fn rows(&self, columns: &Columns<'_>) -> Vec<usize> {
        let mut rows = columns.all_rows();
        match (self, columns.only_link()) {
            (Self::All, _) => {}
            (_, Some(link)) => rows.truncate(if self.contains(link) { usize::MAX } else { 0 }),
            (Self::Only(_), None) => {
                // In a run, a link's rows are side by side.
                let (link, mut last) = (columns.links(), (LinkId(-1), false));
                keep(&mut rows, |row| {
                    if link(row) != last.0 {
                        last = (link(row), self.contains(link(row)));
                    }
                    last.1
                });
            }
        }
        rows
    }
}

#[derive(Clone)]
pub(crate) struct Selection {
    pub workspace: WorkspaceId,
    pub links: Links,
    pub seconds: Range<u32>,
    /// Each must hold.
    pub filters: Vec<(Dimension, String)>,
}

impl Selection {
    /// All the clicks of `links`.
    pub(crate) fn of(workspace: WorkspaceId, links: Links) -> Self {
        Self { workspace, links, seconds: 0..u32::MAX, filters: Vec::new() }
    }

    pub(super) fn covers(&self, day: u32) -> bool {
        self.seconds.start <= day * DAY && (day * DAY).saturating_add(DAY) <= self.seconds.end
    }

    pub(super) fn keep_in_time(&self, columns: &Columns<'_>, rows: &mut Vec<usize>) {
        if !rows.is_empty() {
            let seconds = columns.field(Field::Second);
            keep(rows, |row| self.seconds.contains(&seconds[row]));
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
pub(super) fn keep(rows: &mut Vec<usize>, mut passes: impl FnMut(usize) -> bool) {
    let mut kept = 0;
    for index in 0..rows.len() {
        let row = rows[index];
        rows[kept] = row;
        kept += usize::from(passes(row));
    }
    rows.truncate(kept);
}
