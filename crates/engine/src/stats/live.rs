//! Clicks as they reach the journal, from every node.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

use super::ClickFilter;
use super::latest::{After, newest};
use super::period::Period;
use super::view::ClickView;
use crate::clicks::{Selection, read};
use crate::ids::UserId;
use crate::{Caller, Code, Engine, Error, Permission, Result, Role};

const MAX_STREAMS: usize = 200;
/// So that a few users cannot take them all. Admins have no such limit.
const MAX_STREAMS_A_USER: usize = 20;
const POLL_EVERY: Duration = Duration::from_millis(250);
/// Few enough that their clicks can always be sorted in memory, however far behind a reader is.
const BATCHES_A_READ: i64 = 150;
const CLICKS_A_POLL: usize = 250;

/// Whose each open stream is.
#[derive(Default)]
pub(crate) struct Streams(Mutex<Vec<(Option<UserId>, Weak<()>)>>);

impl Streams {
    /// The place is held for as long as what is returned.
    fn enter(&self, caller: &Caller) -> Result<Arc<()>> {
        let (mut open, place) = (self.0.lock(), Arc::new(()));
        open.retain(|(_, place)| place.strong_count() > 0);
        if open.len() >= MAX_STREAMS {
            return Err(Error::new(
                Code::Unavailable,
                format!("this server already has {MAX_STREAMS} live streams; try again later"),
            ));
        }
        if caller.role != Role::Admin
            && open.iter().filter(|(user, _)| *user == caller.user).count() >= MAX_STREAMS_A_USER
        {
            return Err(Error::new(
                Code::QuotaExceeded,
                format!("a user has at most {MAX_STREAMS_A_USER} live streams; close some"),
            ));
        }
        open.push((caller.user, Arc::downgrade(&place)));
        Ok(place)
    }
}

pub struct LiveClicks {
    engine: Arc<Engine>,
    caller: Caller,
    selection: Selection,
    period: Period,
    position: i64,
    _place: Arc<()>,
}

pub struct LiveUpdate {
    /// Oldest first.
    pub clicks: Vec<ClickView>,
    /// How many came before those, and were too many to send.
    pub skipped: usize,
}

impl Engine {
    /// Starts to follow the clicks that are stored from now on.
    pub async fn live_clicks(self: &Arc<Self>, caller: &Caller, filter: ClickFilter) -> Result<LiveClicks> {
        let (caller, selection, period) = self.select(caller, filter).await?;
        let _place = self.streams.enter(&caller)?;
        let position = self.store.click_counts.read(read::journal_end).await?;
        Ok(LiveClicks { engine: self.clone(), caller, selection, period, position, _place })
    }
}

impl LiveClicks {
    /// Waits a moment, and returns what has come since the last call. That may be nothing.
    pub async fn next(&mut self) -> Result<LiveUpdate> {
        tokio::time::sleep(POLL_EVERY).await;
        self.engine.recheck(&self.caller, Permission::ReadStats).await?;
        let (caller, period) = (&self.caller, &self.period);
        let update;
        (update, self.position) =
            self.engine.clicks_after(caller, &self.selection, period, self.position, CLICKS_A_POLL).await?;
        Ok(update)
    }
}

impl Engine {
    /// The newest `limit` clicks of the journal's next stretch after `position`, and where that ends.
    pub(crate) async fn clicks_after(
        self: &Arc<Self>,
        caller: &Caller,
        selection: &Selection,
        period: &Period,
        position: i64,
        limit: usize,
    ) -> Result<(LiveUpdate, i64)> {
        let (workspace, selection) =
            (selection.workspace, Selection { withheld: Vec::new(), ..selection.clone() });
        let ((clicks, seen), end) = self
            .read_clicks(move |engine, sql| {
                // After a rewind the journal may end before where its reader has come to.
                let position = position.min(read::journal_end(sql)?);
                let (days, end) =
                    read::journal_after(engine, sql, &selection, (position, position + BATCHES_A_READ))?;
                Ok((newest(sql, days, After::NOTHING, limit)?, end))
            })
            .await?;
        let (mut clicks, mut skipped) = (Vec::from_iter(clicks.into_iter().rev().map(|(_, found)| found)), 0);
        if let Some(oldest) = clicks.first() {
            // The allowance may have run out, or been lifted, since the selection was made.
            let withheld = self.withheld(caller, oldest.click.second).await?;
            skipped = if withheld.is_empty() { seen - clicks.len() } else { 0 };
            clicks.retain(|found| !withheld.iter().any(|span| span.contains(&found.click.second)));
        }
        Ok((LiveUpdate { skipped, clicks: self.show_clicks(workspace, period, clicks).await? }, end))
    }
}
