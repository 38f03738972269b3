//! An instance on PostgreSQL with the other services, all on the server's core.

use anyhow::Result;
use brevi_testkit::{Instance, Rabbit, Server, Store, Valkey, wait_until};

use crate::machine::on_server_core;
use crate::site::{Site, program};

/// The fields end in this order, so the node goes first.
pub struct Cluster {
    pub site: Site,
    _services: (Valkey, Rabbit),
}

impl Cluster {
    pub fn start(role: &str) -> Result<Self> {
        let (store, valkey, rabbit) =
            on_server_core(|| (Store::postgres(), Valkey::start(), Rabbit::start()));
        let instance = Instance::new(program()?, store)
            .with("BREVI_REDIS_URL", valkey.url())
            .with("BREVI_AMQP_URL", rabbit.url());
        let site = Site { key: instance.admin_key(), server: node(&instance, &["--role", role]), instance };
        Ok(Self { site, _services: (valkey, rabbit) })
    }
}

/// Another node, once it has all its services.
pub fn node(instance: &Instance, options: &[&str]) -> Server {
    let server = on_server_core(|| Server::start(instance.command(&[], &[&["serve"], options].concat())));
    wait_until("the node's services", || server.visitor().get("/health").text.contains(r#""status":"ok""#));
    server
}
