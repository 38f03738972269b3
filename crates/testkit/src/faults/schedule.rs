//! The faults, and their order and length in a round.

use std::time::Duration;

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use super::cluster::{Cluster, NODES, WORKER};
use super::history::{Episode, Span};

/// Load between two faults, so that each meets work in flight.
const CALM: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    NodeKilled,
    NodeFrozen,
    WorkerKilled,
    WorkerFrozen,
    PrimaryCrashed,
    PrimaryFrozen,
    ReplicaCrashed,
    ReplicaFrozen,
    ReplayPaused,
    /// The replica goes first, so that a write that had not waited for it would be lost.
    Failover,
    /// A node is killed and started meanwhile.
    ValkeyCrashed,
    ValkeyFrozen,
    /// It comes back with what it held seconds ago, to a node whose own cache is empty.
    ValkeyRewound,
    /// A node is stopped and started meanwhile.
    RabbitCrashed,
    RabbitFrozen,
    /// Clicks can only go to the spools, and a node is killed with its own unsent.
    PrimaryAndRabbitCrashed,
    RollingRestart,
}

/// The least time that each holds, in milliseconds: enough for the rule or the timeout that it tries.
const FAULTS: [(Fault, u64); 17] = [
    (Fault::NodeKilled, 500),
    (Fault::NodeFrozen, 1500),
    (Fault::WorkerKilled, 700),
    (Fault::WorkerFrozen, 1200),
    (Fault::PrimaryCrashed, 1000),
    (Fault::PrimaryFrozen, 3200),
    (Fault::ReplicaCrashed, 2200),
    (Fault::ReplicaFrozen, 2000),
    (Fault::ReplayPaused, 2500),
    (Fault::Failover, 400),
    (Fault::ValkeyCrashed, 800),
    (Fault::ValkeyFrozen, 1500),
    (Fault::ValkeyRewound, 1300),
    (Fault::RabbitCrashed, 300),
    (Fault::RabbitFrozen, 1500),
    (Fault::PrimaryAndRabbitCrashed, 2200),
    (Fault::RollingRestart, 100),
];

impl Fault {
    pub fn takes_the_primary(self) -> bool {
        matches!(
            self,
            Self::PrimaryCrashed | Self::PrimaryFrozen | Self::Failover | Self::PrimaryAndRabbitCrashed
        )
    }

    pub fn takes_valkey(self) -> bool {
        matches!(self, Self::ValkeyCrashed | Self::ValkeyFrozen | Self::ValkeyRewound)
    }
}

pub struct Step {
    fault: Fault,
    length: Duration,
    /// The one that is hit, if any is.
    node: usize,
}

/// After the first round, some faults last long enough to outlast the nodes' timeouts and locks.
pub fn round(number: usize, random: &mut StdRng) -> [Step; FAULTS.len()] {
    let mut steps = FAULTS.map(|(fault, least)| Step {
        fault,
        length: Duration::from_millis(random.random_range(least..least * 3 / 2))
            * if number > 0 && random.random_ratio(1, 4) { 6 } else { 1 },
        node: random.random_range(0..NODES),
    });
    steps.shuffle(random);
    steps
}

impl Step {
    pub fn inflict_on(&self, cluster: &mut Cluster) {
        let recorder = cluster.nodes.recorder.clone();
        cluster.nodes.watch(CALM);
        let start = recorder.now();
        self.begin(cluster);
        let held_from = recorder.now();
        cluster.nodes.watch(self.length);
        let held = Span { start: held_from, end: recorder.now() };
        self.mend(cluster);
        cluster.wait_until_well(&format!("{:?}", self.fault));
        let span = Span { start, end: recorder.now() };
        recorder.history().episodes.push(Episode { fault: self.fault, span, held });
    }

    fn begin(&self, cluster: &mut Cluster) {
        let Cluster { nodes, primary, replica, valkey, rabbit, .. } = cluster;
        match self.fault {
            Fault::NodeKilled => nodes.kill(self.node),
            Fault::NodeFrozen => nodes.server(self.node).freeze(),
            Fault::WorkerKilled => nodes.kill(WORKER),
            Fault::WorkerFrozen => nodes.server(WORKER).freeze(),
            Fault::PrimaryCrashed => primary.crash(),
            Fault::PrimaryFrozen => primary.freeze(),
            Fault::ReplicaCrashed => replica.crash(),
            Fault::ReplicaFrozen => replica.freeze(),
            Fault::ReplayPaused => drop(replica.run("SELECT pg_wal_replay_pause()")),
            Fault::Failover => {
                replica.crash();
                nodes.watch(self.length);
                primary.crash();
            }
            Fault::ValkeyCrashed => {
                valkey.crash();
                nodes.kill(self.node);
                nodes.launch(self.node);
            }
            Fault::ValkeyFrozen => valkey.freeze(),
            Fault::ValkeyRewound => nodes.search("Valkey", &valkey.dump()),
            Fault::RabbitCrashed => {
                rabbit.crash();
                nodes.stop(self.node);
                nodes.launch(self.node);
            }
            Fault::RabbitFrozen => rabbit.freeze(),
            Fault::PrimaryAndRabbitCrashed => {
                rabbit.crash();
                primary.crash();
            }
            Fault::RollingRestart => {
                for node in 0..=WORKER {
                    cluster.nodes.stop(node);
                    cluster.nodes.launch(node);
                    cluster.wait_for_rotation();
                }
            }
        }
    }

    fn mend(&self, cluster: &mut Cluster) {
        let Cluster { nodes, primary, replica, valkey, rabbit, .. } = cluster;
        match self.fault {
            Fault::NodeKilled => nodes.launch(self.node),
            Fault::NodeFrozen => nodes.server(self.node).thaw(),
            Fault::WorkerKilled => nodes.launch(WORKER),
            Fault::WorkerFrozen => nodes.server(WORKER).thaw(),
            Fault::PrimaryCrashed => primary.restart(),
            Fault::PrimaryFrozen => primary.thaw(),
            Fault::ReplicaCrashed => replica.restart(),
            Fault::ReplicaFrozen => replica.thaw(),
            Fault::ReplayPaused => drop(replica.run("SELECT pg_wal_replay_resume()")),
            Fault::Failover => {
                replica.restart();
                replica.promote();
                std::mem::swap(primary, replica);
                replica.rejoin(primary);
            }
            Fault::ValkeyCrashed => valkey.restart(),
            Fault::ValkeyFrozen => valkey.thaw(),
            Fault::ValkeyRewound => {
                nodes.kill(self.node);
                valkey.restart();
                nodes.launch(self.node);
            }
            Fault::RabbitCrashed => rabbit.restart(),
            Fault::RabbitFrozen => rabbit.thaw(),
            Fault::PrimaryAndRabbitCrashed => {
                nodes.kill(self.node);
                nodes.search_data_folders();
                primary.restart();
                nodes.launch(self.node);
                rabbit.restart();
            }
            Fault::RollingRestart => {}
        }
    }
}
