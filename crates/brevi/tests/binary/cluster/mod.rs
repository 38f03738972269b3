//! Several nodes, with PostgreSQL's replicas, Valkey and RabbitMQ.

mod broker;
mod deferred;
mod migrate;
mod postgres;
mod valkey;

use brevi_testkit::{Client, Postgres, Server, Store, wait_for, wait_until};
use serde_json::{Value, json};

pub use self::broker::queue;
use crate::site::*;

fn to(place: &str) -> String {
    format!("https://example.com/{place}")
}

fn health(server: &Server) -> Value {
    serde_json::from_str(&server.monitor().get("/health").text).unwrap()
}

#[track_caller]
fn wait_for_health(server: &Server, field: &str, state: impl Into<Value>) {
    let state = state.into();
    wait_until(&format!("{field} to be {state}"), || health(server)[field] == state);
}

fn visit(server: &Server, slug: &str) -> (u16, String) {
    let reply = server.visitor().get(&format!("/{slug}"));
    (reply.status, reply.header("location").into())
}

impl Site {
    fn postgres(&self) -> &Postgres {
        self.instance.store.postgres.as_ref().unwrap()
    }

    /// Another server, with a data folder of its own.
    fn node(&self, role: &str) -> Server {
        let folder = format!("node-{}", rand::random::<u64>());
        Server::start(self.instance.command(&[], &["serve", "--role", role, "--data-dir", &folder]))
    }

    /// The same, once it has all its services.
    fn healthy_node(&self, role: &str) -> Server {
        let node = self.node(role);
        wait_for_health(&node, "status", "ok");
        node
    }

    /// How many of a node's cache misses Valkey, a replica and the primary have answered.
    fn tiers(&self, node: &Server) -> [u64; 3] {
        let api = node.client(&self.key);
        ["valkey", "replica", "primary"]
            .map(|tier| api.metric(&format!("brevi_cache_hits_total{{tier=\"{tier}\"}}")))
    }
}

/// Returns once `node` has read all of the log, as it does before it says 404.
#[track_caller]
fn catch_up(node: &Server) {
    assert_eq!(visit(node, "no-such-slug").0, 404);
}
