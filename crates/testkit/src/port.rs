//! Loopback ports that a server can leave and come back to.

use std::net::{TcpListener, UdpSocket};
use std::ops::Range;

use crate::wait_for;

/// Linux hands out ports from 32768 up, to outgoing connections and to listeners on port 0.
const BELOW_EPHEMERAL: Range<u16> = 12_000..32_000;

pub struct ReservedPort {
    pub port: u16,
    /// The UDP port of the same number is the lock: it holds across processes, and ends with its owner.
    _lock: UdpSocket,
}

impl ReservedPort {
    pub fn pick() -> Self {
        wait_for("a free port", || {
            let port = rand::random_range(BELOW_EPHEMERAL);
            let lock = UdpSocket::bind(("127.0.0.1", port)).ok()?;
            drop(TcpListener::bind(("127.0.0.1", port)).ok()?);
            Some(Self { port, _lock: lock })
        })
    }
}
