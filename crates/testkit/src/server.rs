//! A running `brevi serve`.

use std::fs;
use std::net::SocketAddr;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

use crate::{Client, process, wait_for};

pub struct Server {
    pub address: SocketAddr,
    process: Child,
    log: NamedTempFile,
}

impl Server {
    /// Runs `command` on a free port, and waits until it listens.
    pub fn start(command: Command) -> Self {
        Self::start_on(command, 0)
    }

    /// A server that will be started again on its port needs a [`ReservedPort`](crate::ReservedPort).
    pub fn start_on(mut command: Command, port: u16) -> Self {
        let log = NamedTempFile::new().unwrap();
        command.env("BREVI_LISTEN", format!("127.0.0.1:{port}"));
        command.env("BREVI_METRICS_LISTEN", format!("127.0.0.3:{port}"));
        let process = command.stderr(log.reopen().unwrap()).spawn().unwrap();
        let mut server = Self { address: ([127, 0, 0, 1], 0).into(), process, log };
        server.address = wait_for("the server to listen", || {
            assert!(server.process.try_wait().unwrap().is_none(), "the server did not start");
            server.log().split_once("listening on ")?.1.split_once(';')?.0.parse().ok()
        });
        server
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    /// A client with no key, as a visitor is.
    pub fn visitor(&self) -> Client {
        Client::new(format!("http://{}", self.address))
    }

    /// A client for the address where metrics and the details of health need no key.
    pub fn monitor(&self) -> Client {
        let log = self.log();
        Client::new(format!(
            "http://{}",
            log.split_once("metrics are on ").unwrap().1.split_once(';').unwrap().0
        ))
    }

    pub fn client(&self, key: &str) -> Client {
        self.visitor().with("authorization", &format!("Bearer {key}"))
    }

    /// Sends SIGTERM, and does not wait.
    pub fn ask_to_stop(&self) {
        kill_process(Pid::from_child(&self.process), Signal::TERM).unwrap();
    }

    /// Sends SIGTERM, and returns the exit code.
    pub fn stop(&mut self) -> Option<i32> {
        self.ask_to_stop();
        wait_for("the server to stop", || self.process.try_wait().unwrap()).code()
    }

    pub fn freeze(&self) {
        process::freeze(self.pid());
    }

    pub fn thaw(&self) {
        process::thaw(self.pid());
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("the server's log:\n{}", self.log());
        }
    }
}
