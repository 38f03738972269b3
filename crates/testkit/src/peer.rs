//! Another program that listens on loopback for the length of a test.

use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::wait_until;

pub struct Peer(Child);

impl Peer {
    /// Runs `command`, and waits until it listens on `port`.
    pub fn start(command: &mut Command, port: u16) -> Self {
        let process = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let mut peer =
            Self(process.unwrap_or_else(|error| panic!("{command:?}: {error}; scripts/test installs it")));
        wait_until("a peer to listen", || {
            assert!(
                peer.0.try_wait().unwrap().is_none(),
                "{command:?} ended; scripts/test installs what it needs"
            );
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        peer
    }

    /// dnsmasq, which knows only these TXT records under `example`, and asks no other server.
    pub fn dns(port: u16, records: &[(&str, &str)]) -> Self {
        Self::dnsmasq(port, records.iter().map(|(name, value)| format!("--txt-record={name},{value}")))
    }

    /// The same with addresses, each written `name/address`. A name covers its subdomains.
    pub fn dns_with_hosts(port: u16, hosts: &[&str]) -> Self {
        Self::dnsmasq(port, hosts.iter().map(|host| format!("--address=/{host}")))
    }

    fn dnsmasq(port: u16, records: impl Iterator<Item = String>) -> Self {
        let mut command = Command::new("dnsmasq");
        command.env("PATH", format!("{}:/usr/sbin", std::env::var("PATH").unwrap_or_default()));
        command.args([
            "--no-daemon",
            "--conf-file=/dev/null",
            "--no-resolv",
            "--no-hosts",
            "--local=/example/",
            "--bind-interfaces",
        ]);
        command.args(["--listen-address=127.0.0.1", &format!("--port={port}")]);
        Self::start(command.args(records), port)
    }

    /// npm's `oidc-provider`, with the client `brevi`.
    pub fn oidc_provider(port: u16, redirect_uri: &str) -> Self {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../web/tests/oidc-provider.js");
        Self::start(Command::new("node").arg(script).args([&port.to_string(), redirect_uri]), port)
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
