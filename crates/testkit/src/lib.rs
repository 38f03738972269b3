//! Real servers on loopback for tests and benchmarks. Each ends with the value that started it.
//!
//! Everything here panics on failure, since its callers are tests.

mod balancer;
mod certificate;
mod client;
pub mod faults;
mod grpcurl;
mod instance;
mod peer;
mod port;
mod postgres;
mod process;
mod proxy;
mod rabbit;
mod reverse_proxy;
mod server;
mod smtp;
pub mod tools;
mod valkey;
mod website;

use std::net::TcpListener;
use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use balancer::Balancer;
pub use certificate::Certificate;
pub use client::{Client, Reply};
pub use grpcurl::{Grpcurl, Refused};
pub use instance::{Instance, Outcome, Store};
pub use peer::Peer;
pub use port::ReservedPort;
pub use postgres::Postgres;
pub use proxy::Proxy;
pub use rabbit::Rabbit;
pub use reverse_proxy::ReverseProxy;
pub use server::Server;
pub use smtp::{Mail, Smtp};
pub use valkey::{Sentinel, Valkey, ValkeyCluster};
pub use website::{Asked, Page, Website};

/// Long enough for a loaded machine. Tests wait for conditions, so it is only spent on failure.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Asks `probe` until it has an answer.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(answer) = probe() {
            return answer;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(2).max(start.elapsed() / 20));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// A loopback port that was free a moment ago.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr()).expect("a free port").port()
}

/// A file of the outside test data. The tests that read one are ignored unless asked for.
pub fn outside_data(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("BREVI_TEST_DATA").expect("BREVI_TEST_DATA names the data folder"))
        .join(name)
}

/// Makes two tests of each function that takes a [`Store`]: one on SQLite and one on PostgreSQL.
#[macro_export]
macro_rules! on_both_stores {
    ($($(#[$attribute:meta])* $name:ident),* $(,)?) => {
        mod sqlite {
            $(#[test] $(#[$attribute])* fn $name() { super::$name($crate::Store::sqlite()) })*
        }
        mod postgres {
            $(#[test] $(#[$attribute])* fn $name() { super::$name($crate::Store::postgres()) })*
        }
    };
}
