//! Puts the database back to a snapshot, under nodes, a replica and a Valkey that all remember what came after.

use std::time::Duration;

use super::cluster::Cluster;
use super::history::{Rewind, Route, State, Visit, Write};
use super::recorder::{Change, Creation, Recorder};
use crate::wait_for;

const LOST_ON_EACH_NODE: usize = 8;
/// No time is promised for noticing a rewind, so this only tells late from never.
const TO_NOTICE: Duration = Duration::from_secs(15);

/// `steady` are links that have not changed since they were made.
pub fn run(cluster: &mut Cluster, steady: &[Write]) {
    let recorder = cluster.nodes.recorder.clone();
    let before = recorder.history().clone();
    let mut rewind = Rewind::default();
    cluster.primary.snapshot();
    cluster.wait_until_well("the snapshot");

    let mut changed: Vec<_> = create(&recorder, LOST_ON_EACH_NODE);
    rewind.lost_codes = changed.iter().map(|link| link.slug.clone()).collect();
    rewind.holds = rewind.lost_codes.iter().map(|code| (code.clone(), State::Unknown)).collect();
    for (link, &change) in
        steady.iter().zip([Change::Repoint, Change::Disable, Change::Delete].iter().cycle())
    {
        changed.push(recorder.change(Route::Node(0), link, change));
        rewind.holds.insert(link.slug.clone(), link.state.clone());
    }
    // A node caches a link only once it has read the log that far, hence the second round.
    for _ in 0..2 {
        cluster.nodes.watch(Duration::from_millis(300));
        visit_all(&recorder, &rewind);
    }

    cluster.primary.rewind();
    let deadline = recorder.now() + TO_NOTICE;
    let is_true = |visit: &Visit| visit.state.as_ref() == rewind.holds.get(&visit.slug);
    while !visit_all(&recorder, &rewind).iter().all(is_true) && recorder.now() < deadline {
        cluster.nodes.watch(Duration::from_millis(100));
    }
    let mut visits = visit_all(&recorder, &rewind);

    // The log now grows past where it was, so that a position from before the rewind looks valid again.
    cluster.replica.rejoin(&cluster.primary);
    cluster.wait_until_well("the rewind");
    rewind.later_codes = create(&recorder, changed.len()).into_iter().map(|link| link.slug).collect();
    cluster.nodes.kill(0);
    cluster.nodes.launch(0);
    cluster.nodes.wait_until_well("a start after the rewind");
    rewind.later_codes.extend(create(&recorder, LOST_ON_EACH_NODE).into_iter().map(|link| link.slug));
    visits.extend(visit_all(&recorder, &rewind));

    let mut history = recorder.history();
    (history.writes, history.visits, history.rewind) =
        (before.writes, before.visits, Rewind { visits, ..rewind });
}

fn create(recorder: &Recorder, on_each_node: usize) -> Vec<Write> {
    let create = |node| {
        wait_for("a link", || {
            Some(recorder.create(Route::Node(node), 0, Creation::Code))
                .filter(|link| link.exchange.is_acknowledged())
        })
    };
    (0..on_each_node).flat_map(|_| recorder.nodes()).map(create).collect()
}

fn visit_all(recorder: &Recorder, rewind: &Rewind) -> Vec<Visit> {
    let visit = |node, slug| {
        wait_for("a node to answer", || {
            Some(recorder.visit(Route::Node(node), slug)).filter(|visit| visit.state.is_some())
        })
    };
    rewind.holds.keys().flat_map(|slug| recorder.nodes().map(move |node| visit(node, slug))).collect()
}
