//! The seeded fault test: a cluster under load while its parts fail, and a checker for what was seen.
//!
//! The seed fixes the order and length of the faults and each client's choices, but not how threads
//! interleave. What fails to start or to recover within [`PATIENCE`](crate::PATIENCE) is a panic.

mod audit;
mod check;
mod cluster;
mod footprint;
pub mod history;
mod nodes;
mod recorder;
mod rewind;
mod sabotage;
mod schedule;
mod summary;
mod workload;

use std::path::Path;

use rand::SeedableRng;
use rand::rngs::StdRng;

pub use self::check::{AVAILABILITY, Violation, check};
use self::cluster::Cluster;
pub use self::history::History;
pub use self::sabotage::run_sabotaged;
pub use self::schedule::Fault;
use self::workload::Workload;
use crate::PATIENCE;

/// Runs three nodes and a worker of `program` through `rounds` rounds, each of which has every [`Fault`] once.
pub fn run(program: &Path, seed: u64, rounds: usize) -> History {
    let mut random = StdRng::seed_from_u64(seed);
    let mut cluster = Cluster::start(program);
    let recorder = cluster.nodes.recorder.clone();
    let workload = Workload::start(&recorder, &mut random);
    for number in 0..rounds {
        for step in schedule::round(number, &mut random) {
            step.inflict_on(&mut cluster);
        }
    }
    let steady = workload.finish();
    cluster.look_for_addresses();
    audit::take(&mut cluster.nodes, PATIENCE / 2);
    rewind::run(&mut cluster, &steady);
    let dead_letters = cluster.nodes.instance.output(&["dead-letters", "list"]);
    let dead_letters = dead_letters.lines().map(String::from).collect();
    History { seed, dead_letters, ..cluster.nodes.finish() }
}
