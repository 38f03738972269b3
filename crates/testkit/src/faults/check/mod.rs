//! Holds a history against the guarantees, by their numbers.

mod answers;
mod clicks;
mod links;
mod outages;
mod resources;
mod timeline;

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

pub(super) use self::clicks::has_every_click;
pub(super) use self::links::has_every_link;
use self::timeline::Timeline;
use super::history::{History, Write};

/// In place of a guarantee's number, for a request that a rolling restart failed.
pub const AVAILABILITY: u8 = 0;
/// The time that a change has to reach another node.
pub(super) const PROPAGATION: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub guarantee: u8,
    pub evidence: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.guarantee {
            AVAILABILITY => write!(out, "availability: {}", self.evidence),
            number => write!(out, "guarantee {number}: {}", self.evidence),
        }
    }
}

/// Empty if the history keeps every guarantee, as far as each rule can see.
pub fn check(history: &History) -> Vec<Violation> {
    let mut case = Case::new(history);
    links::check(&mut case);
    answers::check(&mut case);
    outages::check(&mut case);
    clicks::check(&mut case);
    resources::check(&mut case);
    case.violations.sort_by_key(|violation| violation.guarantee);
    case.violations
}

struct Case<'a> {
    history: &'a History,
    timeline: Timeline<'a>,
    /// The writes that were not refused, by slug.
    writes: BTreeMap<&'a str, Vec<&'a Write>>,
    violations: Vec<Violation>,
}

impl<'a> Case<'a> {
    fn new(history: &'a History) -> Self {
        let mut writes = BTreeMap::<_, Vec<_>>::new();
        for write in &history.writes {
            if write.exchange.is_acknowledged() || write.exchange.has_failed() {
                writes.entry(write.slug.as_str()).or_default().push(write);
            }
        }
        Self { history, timeline: Timeline::new(history), writes, violations: Vec::new() }
    }

    fn writes_to(&self, slug: &str) -> Vec<&'a Write> {
        self.writes.get(slug).cloned().unwrap_or_default()
    }

    fn report(&mut self, guarantee: u8, evidence: String) {
        self.violations.push(Violation { guarantee, evidence });
    }
}

/// Whether `later` certainly took effect after `earlier`. A write that failed is never certainly over.
fn follows(later: &Write, earlier: &Write) -> bool {
    later.exchange.is_acknowledged()
        && earlier.exchange.is_acknowledged()
        && earlier.exchange.span.end < later.exchange.span.start
}
