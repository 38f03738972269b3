//! Guarantees 8 and 9, as far as they show from outside.
//!
//! This load fills no queue or cache, so these rules see a leak or a request that hangs, and not whether
//! each bound holds when it is reached.

use std::time::Duration;

use super::Case;

const MAX_BYTES: u64 = 512 << 20;
const MAX_FILES: usize = 256;
/// The 64 MiB that a node holds in memory.
const MAX_BUFFERED: u64 = 2_000_000;
/// The longest fault, a wait for the write lock and a database call's timeout, one after another.
const MAX_REQUEST: Duration = Duration::from_secs(40);

pub(super) fn check(case: &mut Case<'_>) {
    let history = case.history;
    for life in &history.lives {
        let (node, bytes, files) = (life.node, life.peak_bytes, life.peak_files);
        let buffered = life.meters.iter().map(|meter| meter.buffered).max().unwrap_or(0);
        if bytes > MAX_BYTES || files > MAX_FILES || buffered > MAX_BUFFERED {
            case.report(
                8,
                format!("node {node} grew to {bytes} bytes, {files} files and {buffered} buffered clicks"),
            );
        }
        // A socket that is not connected yet, or no longer, has no peer.
        for peer in life.peers.difference(&history.services).filter(|peer| peer.port() != 0) {
            case.report(9, format!("node {node} connected to {peer}, which no setting names"));
        }
    }
    let writes = history.writes.iter().map(|write| &write.exchange);
    for exchange in writes.chain(history.visits.iter().map(|visit| &visit.exchange)) {
        if exchange.span.length() > MAX_REQUEST && case.timeline.running_time(exchange.span) > MAX_REQUEST {
            case.report(8, format!("a request had no bound: {exchange:?}"));
        }
    }
    for place in &history.leaks {
        case.report(9, format!("a visitor's address is in {place}"));
    }
}
