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
    selection: Arc<Selection>,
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
        Ok(LiveClicks {
            engine: self.clone(),
            caller,
            selection: Arc::new(Selection { withheld: Vec::new(), ..selection }),
            period,
            position,
            _place,
        })
    }
}

impl LiveClicks {
    /// Waits a moment, and returns what has come since the last call. That may be nothing.
    pub async fn next(&mut self) -> Result<LiveUpdate> {
        tokio::time::sleep(POLL_EVERY).await;
        self.engine.recheck(&self.caller, Permission::ReadStats).await?;
        let (selection, position) = (self.selection.clone(), self.position);
        let ((clicks, seen), position) = self
            .engine
            .read_clicks(move |engine, sql| {
                // After a rewind the journal may end before where this stream has read to.
                let (days, end) =
                    read::journal_after(engine, sql, &selection, position.min(read::journal_end(sql)?))?;
                Ok((newest(sql, days, After::NOTHING, CLICKS_A_POLL)?, end))
            })
            .await?;
        let (mut clicks, mut skipped) = (Vec::from_iter(clicks.into_iter().rev().map(|(_, found)| found)), 0);
        if let Some(oldest) = clicks.first() {
            // The allowance may have run out, or been lifted, since the stream began.
            let withheld = self.engine.withheld(&self.caller, oldest.click.second).await?;
            skipped = if withheld.is_empty() { seen - clicks.len() } else { 0 };
            clicks.retain(|found| !withheld.iter().any(|span| span.contains(&found.click.second)));
        }
        let clicks = self.engine.show_clicks(self.selection.workspace, &self.period, clicks).await?;
        self.position = position;
        Ok(LiveUpdate { skipped, clicks })
    }
}
