//! A throwaway RabbitMQ broker.

mod messages;

use std::fs;
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::ReservedPort;
use crate::certificate::Certificate;
use crate::process::{self, Process, installed};

const USER: &str = "brevi";
const PASSWORD: &str = "rabbit-secret";
/// One scheduler of each kind and no spinning, since it shares its cores with what is being tested.
const FRUGAL: &str = "+S 1:1 +SDcpu 1:1 +SDio 2 +sbwt none +sbwtdcpu none +sbwtdio none";
/// These reach the helper that the broker runs at its start too, which would leave a port mapper behind.
const CONFINED: &str = "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}";

pub struct Rabbit {
    pub port: u16,
    pub tls_port: u16,
    process: Option<Process>,
    _port_mapper: Process,
    folder: TempDir,
    /// Plain AMQP, AMQP over TLS, Erlang's distribution, and its port mapper.
    reserved: [ReservedPort; 4],
}

impl Rabbit {
    pub fn start() -> Self {
        let (reserved, folder) = ([(); 4].map(|()| ReservedPort::pick()), TempDir::new().unwrap());
        let [port, tls_port, _, mapper_port] = reserved.each_ref().map(|reserved| reserved.port);
        Certificate::for_localhost().write_into(folder.path());
        let settings = format!(
            "listeners.tcp.1 = 127.0.0.1:{port}\n\
             listeners.ssl.1 = 127.0.0.1:{tls_port}\n\
             ssl_options.cacertfile = {folder}/authority.crt\n\
             ssl_options.certfile = {folder}/server.crt\n\
             ssl_options.keyfile = {folder}/server.key\n\
             ssl_options.verify = verify_none\n\
             distribution.listener.interface = 127.0.0.1\n\
             default_user = {USER}\n\
             default_pass = {PASSWORD}\n",
            folder = folder.path().display()
        );
        fs::write(folder.path().join("rabbitmq.conf"), settings).unwrap();
        fs::write(folder.path().join("plugins"), "[].").unwrap();
        let mut mapper = Command::new("epmd");
        mapper.args(["-address", "127.0.0.1", "-port", &mapper_port.to_string()]);
        let mapper = Process::start(&mut mapper, |_| is_listening(mapper_port));
        let mut broker = Self { port, tls_port, process: None, _port_mapper: mapper, folder, reserved };
        broker.restart();
        broker
    }

    pub fn url(&self) -> String {
        format!("amqp://{USER}:{PASSWORD}@127.0.0.1:{}/%2f", self.port)
    }

    pub fn tls_url(&self) -> String {
        format!("amqps://{USER}:{PASSWORD}@localhost:{}/%2f", self.tls_port)
    }

    /// The file of the authority that signed its certificate.
    pub fn authority(&self) -> PathBuf {
        self.folder.path().join("authority.crt")
    }

    pub fn pid(&self) -> u32 {
        self.process.as_ref().expect("a running broker").pid()
    }

    /// Runs rabbitmqctl on it.
    pub fn control(&self, arguments: &[&str]) {
        let mut command = Command::new(program().with_file_name("rabbitmqctl"));
        command.args(["--node", "rabbit@localhost"]).args(arguments).env("HOME", self.folder.path());
        command.env("ERL_EPMD_PORT", self.reserved[3].port.to_string()).env("ERL_AFLAGS", CONFINED);
        let output = command.output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    /// `kill -9`.
    pub fn crash(&mut self) {
        self.process = None;
    }

    /// Starts it again on the same ports and data.
    pub fn restart(&mut self) {
        self.crash();
        let folder = self.folder.path();
        let mut command = Command::new(program());
        command.current_dir(folder).env("HOME", folder).env("ERL_CRASH_DUMP_SECONDS", "0");
        for (variable, name) in [
            ("RABBITMQ_CONFIG_FILE", "rabbitmq.conf"),
            ("RABBITMQ_ENABLED_PLUGINS_FILE", "plugins"),
            ("RABBITMQ_CONF_ENV_FILE", "absent.conf"),
            ("RABBITMQ_ADVANCED_CONFIG_FILE", "absent.config"),
            ("RABBITMQ_MNESIA_BASE", "data"),
            ("RABBITMQ_LOG_BASE", "logs"),
        ] {
            command.env(variable, folder.join(name));
        }
        command.envs([
            ("RABBITMQ_NODENAME", "rabbit@localhost"),
            ("RABBITMQ_LOGS", "-"),
            // With this the script becomes the broker, and does not stay as its parent.
            ("RABBITMQ_ALLOW_INPUT", "1"),
            ("RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS", "-noinput"),
            ("RABBITMQ_DIST_PORT", &self.reserved[2].port.to_string()),
            ("ERL_EPMD_PORT", &self.reserved[3].port.to_string()),
            ("ERL_AFLAGS", &format!("{FRUGAL} {CONFINED}")),
        ]);
        let is_ready = |_: &str| is_listening(self.port) && is_listening(self.tls_port);
        self.process = Some(Process::start(&mut command, is_ready));
    }

    pub fn freeze(&self) {
        process::freeze(self.pid());
    }

    pub fn thaw(&self) {
        process::thaw(self.pid());
    }
}

fn is_listening(port: u16) -> bool {
    TcpStream::connect(("127.0.0.1", port)).is_ok()
}

/// Debian's `/usr/sbin/rabbitmq-server` is a wrapper that switches to the system's own user and folders.
fn program() -> PathBuf {
    let is_wrapper = |path: &PathBuf| ["/usr/sbin", "/sbin"].iter().any(|folder| path.starts_with(folder));
    let other = installed("rabbitmq-server").find(|path| !is_wrapper(path));
    other.unwrap_or_else(|| "/usr/lib/rabbitmq/bin/rabbitmq-server".into())
}
