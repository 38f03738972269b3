//! Valkey servers that work together: under a sentinel, or as a cluster.

use super::{PASSWORD, Valkey};
use crate::{ReservedPort, wait_until};

const SERVICE: &str = "brevi";

/// A primary and a replica with a password, and one sentinel without, which fails over in a second or two.
pub struct Sentinel {
    pub sentinel: Valkey,
    pub primary: Valkey,
    pub replica: Valkey,
}

impl Sentinel {
    pub fn start() -> Self {
        let protected = || Valkey { has_password: true, ..Valkey::create() };
        let primary = protected().started("");
        let replica = protected().started(&format!("replicaof 127.0.0.1 {}", primary.port));
        // A sentinel asks for the list of replicas at its start, and then only every 10 s.
        wait_until("the replica to follow", || {
            primary.run(&["INFO", "replication"]).contains("state=online")
        });
        let sentinel = Valkey { is_sentinel: true, ..Valkey::create() }.started(&format!(
            "sentinel monitor {SERVICE} 127.0.0.1 {} 1\n\
             sentinel auth-pass {SERVICE} {PASSWORD}\n\
             sentinel down-after-milliseconds {SERVICE} 1000\n\
             sentinel failover-timeout {SERVICE} 3000",
            primary.port
        ));
        wait_until("the sentinel to know the replica", || {
            sentinel.run(&["SENTINEL", "REPLICAS", SERVICE]).contains("master-link-status\nok")
        });
        Self { sentinel, primary, replica }
    }

    pub fn url(&self) -> String {
        format!("redis+sentinel://:{PASSWORD}@127.0.0.1:{}/{SERVICE}", self.sentinel.port)
    }
}

/// Three primaries, each with a third of the slots.
pub struct ValkeyCluster {
    pub nodes: Vec<Valkey>,
    _buses: [ReservedPort; 3],
}

impl ValkeyCluster {
    pub fn start() -> Self {
        const SLOTS: usize = 16_384;
        let buses = [(); 3].map(|()| ReservedPort::pick());
        let settings = |bus: &ReservedPort| format!("cluster-enabled yes\ncluster-port {}", bus.port);
        let nodes: Vec<_> = buses.iter().map(|bus| Valkey::create().started(&settings(bus))).collect();
        for (index, node) in nodes.iter().enumerate() {
            let (first, last) = (index * SLOTS / 3, (index + 1) * SLOTS / 3 - 1);
            assert_eq!(node.run(&["CLUSTER", "ADDSLOTSRANGE", &first.to_string(), &last.to_string()]), "OK");
            node.run(&["CLUSTER", "SET-CONFIG-EPOCH", &(index + 1).to_string()]);
            for (other, bus) in nodes.iter().zip(&buses).take(index) {
                node.run(&["CLUSTER", "MEET", "127.0.0.1", &other.port.to_string(), &bus.port.to_string()]);
            }
        }
        wait_until("the cluster to form", || {
            nodes.iter().all(|node| node.run(&["CLUSTER", "INFO"]).contains("cluster_state:ok"))
        });
        Self { nodes, _buses: buses }
    }

    /// It leaves one node out, for the client to discover.
    pub fn url(&self) -> String {
        format!("redis+cluster://127.0.0.1:{},127.0.0.1:{}", self.nodes[0].port, self.nodes[1].port)
    }
}
