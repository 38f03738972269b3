//! A throwaway Valkey server, or Redis where Valkey is not installed.

mod groups;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

pub use self::groups::{Sentinel, ValkeyCluster};
use crate::ReservedPort;
use crate::certificate::Certificate;
use crate::process::{self, Process, installed, output};

const PASSWORD: &str = "valkey-secret";

/// It saves nothing unless it is told to `SAVE`.
pub struct Valkey {
    pub port: u16,
    process: Option<Process>,
    folder: TempDir,
    has_password: bool,
    has_tls: bool,
    is_sentinel: bool,
    _reserved: ReservedPort,
}

impl Valkey {
    pub fn start() -> Self {
        Self::create().started("")
    }

    /// A server that takes only TLS and a password, with a certificate for `localhost`, and its authority's file.
    pub fn start_with_tls() -> (Self, PathBuf) {
        let server = Self { has_tls: true, has_password: true, ..Self::create() };
        Certificate::for_localhost().write_into(server.folder.path());
        let authority = server.folder.path().join("authority.crt");
        (server.started("tls-cert-file server.crt\ntls-key-file server.key\ntls-auth-clients no"), authority)
    }

    pub fn url(&self) -> String {
        let credentials = if self.has_password { format!(":{PASSWORD}@") } else { String::new() };
        let (scheme, host) = if self.has_tls { ("rediss", "localhost") } else { ("redis", "127.0.0.1") };
        format!("{scheme}://{credentials}{host}:{}", self.port)
    }

    pub fn pid(&self) -> u32 {
        self.process.as_ref().expect("a running server").pid()
    }

    /// Sends one command through the command-line client, and returns the reply.
    pub fn run(&self, words: &[&str]) -> String {
        output(self.client().args(words))
    }

    /// Saves all that it holds, and returns the file, which is not compressed.
    pub fn dump(&self) -> Vec<u8> {
        assert_eq!(self.run(&["SAVE"]), "OK");
        fs::read(self.folder.path().join("dump.rdb")).unwrap()
    }

    /// `kill -9`.
    pub fn crash(&mut self) {
        self.process = None;
    }

    /// Starts it again on the same port, with what it last saved.
    pub fn restart(&mut self) {
        self.crash();
        let mut command = program("server");
        command.current_dir(&self.folder).arg(self.folder.path().join("server.conf"));
        command.args(self.is_sentinel.then_some("--sentinel"));
        let answers = |_: &str| self.client().arg("PING").output().unwrap().stdout.starts_with(b"PONG");
        self.process = Some(Process::start(&mut command, answers));
    }

    pub fn freeze(&self) {
        process::freeze(self.pid());
    }

    pub fn thaw(&self) {
        process::thaw(self.pid());
    }

    fn create() -> Self {
        let (reserved, folder) = (ReservedPort::pick(), TempDir::new().unwrap());
        let (has_password, has_tls, is_sentinel) = (false, false, false);
        Self {
            port: reserved.port,
            process: None,
            folder,
            has_password,
            has_tls,
            is_sentinel,
            _reserved: reserved,
        }
    }

    fn started(mut self, settings: &str) -> Self {
        let ports = if self.has_tls { "port 0\ntls-port" } else { "port" };
        let mut file = format!("bind 127.0.0.1\n{ports} {}\n{settings}\n", self.port);
        if !self.is_sentinel {
            file += "save \"\"\nrdbcompression no\nrepl-diskless-sync-delay 0\n";
        }
        if self.has_password {
            file += &format!("requirepass {PASSWORD}\nmasterauth {PASSWORD}\n");
        }
        fs::write(self.folder.path().join("server.conf"), file).unwrap();
        self.restart();
        self
    }

    fn client(&self) -> Command {
        let mut command = program("cli");
        command.current_dir(&self.folder).args(["-h", "127.0.0.1", "-p", &self.port.to_string()]);
        if self.has_password {
            command.args(["--no-auth-warning", "-a", PASSWORD]);
        }
        if self.has_tls {
            command.args(["--tls", "--cacert", "authority.crt"]);
        }
        command
    }
}

fn program(kind: &str) -> Command {
    let valkey = installed(&format!("valkey-{kind}")).next();
    Command::new(valkey.unwrap_or_else(|| format!("redis-{kind}").into()))
}
