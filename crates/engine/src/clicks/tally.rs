//! Adds up a stretch of the journal by link.

use brevi_sql::Sql;
use foldhash::HashMap;

use super::journal;
use crate::Result;
use crate::ids::{LinkId, WorkspaceId};

#[derive(Clone, Copy)]
pub(super) struct Sum {
    pub workspace: WorkspaceId,
    pub clicks: u32,
    pub last_second: u32,
}

/// People's clicks only.
#[derive(Default)]
pub(super) struct Tally(pub HashMap<LinkId, Sum>);

impl Tally {
    pub(super) fn add_journal(&mut self, sql: &Sql, after: i64, through: i64) -> Result<()> {
        journal::read(sql, after, through, |clicks| {
            for click in clicks.iter().filter(|click| !click.is_bot) {
                let sum = self.0.entry(click.link).or_insert(Sum {
                    workspace: click.workspace,
                    clicks: 0,
                    last_second: 0,
                });
                sum.clicks += 1;
                sum.last_second = sum.last_second.max(click.second as u32);
            }
        })
    }
}
