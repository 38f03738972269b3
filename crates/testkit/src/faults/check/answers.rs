//! Guarantees 3 and 4, and the 404s of 2 and 7: each visit against the writes to its slug.
//!
//! Which node took a request through the balancer is not known, so such a visit gets the longest excuse
//! of any node, and such a write is never held to "before the reply". The effect of a write that failed
//! is accepted at any later time, even after writes that followed it.

use std::time::Duration;

use super::{Case, follows};
use crate::faults::history::{Action, Route, Span, State, Visit, Write};

/// Expiry holds to the second.
const EXPIRY: Duration = Duration::from_secs(1);

pub(super) fn check(case: &mut Case<'_>) {
    let history = case.history;
    for visit in &history.visits {
        let mut writes = case.writes_to(&visit.slug);
        writes.retain(|write| write.exchange.span.start < visit.exchange.span.end);
        match &visit.state {
            Some(State::Unknown) => check_unknown(case, visit, &writes),
            Some(state) => check_known(case, visit, state, &writes),
            None => {}
        }
    }
    for visit in &history.rewind.visits {
        let held = history.rewind.holds.get(&visit.slug);
        if visit.state.as_ref() != held {
            case.report(
                7,
                format!("the rewound database holds {held:?}, but a node has not caught up: {visit:?}"),
            );
        }
    }
}

fn check_unknown(case: &mut Case<'_>, visit: &Visit, writes: &[&Write]) {
    let Span { start, end } = visit.exchange.span;
    let is_excused = |write: &Write| {
        write.exchange.status == Some(202)
            && start < case.history.audit.listed_at
            && case.timeline.lacked_valkey(Span { start: write.exchange.span.start, end })
    };
    let is_binding = |write: &&&Write| {
        write.exchange.is_acknowledged() && write.exchange.span.end < start && !is_excused(write)
    };
    if let Some(write) = writes.iter().rfind(is_binding) {
        let guarantee = if write.action == Action::Delete { 2 } else { 7 };
        case.report(guarantee, format!("404 for a slug that exists: {visit:?} after {write:?}"));
    }
}

fn check_known(case: &mut Case<'_>, visit: &Visit, state: &State, writes: &[&Write]) {
    let Span { start, end } = visit.exchange.span;
    if let Some((write, expiry)) = writes.iter().find_map(|write| Some((write, write.expires?))) {
        if if *state == State::Gone { end + EXPIRY < expiry } else { start > expiry + EXPIRY } {
            case.report(4, format!("expiry did not hold to the second: {visit:?} of {write:?}"));
        }
        if *state == State::Gone {
            return;
        }
    }
    let sources: Vec<_> = writes.iter().filter(|write| write.state == *state).collect();
    if sources.is_empty() {
        return case
            .report(3, format!("nobody asked for this answer: {visit:?}; the writes were {writes:?}"));
    }
    let replacement =
        |source: &&&Write| writes.iter().find(|write| follows(write, source) && is_due(case, write, visit));
    if let Some(replacements) = sources.iter().map(replacement).collect::<Option<Vec<_>>>() {
        case.report(4, format!("a stale answer: {visit:?} after {:?}", replacements.last().unwrap()));
    }
}

fn is_due(case: &Case<'_>, write: &Write, visit: &Visit) -> bool {
    let route = visit.exchange.route;
    let between = Span { start: write.exchange.span.end, end: visit.exchange.span.start };
    let is_same_node = route != Route::Balancer && route == write.exchange.route;
    between.start < between.end && (is_same_node || case.timeline.could_catch_up(route, between))
}
