//! What a run asked, did and saw. Times count from its start, on one clock.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::time::Duration;

use super::Fault;

/// Its `Display` is a summary.
#[derive(Clone, Debug, Default)]
pub struct History {
    pub seed: u64,
    /// How many nodes take requests. They are numbered from 0, and a worker comes after them.
    pub nodes: usize,
    pub writes: Vec<Write>,
    pub visits: Vec<Visit>,
    pub episodes: Vec<Episode>,
    pub probes: Vec<Probe>,
    /// When a thread of the test that only sleeps was not run: the machine was too busy for anyone.
    pub stalls: Vec<Span>,
    pub lives: Vec<Life>,
    pub audit: Audit,
    /// The servers that the settings name.
    pub services: BTreeSet<SocketAddr>,
    /// The places in which a visitor's address was found.
    pub leaks: BTreeSet<String>,
    pub dead_letters: Vec<String>,
    pub rewind: Rewind,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub start: Duration,
    pub end: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Route {
    Balancer,
    Node(usize),
}

#[derive(Clone, Debug)]
pub struct Exchange {
    pub route: Route,
    pub span: Span,
    /// `None` if no reply came.
    pub status: Option<u16>,
    pub has_retry_after: bool,
}

/// What a slug does for a visitor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    /// To this address, as a browser writes it. No two writes have the same one.
    Leads(String),
    Gone,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Create,
    Edit,
    Delete,
}

#[derive(Clone, Debug)]
pub struct Write {
    pub exchange: Exchange,
    pub action: Action,
    pub workspace: usize,
    /// Empty if a code was to be generated and none came back. So is the id.
    pub slug: String,
    pub id: String,
    /// The whole state after it, whatever came before.
    pub state: State,
    pub expires: Option<Duration>,
}

#[derive(Clone, Debug)]
pub struct Visit {
    pub exchange: Exchange,
    pub slug: String,
    /// `None` unless the reply was 302, 404 or 410.
    pub state: Option<State>,
}

#[derive(Clone, Debug)]
pub struct Episode {
    pub fault: Fault,
    /// From before the fault until every node was well again.
    pub span: Span,
    /// The part of that in which the fault certainly held.
    pub held: Span,
}

/// An answer of a node's `/health`.
#[derive(Clone, Debug)]
pub struct Probe {
    pub node: usize,
    pub at: Duration,
    pub has_database: bool,
    pub has_valkey: bool,
}

/// One process of a node.
#[derive(Clone, Debug, Default)]
pub struct Life {
    pub node: usize,
    pub span: Span,
    pub ending: Ending,
    pub meters: Vec<Meter>,
    pub peak_bytes: u64,
    pub peak_files: usize,
    /// Whom it connected to.
    pub peers: BTreeSet<SocketAddr>,
    pub log: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    #[default]
    Outlived,
    Killed,
    /// By SIGTERM, with this exit code.
    Stopped(Option<i32>),
}

/// A reading of a node's `/metrics`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Meter {
    pub redirects: u64,
    pub stored: u64,
    pub dropped: u64,
    pub buffered: u64,
    pub spooled_batches: u64,
}

/// What the API and the metrics said once the load had ended and the queues had had time to empty.
#[derive(Clone, Debug, Default)]
pub struct Audit {
    /// When the links had been listed for the first time. Every slug was then visited on every node.
    pub listed_at: Duration,
    pub links: Vec<StoredLink>,
    pub meters: Vec<Meter>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredLink {
    pub workspace: usize,
    pub id: String,
    pub slug: String,
    pub url: String,
    pub is_disabled: bool,
    pub is_deleted: bool,
    pub clicks: u64,
}

/// The last part of a run. Its requests are not among the others, since it undoes acknowledged writes.
#[derive(Clone, Debug, Default)]
pub struct Rewind {
    /// What the rewound database says of each slug that had changed since its snapshot.
    pub holds: BTreeMap<String, State>,
    pub visits: Vec<Visit>,
    pub lost_codes: BTreeSet<String>,
    pub later_codes: BTreeSet<String>,
}

impl Span {
    pub fn length(self) -> Duration {
        self.end.saturating_sub(self.start)
    }

    pub fn overlap(self, other: Self) -> Duration {
        Self { start: self.start.max(other.start), end: self.end.min(other.end) }.length()
    }

    pub fn touches(self, other: Self) -> bool {
        self.start <= other.end && other.start <= self.end
    }

    pub fn covers(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

impl std::fmt::Debug for Span {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{:.3}..{:.3} s", self.start.as_secs_f64(), self.end.as_secs_f64())
    }
}

impl Route {
    pub fn may_reach(self, node: usize) -> bool {
        self == Self::Balancer || self == Self::Node(node)
    }
}

impl Exchange {
    pub fn is_acknowledged(&self) -> bool {
        matches!(self.status, Some(200..300))
    }

    /// A write that failed may have been applied all the same, and at any later time.
    pub fn has_failed(&self) -> bool {
        matches!(self.status, None | Some(500..))
    }
}
