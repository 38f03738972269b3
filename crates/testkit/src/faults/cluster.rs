//! Three nodes and a worker, with every service that they can use.

use std::net::SocketAddr;
use std::path::Path;
use std::thread;

use super::nodes::Nodes;
use crate::{Balancer, Instance, Postgres, Rabbit, ReservedPort, Store, Valkey, wait_until};

pub const NODES: usize = 3;
pub const WORKER: usize = NODES;

pub struct Cluster {
    pub nodes: Nodes,
    pub balancer: Balancer,
    pub primary: Postgres,
    pub replica: Postgres,
    pub valkey: Valkey,
    pub rabbit: Rabbit,
}

impl Cluster {
    pub fn start(program: &Path) -> Self {
        let (primary, replica, rabbit) = thread::scope(|scope| {
            let (rabbit, primary) = (scope.spawn(Rabbit::start), Postgres::start());
            let replica = primary.synchronous_replica();
            (primary, replica, rabbit.join().unwrap())
        });
        let valkey = Valkey::start();
        let places = ["api", "api", "api", "worker"].map(|role| (role, ReservedPort::pick()));
        let balancer = Balancer::start([0, 1, 2].map(|node| places[node].1.port));
        let either =
            format!("postgres://brevi@127.0.0.1:{},127.0.0.1:{}/postgres", primary.port, replica.port);
        let instance = Instance::new(program, Store::sqlite())
            .with("BREVI_DATABASE_URL", either)
            .with("BREVI_DATABASE_REPLICA_URLS", format!("{},{}", replica.url(), primary.url()))
            .with("BREVI_REDIS_URL", valkey.url())
            .with("BREVI_AMQP_URL", rabbit.url())
            .with("BREVI_BASE_URL", balancer.url())
            .with("BREVI_DRAIN_SECS", "2");
        let nodes = Nodes::start(instance, places.into(), Some(balancer.visitor()));
        let ports = [primary.port, replica.port, valkey.port, rabbit.port];
        nodes.recorder.history().services = ports.map(|port| SocketAddr::from(([127, 0, 0, 1], port))).into();
        let mut cluster = Self { nodes, balancer, primary, replica, valkey, rabbit };
        cluster.wait_until_well("the start");
        cluster
    }

    pub fn wait_until_well(&mut self, after: &str) {
        self.nodes.wait_until_well(after);
        self.wait_for_rotation();
    }

    pub fn wait_for_rotation(&self) {
        wait_until("the balancer to use every node", || self.balancer.nodes_up() == [true; NODES]);
    }

    pub fn look_for_addresses(&self) {
        self.nodes.search("PostgreSQL", self.primary.dump().as_bytes());
        self.nodes.search("Valkey", &self.valkey.dump());
        self.nodes.search("HAProxy's log", self.balancer.log().as_bytes());
        self.nodes.search_data_folders();
    }
}
