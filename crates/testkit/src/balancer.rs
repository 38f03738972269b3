//! HAProxy in front of three nodes, with the configuration that is shipped.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::process::{self, Process, installed};
use crate::{Client, ReservedPort};

pub struct Balancer {
    pub port: u16,
    process: Option<Process>,
    command: Command,
    folder: TempDir,
    _reserved: ReservedPort,
}

impl Balancer {
    /// One whose rate limits no test reaches.
    pub fn start(node_ports: [u16; 3]) -> Self {
        Self::start_with_limits(node_ports, 1_000_000_000, 1_000_000_000)
    }

    /// The limits are requests from one address in 10 s.
    pub fn start_with_limits(node_ports: [u16; 3], api_limit: u32, visit_limit: u32) -> Self {
        let (reserved, folder) = (ReservedPort::pick(), TempDir::new().unwrap());
        let mut command = Command::new(installed("haproxy").next().unwrap_or_else(|| "haproxy".into()));
        command
            .args(["-db", "-f"])
            .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../deploy/haproxy.cfg"));
        command.env_remove("GATEWAY_USES_DNS").env("GATEWAY_STATS_SOCKET", folder.path().join("stats")).envs(
            [
                ("GATEWAY_LISTEN", format!("127.0.0.1:{}", reserved.port)),
                ("GATEWAY_API_LIMIT", api_limit.to_string()),
                ("GATEWAY_VISIT_LIMIT", visit_limit.to_string()),
                ("GATEWAY_MAX_CONNECTIONS", "400".into()),
            ],
        );
        for (number, port) in (1..).zip(node_ports) {
            command.env(format!("GATEWAY_NODE_{number}"), format!("127.0.0.1:{port}"));
        }
        let mut balancer = Self { port: reserved.port, process: None, command, folder, _reserved: reserved };
        balancer.restart();
        balancer
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn pid(&self) -> u32 {
        self.process.as_ref().expect("a running balancer").pid()
    }

    pub fn log(&self) -> String {
        self.process.as_ref().expect("a running balancer").log()
    }

    /// A client with no key, as a visitor is.
    pub fn visitor(&self) -> Client {
        Client::new(self.url())
    }

    pub fn client(&self, key: &str) -> Client {
        self.visitor().with("authorization", &format!("Bearer {key}"))
    }

    /// Whether each node is in rotation and passed its last check.
    pub fn nodes_up(&self) -> Vec<bool> {
        let (mut socket, mut table) =
            (UnixStream::connect(self.folder.path().join("stats")).unwrap(), String::new());
        socket.write_all(b"show stat\n").unwrap();
        socket.read_to_string(&mut table).unwrap();
        let nodes = table.lines().filter(|row| row.starts_with("nodes,node"));
        nodes.map(|row| row.contains(",UP,") && row.contains("L7OK,")).collect()
    }

    /// `kill -9`.
    pub fn crash(&mut self) {
        self.process = None;
    }

    pub fn restart(&mut self) {
        self.crash();
        let is_ready = |_: &str| {
            TcpStream::connect(("127.0.0.1", self.port)).is_ok()
                && UnixStream::connect(self.folder.path().join("stats")).is_ok()
        };
        self.process = Some(Process::start(&mut self.command, is_ready));
    }

    pub fn freeze(&self) {
        process::freeze(self.pid());
    }

    pub fn thaw(&self) {
        process::thaw(self.pid());
    }
}
