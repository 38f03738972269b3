//! Cuts sorted clicks into segments, and adds them up on the way.

use brevi_sql::Error;

use crate::clicks::Click;
use crate::clicks::format::{self, Columns, Dictionary, Tally, Visitors};
use crate::ids::{LinkId, WorkspaceId};

/// A link with this many clicks in a run gets segments of its own, which carry their totals.
const OWN_FROM: usize = 1024;
const MAX_OWN: usize = 32 * 1024;
/// Other links share segments. They are small, since a query for one of the links reads it whole.
const SHARED_UNTIL: usize = 2048;

pub(in crate::clicks) struct Segment {
    pub first_link: LinkId,
    /// Where it ends, and its number in the run: its key.
    pub end: (LinkId, i64, i64),
    pub totals: Option<Vec<u8>>,
    pub clicks: Vec<u8>,
}

/// A run that has not been stored.
pub(in crate::clicks) struct NewRun {
    pub workspace: WorkspaceId,
    pub day: u32,
    pub records: u64,
    pub names: Vec<u8>,
    pub totals: Vec<u8>,
    pub segments: Vec<Segment>,
}

#[derive(Default)]
pub(super) struct RunWriter {
    /// The finished segments, which may be taken at any time.
    pub segments: Vec<Segment>,
    pending: Vec<Click>,
    /// Where the last link starts in `pending`.
    link_start: usize,
    /// The last link that was given a segment of its own.
    owner: Option<LinkId>,
    written: i64,
    records: u64,
    tally: Tally,
    visitors: Visitors,
}

impl RunWriter {
    #[inline]
    pub(super) fn push(&mut self, click: Click) -> Result<(), Error> {
        if self.pending.last().is_some_and(|last| last.link != click.link)
            || self.pending.len() - self.link_start == MAX_OWN
        {
            self.cut(SHARED_UNTIL)?;
        }
        self.pending.push(click);
        Ok(())
    }

    pub(super) fn finish(
        mut self,
        workspace: WorkspaceId,
        day: u32,
        dictionary: &Dictionary,
    ) -> Result<NewRun, Error> {
        self.cut(0)?;
        let (names, totals) = (dictionary.encode(), format::encode(&self.tally.into_totals()));
        Ok(NewRun { workspace, day, records: self.records, names, totals, segments: self.segments })
    }

    /// Writes what is pending, if its last link is large or it has at least `enough` clicks.
    fn cut(&mut self, enough: usize) -> Result<(), Error> {
        let mut pending = std::mem::take(&mut self.pending);
        let (before, last) = pending.split_at(self.link_start);
        let link = last.first().map(|click| click.link);
        if last.len() >= OWN_FROM || link == self.owner {
            self.write(before, false)?;
            self.write(last, true)?;
            self.owner = link;
            pending.clear();
        } else if pending.len() >= enough {
            self.write(&pending, false)?;
            pending.clear();
        }
        (self.link_start, self.pending) = (pending.len(), pending);
        Ok(())
    }

    fn write(&mut self, clicks: &[Click], with_totals: bool) -> Result<(), Error> {
        let (Some(first), Some(last)) = (clicks.first(), clicks.last()) else { return Ok(()) };
        let packed = Columns::pack(clicks);
        let mut own = with_totals.then(Tally::default);
        let (tally, columns) = (own.as_mut().unwrap_or(&mut self.tally), Columns::parse(&packed)?);
        let sightings = tally.add(&columns, columns.all_rows());
        tally.add_visitors(&mut self.visitors, &sightings);
        let totals = own.map(Tally::into_totals).inspect(|totals| self.tally.add_totals(totals));
        self.written += 1;
        self.records += clicks.len() as u64;
        self.segments.push(Segment {
            first_link: first.link,
            end: (last.link, last.visitor as i64, self.written),
            totals: totals.as_ref().map(format::encode),
            clicks: packed,
        });
        Ok(())
    }
}
