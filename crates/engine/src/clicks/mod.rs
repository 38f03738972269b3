//! Clicks: from a buffer in memory, through the journal, into totals for each link.

mod batch;
mod buffer;
mod counts;
mod fold;
mod journal;
mod tail;
mod tally;

use parking_lot::Mutex;

use self::batch::Click;
use self::buffer::Buffer;
pub use self::buffer::ClickMeter;
pub(crate) use self::counts::{Count, Rank};
use self::tail::Tail;
use crate::ids::{LinkId, WorkspaceId};
use crate::{Time, Visit};

#[derive(Default)]
pub(crate) struct Clicks {
    buffer: Buffer,
    tail: Mutex<Tail>,
}

impl Clicks {
    /// Notes a click without waiting for anything.
    #[inline]
    pub(crate) fn record(&self, link: LinkId, workspace: WorkspaceId, now: Time, visit: &Visit<'_>) {
        self.buffer.push(Click { link, workspace, second: now.seconds(), is_bot: visit.is_probe });
    }
}
