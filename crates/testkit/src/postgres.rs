//! A throwaway PostgreSQL server.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustix::process::{Pid, Signal, geteuid, kill_process};
use tempfile::TempDir;

use crate::{free_port, wait_for};

/// PostgreSQL refuses to run as root, so under root it runs as `nobody`.
const NOBODY: u32 = 65534;

pub struct Postgres {
    pub port: u16,
    folder: TempDir,
    options: Vec<String>,
    process: Option<Child>,
}

impl Postgres {
    pub fn start() -> Self {
        Self::create().started()
    }

    /// A server that takes only TLS, with a certificate for `localhost`, and its authority's file.
    pub fn start_with_tls() -> (Self, PathBuf) {
        let mut server = Self::create();
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "test authority");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let certificate =
            CertificateParams::new(["localhost".into()]).unwrap().signed_by(&key, &authority).unwrap();
        server.write("server.crt", &certificate.pem());
        server.write("server.key", &key.serialize_pem());
        server.write("pg_hba.conf", "hostssl all all 127.0.0.1/32 trust\n");
        server.options.push("--ssl=on".into());
        let authority = server.write("authority.crt", &authority.pem());
        (server.started(), authority)
    }

    pub fn url(&self) -> String {
        format!("postgres://brevi@127.0.0.1:{}/postgres", self.port)
    }

    pub fn pid(&self) -> u32 {
        self.process.as_ref().expect("a running server").id()
    }

    /// Runs `statements` with psql, and returns their rows.
    pub fn run(&self, statements: &str) -> String {
        let output = self.program("psql").args([&self.url(), "-XAtq", "-c", statements]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Ends the server with no checkpoint, as a crash would.
    pub fn crash(&mut self) {
        if let Some(mut process) = self.process.take() {
            kill_process(Pid::from_child(&process), Signal::QUIT).unwrap();
            process.wait().unwrap();
        }
    }

    /// Starts it again on the same port and data.
    pub fn restart(&mut self) {
        wait_for("PostgreSQL's port", || self.launch().then_some(()));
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

    fn create() -> Self {
        let server = Self { port: 0, folder: TempDir::new().unwrap(), options: Vec::new(), process: None };
        hand_over(server.folder.path());
        let options = ["-D", "data", "-U", "brevi", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"];
        let output = server.program("initdb").args(options).output().expect("PostgreSQL is installed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        server
    }

    fn started(mut self) -> Self {
        wait_for("a port for PostgreSQL", || {
            self.port = free_port();
            self.launch().then_some(())
        });
        self
    }

    /// False if the port was taken.
    fn launch(&mut self) -> bool {
        let log_path = self.folder.path().join("log");
        let mut process = self
            .program("postgres")
            .args(["-D", "data", "-h", "127.0.0.1", "-k", "", "-p", &self.port.to_string()])
            .args(&self.options)
            .stderr(File::create(&log_path).unwrap())
            .spawn()
            .unwrap();
        let is_up = wait_for("PostgreSQL to start", || {
            let has_ended = process.try_wait().unwrap().is_some();
            let log = fs::read_to_string(&log_path).unwrap();
            assert!(!has_ended || log.contains("already in use"), "PostgreSQL did not start: {log}");
            (has_ended || log.contains("ready to accept connections")).then_some(!has_ended)
        });
        self.process = is_up.then_some(process);
        is_up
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
