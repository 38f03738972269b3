//! Guarantees 5 and 7, and the rolling restart: how requests fare while something is away.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{AVAILABILITY, Case, PROPAGATION};
use crate::faults::Fault;
use crate::faults::history::{Exchange, Route, Span, State, Visit};

/// Shorter than the time for which a missing replica holds every write up. A briefer wait goes unseen.
const WAITING: Duration = Duration::from_millis(1500);

pub(super) fn check(case: &mut Case<'_>) {
    let history = case.history;
    for write in &history.writes {
        // A link that waited out an outage can be past its expiry when it is looked at.
        let refusals: &[u16] = if write.expires.is_some() {
            &[400, 422]
        } else if write.id.is_empty() {
            &[409]
        } else {
            &[]
        };
        let is_answered =
            write.exchange.is_acknowledged() || refusals.contains(&write.exchange.status.unwrap_or(0));
        check_failure(case, &write.exchange, is_answered, write);
        // A queued one needs no database while its key is still trusted.
        let is_stored = write.exchange.is_acknowledged() && write.exchange.status != Some(202);
        if is_stored && case.timeline.throughout(write.exchange.span, Fault::takes_the_primary) {
            case.report(7, format!("a write was acknowledged with no database: {write:?}"));
        }
    }
    let mut cached_since = BTreeMap::new();
    for visit in &history.visits {
        check_failure(case, &visit.exchange, visit.state.is_some(), visit);
        let Exchange { route, span, .. } = visit.exchange;
        let is_cut_off = case.timeline.throughout(span, Fault::takes_the_primary);
        if is_cut_off && visit.state == Some(State::Unknown) {
            case.report(7, format!("404 with no database: {visit:?}"));
        }
        let life = |node| history.lives.iter().position(|life| life.node == node && life.span.covers(span));
        let is_cached = (0..history.nodes).filter(|&node| route.may_reach(node)).all(|node| {
            cached_since.get(&(life(node), &visit.slug)).is_some_and(|&since| since < span.start)
        });
        if is_cached && is_cut_off && visit.exchange.status == Some(503) {
            case.report(7, format!("a cached link was not served with no database: {visit:?}"));
        }
        // Any other visit may be waiting for a read, unless the only thing amiss refuses reads at once.
        let needs_no_wait = is_cached || case.timeline.during(span, |fault| fault == Fault::ReplicaCrashed);
        if needs_no_wait
            && route != Route::Balancer
            && span.length() > WAITING
            && case.timeline.running_time(span) > WAITING
            && !case.timeline.during(span, |fault| fault == Fault::NodeFrozen)
        {
            case.report(5, format!("a redirect waited: {visit:?}"));
        }
        if let Route::Node(node) = route
            && life(node).is_some()
            && fills_the_cache(case, visit)
        {
            cached_since.entry((life(node), &visit.slug)).or_insert(span.end);
        }
    }
}

/// Only links that never change or expire count, once the node has had time to read of them in the log.
fn fills_the_cache(case: &Case<'_>, visit: &Visit) -> bool {
    let Exchange { route, span, status, .. } = visit.exchange;
    let [write] = case.writes_to(&visit.slug)[..] else { return false };
    let lately = Span {
        start: span.start.saturating_sub(PROPAGATION * 3 / 2).max(write.exchange.span.end),
        end: span.start,
    };
    status == Some(302)
        && write.exchange.status == Some(201)
        && write.expires.is_none()
        && !case.timeline.during(span, Fault::takes_the_primary)
        && case.timeline.could_catch_up(route, lately)
}

fn check_failure(case: &mut Case<'_>, exchange: &Exchange, is_answered: bool, request: &dyn std::fmt::Debug) {
    if is_answered {
        return;
    }
    let is_balanced = exchange.route == Route::Balancer;
    let is_proper = match exchange.status {
        None => true,
        Some(503) => exchange.has_retry_after,
        Some(status) => is_balanced && matches!(status, 502 | 504),
    };
    if !is_proper {
        case.report(7, format!("a failure that is not 503 with Retry-After: {request:?}"));
    }
    // A machine that stands still for a second outruns the drain and the timeouts.
    let lately = Span { start: exchange.span.start.saturating_sub(PROPAGATION * 2), ..exchange.span };
    if is_balanced
        && case.timeline.during(exchange.span, |fault| fault == Fault::RollingRestart)
        && case.timeline.stalled(lately) < PROPAGATION
    {
        case.report(AVAILABILITY, format!("a rolling restart failed a request: {request:?}"));
    }
}
