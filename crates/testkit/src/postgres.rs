//! A throwaway PostgreSQL server.

mod replication;

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use rustix::process::{Signal, geteuid};
use tempfile::TempDir;

use crate::ReservedPort;
use crate::certificate::Certificate;
use crate::process::{self, Process, output};

/// PostgreSQL refuses to run as root, so under root it runs as `nobody`.
const NOBODY: u32 = 65534;

pub struct Postgres {
    pub port: u16,
    process: Option<Process>,
    folder: TempDir,
    options: Vec<String>,
    _reserved: ReservedPort,
}

impl Postgres {
    pub fn start() -> Self {
        Self::create().started()
    }

    /// A server that takes only TLS, with a certificate for `localhost`, and its authority's file.
    pub fn start_with_tls() -> (Self, PathBuf) {
        let mut server = Self::create();
        let certificate = Certificate::for_localhost();
        server.write("server.crt", &certificate.pem);
        server.write("server.key", &certificate.key);
        server.write("pg_hba.conf", "hostssl all all 127.0.0.1/32 trust\n");
        server.options.push("--ssl=on".into());
        let authority = server.write("authority.crt", &certificate.authority);
        (server.started(), authority)
    }

    pub fn url(&self) -> String {
        format!("postgres://brevi@127.0.0.1:{}/postgres", self.port)
    }

    pub fn pid(&self) -> u32 {
        self.process.as_ref().expect("a running server").pid()
    }

    /// Runs `statements` with psql, and returns their rows.
    pub fn run(&self, statements: &str) -> String {
        output(self.program("psql").args([&self.url(), "-XAtq", "-c", statements]))
    }

    /// All that it holds, as pg_dump writes it.
    pub fn dump(&self) -> String {
        output(self.program("pg_dump").arg(self.url()))
    }

    /// Ends the server with no checkpoint, as a crash would.
    pub fn crash(&mut self) {
        if let Some(process) = self.process.take() {
            // After SIGKILL its shared memory would stay behind.
            process.end_with(Signal::QUIT);
        }
    }

    pub fn freeze(&self) {
        process::freeze(self.pid());
    }

    pub fn thaw(&self) {
        process::thaw(self.pid());
    }

    /// Starts it again on the same port and data.
    pub fn restart(&mut self) {
        self.crash();
        let mut command = self.program("postgres");
        command.args(["-D", "data", "-h", "127.0.0.1", "-k", "", "-p", &self.port.to_string()]);
        let is_ready = |log: &str| log.contains("is ready to accept");
        self.process = Some(Process::start(command.args(&self.options), is_ready));
    }

    /// Copies the data as it is now, for [`rewind`](Self::rewind).
    pub fn snapshot(&mut self) {
        self.with_data_at_rest("cp -a data snapshot");
    }

    pub fn rewind(&mut self) {
        self.with_data_at_rest("rm -r data && mv snapshot data");
    }

    fn with_data_at_rest(&mut self, script: &str) {
        self.crash();
        assert!(
            Command::new("sh").args(["-c", script]).current_dir(&self.folder).status().unwrap().success()
        );
        self.restart();
    }

    fn without_data() -> Self {
        let (reserved, folder) = (ReservedPort::pick(), TempDir::new().unwrap());
        hand_over(folder.path());
        Self { port: reserved.port, process: None, folder, options: Vec::new(), _reserved: reserved }
    }

    fn create() -> Self {
        // initdb takes a second or more, so it runs once and its work is unpacked for each server.
        static ARCHIVE: LazyLock<Vec<u8>> = LazyLock::new(|| {
            let first = Postgres::without_data();
            let options =
                ["-D", "data", "-U", "brevi", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"];
            output(first.program("initdb").args(options));
            Command::new("tar").args(["-cf-", "data"]).current_dir(&first.folder).output().unwrap().stdout
        });
        let server = Self::without_data();
        let mut tar = Command::new("tar");
        let mut tar = tar.arg("-xpf-").current_dir(&server.folder).stdin(Stdio::piped()).spawn().unwrap();
        tar.stdin.take().unwrap().write_all(&ARCHIVE).unwrap();
        assert!(tar.wait().unwrap().success());
        server
    }

    fn started(mut self) -> Self {
        self.restart();
        self
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.folder.path().join("data").join(name);
        fs::write(&path, text).unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
        hand_over(&path);
        path
    }

    /// Debian keeps the server's programs off the `PATH`, in a folder for each version.
    fn program(&self, name: &str) -> Command {
        let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let newest = versions
            .map(|version| version.path().join("bin"))
            .filter(|bin| bin.join("initdb").exists())
            .max();
        let mut command = Command::new(newest.unwrap_or_default().join(name));
        command.current_dir(&self.folder).env("HOME", self.folder.path()).env("LC_ALL", "C");
        if geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }
}

fn hand_over(path: &Path) {
    if geteuid().is_root() {
        chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}
