//! Guarantee 6: each slug's clicks against the redirects that its visitors got.
//!
//! The count is exact but for visits that got no reply and those just before a `kill -9`. A click that is
//! lost and another that is counted twice cancel out only if they are on the same slug.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Case;
use crate::faults::history::{Ending, History, Route, Span};

/// What `kill -9` may lose while storage keeps up.
const BUFFERED: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
struct Tally {
    least: u64,
    most: u64,
    counted: u64,
}

pub fn has_every_click(history: &History) -> bool {
    tallies(&Case::new(history)).values().all(|tally| tally.counted >= tally.least)
}

pub(super) fn check(case: &mut Case<'_>) {
    let (history, tallies) = (case.history, tallies(case));
    let dropped: u64 =
        history.lives.iter().filter_map(|life| life.meters.last()).map(|meter| meter.dropped).sum();
    let short: u64 = tallies.values().map(|tally| tally.least.saturating_sub(tally.counted)).sum();
    for (slug, tally) in tallies {
        if tally.counted > tally.most {
            case.report(6, format!("{slug} has more clicks than redirects: {tally:?}"));
        } else if tally.counted < tally.least && short > dropped {
            case.report(
                6,
                format!(
                    "{slug} lacks clicks: {tally:?}; in all {short} are missing and {dropped} were dropped"
                ),
            );
        }
    }
    for (node, meter) in history.audit.meters.iter().enumerate() {
        if meter.redirects != meter.stored + meter.dropped || meter.buffered + meter.spooled_batches > 0 {
            case.report(6, format!("node {node}'s clicks did not settle: {meter:?}"));
        }
    }
    for life in &history.lives {
        if let Ending::Stopped(code) = life.ending
            && code != Some(0)
        {
            case.report(
                6,
                format!("node {} did not stop cleanly, but with {code:?}: {}", life.node, life.log),
            );
        }
    }
}

fn tallies<'a>(case: &Case<'a>) -> BTreeMap<&'a str, Tally> {
    let history = case.history;
    let mut tallies = BTreeMap::<_, Tally>::new();
    for link in &history.audit.links {
        tallies.entry(link.slug.as_str()).or_default().counted += link.clicks;
    }
    // A worker holds no click that is not also in a queue, and the rewind's kill comes after the audit.
    let killed = history.lives.iter().filter(|life| {
        life.ending == Ending::Killed && life.node < history.nodes && life.span.end < history.audit.listed_at
    });
    let losses: Vec<_> = killed.map(|life| (life.node, at_risk(case, life.span.end))).collect();
    for visit in &history.visits {
        let (Some(tally), exchange) = (tallies.get_mut(visit.slug.as_str()), &visit.exchange) else {
            continue;
        };
        let is_balanced = exchange.route == Route::Balancer;
        let loss =
            losses.iter().find(|(node, span)| exchange.route.may_reach(*node) && span.touches(exchange.span));
        let is_redirect = exchange.status == Some(302);
        tally.least += u64::from(is_redirect && loss.is_none());
        tally.most += u64::from(is_redirect || matches!(exchange.status, None | Some(502 | 504)));
        // The balancer asks another node when one dies before its reply.
        tally.most += u64::from(
            is_balanced && loss.is_some_and(|(_, span)| exchange.span.end + BUFFERED / 10 > span.end),
        );
    }
    tallies
}

/// The second before a kill, and longer by what shows that the machine or its disk did not keep up.
fn at_risk(case: &Case<'_>, end: Duration) -> Span {
    let lately = Span { start: end.saturating_sub(BUFFERED * 2), end };
    let writes = case.history.writes.iter().filter(|write| write.exchange.is_acknowledged());
    let slowest = writes.map(|write| write.exchange.span.overlap(lately)).max().unwrap_or_default();
    Span { start: end.saturating_sub(BUFFERED + slowest + case.timeline.stalled(lately)), end }
}
