//! Finds the server to talk to, where a URL names several.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::time::timeout;
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::breaker::Breaker;
use super::types::describe;
use crate::Error;

const ONLY_HOST_TIMEOUT: Duration = Duration::from_secs(10);
const HOST_TIMEOUT: Duration = Duration::from_secs(3);

/// What all of a process's connections to one database share.
pub(crate) struct Hosts {
    pub breaker: Breaker,
    configs: Vec<Config>,
    tls: MakeRustlsConnect,
    /// The host that last took a connection. It is tried first, so an old primary that comes back is left alone.
    current: AtomicUsize,
}

impl Hosts {
    pub(super) fn new(configs: Vec<Config>, tls: MakeRustlsConnect) -> Self {
        Self { breaker: Breaker::default(), configs, tls, current: AtomicUsize::new(0) }
    }

    pub(super) fn current(&self) -> usize {
        self.current.load(Relaxed)
    }

    /// Returns the host's number too. tokio-postgres can try hosts in turn, but waits for ever on a frozen one.
    pub(super) async fn connect(&self) -> Result<(Client, usize), Error> {
        let (count, first, mut failures) = (self.configs.len(), self.current(), Vec::new());
        let limit = if count == 1 { ONLY_HOST_TIMEOUT } else { HOST_TIMEOUT };
        for host in (first..first + count).map(|host| host % count) {
            match timeout(limit, self.configs[host].connect(self.tls.clone())).await {
                Ok(Ok((client, socket))) => {
                    tokio::spawn(socket);
                    self.current.store(host, Relaxed);
                    return Ok((client, host));
                }
                Ok(Err(error)) => failures.push(describe(&error)),
                Err(_) => failures.push(super::silence(limit)),
            }
        }
        Err(Error::Unavailable(failures.join("; ")))
    }
}
