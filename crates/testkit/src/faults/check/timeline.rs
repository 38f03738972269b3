//! When a node had an excuse, so that no rule blames it for the machine or for a fault.

use std::time::Duration;

use super::PROPAGATION;
use crate::faults::Fault;
use crate::faults::history::{History, Probe, Route, Span};

/// Probes come about every 100 ms.
const SILENCE: Duration = Duration::from_millis(400);

pub struct Timeline<'a> {
    history: &'a History,
    /// For each node and in order, when it may not have been reading the log.
    blind: Vec<Vec<Span>>,
}

impl<'a> Timeline<'a> {
    /// A node is blind while the primary is away, and between probes that are far apart or say so: it was
    /// frozen, dead, starved or cut off. That takes its word, but one that says so for ever fails the run.
    pub fn new(history: &'a History) -> Self {
        let blind = |node| {
            let faults = history.episodes.iter().filter(|episode| episode.fault.takes_the_primary());
            let mut spans: Vec<_> = faults.map(|episode| episode.span).collect();
            let probes: Vec<_> = history.probes.iter().filter(|probe| probe.node == node).collect();
            let is_blind = |[first, next]: &&[&Probe; 2]| {
                !first.has_database || !next.has_database || next.at - first.at > SILENCE
            };
            spans.extend(
                probes
                    .array_windows()
                    .filter(is_blind)
                    .map(|[first, next]| Span { start: first.at, end: next.at }),
            );
            spans.sort();
            spans
        };
        Self { history, blind: (0..history.nodes).map(blind).collect() }
    }

    pub fn stalled(&self, span: Span) -> Duration {
        self.history.stalls.iter().map(|stall| stall.overlap(span)).sum()
    }

    /// Its length, less the machine's stalls.
    pub fn running_time(&self, span: Span) -> Duration {
        span.length().saturating_sub(self.stalled(span))
    }

    /// Whether every node behind `route` had an unbroken second in `span` to read the log.
    pub fn could_catch_up(&self, route: Route, span: Span) -> bool {
        let could = |blind: &Vec<Span>| {
            let mut start = span.start;
            for gap in blind.iter().filter(|gap| gap.touches(span)) {
                if self.running_time(Span { start, end: gap.start }) >= PROPAGATION {
                    return true;
                }
                start = start.max(gap.end);
            }
            self.running_time(Span { start, end: span.end }) >= PROPAGATION
        };
        self.blind.iter().enumerate().all(|(node, blind)| !route.may_reach(node) || could(blind))
    }

    /// Whether Valkey was lost in `span`, or some node could not reach it. A stall can time a call to it out.
    pub fn lacked_valkey(&self, span: Span) -> bool {
        let around = Span { start: span.start.saturating_sub(SILENCE), end: span.end + SILENCE };
        self.during(span, Fault::takes_valkey)
            || self
                .history
                .probes
                .iter()
                .any(|probe| !probe.has_valkey && (around.start..around.end).contains(&probe.at))
            || self.history.stalls.iter().any(|stall| stall.touches(span) && stall.length() > SILENCE / 4)
    }

    pub fn during(&self, span: Span, is_meant: impl Fn(Fault) -> bool) -> bool {
        self.history.episodes.iter().any(|episode| is_meant(episode.fault) && episode.span.touches(span))
    }

    /// Whether such a fault certainly held for all of `span`.
    pub fn throughout(&self, span: Span, is_meant: impl Fn(Fault) -> bool) -> bool {
        self.history.episodes.iter().any(|episode| is_meant(episode.fault) && episode.held.covers(span))
    }
}
