//! nginx or Caddy in front of one server, with the configuration that is shipped. Only ports and paths differ.

use std::fs;
use std::net::TcpStream;
use std::process::Command;

use tempfile::TempDir;

use crate::tools::{Process, adapted, tool};
use crate::{Grpcurl, PATIENCE, ReservedPort};

/// It serves HTTPS for `s.example.com` and `go.example.org`.
pub struct ReverseProxy {
    process: Process,
    place: Place,
}

struct Place {
    folder: TempDir,
    https: ReservedPort,
    http: ReservedPort,
}

impl Place {
    fn new() -> Self {
        let place =
            Self { folder: TempDir::new().unwrap(), https: ReservedPort::pick(), http: ReservedPort::pick() };
        let made =
            rcgen::generate_simple_self_signed(["s.example.com".into(), "go.example.org".into()]).unwrap();
        fs::write(place.path("fullchain.pem"), made.cert.pem()).unwrap();
        fs::write(place.path("privkey.pem"), made.signing_key.serialize_pem()).unwrap();
        place
    }

    fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.folder.path().display())
    }

    fn start(self, command: &mut Command, is_ready: impl Fn(&str) -> bool) -> ReverseProxy {
        let listens = |port: &ReservedPort| TcpStream::connect(("127.0.0.1", port.port)).is_ok();
        let process = Process::start(command.current_dir(&self.folder), |log| {
            is_ready(log) && listens(&self.https) && listens(&self.http)
        });
        ReverseProxy { process, place: self }
    }
}

impl ReverseProxy {
    pub fn nginx(server_port: u16) -> Self {
        let place = Place::new();
        let site = adapted(
            "deploy/nginx.conf",
            &[
                ("127.0.0.1:3000", &format!("127.0.0.1:{server_port}")),
                ("listen 80 ", &format!("listen 127.0.0.1:{} ", place.http.port)),
                ("listen 443 ", &format!("listen 127.0.0.1:{} ", place.https.port)),
                ("listen [::]", "# "),
                ("/etc/letsencrypt/live/s.example.com/", &place.path("")),
            ],
        );
        let scratch = ["client_body", "proxy", "fastcgi", "scgi", "uwsgi"]
            .map(|kind| format!("{kind}_temp_path {kind};"));
        // Both logs are on, as in a stock nginx.conf.
        let main = format!(
            "daemon off; master_process off; pid pid; error_log stderr; events {{}}
             http {{ access_log access.log; {}\n{site} }}",
            scratch.concat()
        );
        fs::write(place.path("nginx.conf"), main).unwrap();
        let prefix = place.path("");
        place.start(tool("nginx").args(["-e", "stderr", "-c", "nginx.conf", "-p", &prefix]), |_| true)
    }

    /// It is given its certificate, so it asks no authority for one, and makes none of its own to trust.
    pub fn caddy(server_port: u16) -> Self {
        let place = Place::new();
        let options = format!(
            "\n{{\nadmin off\nauto_https disable_certs\nskip_install_trust\nocsp_stapling off\n\
             default_bind 127.0.0.1\nhttp_port {}\nhttps_port {}\nservers {{\nprotocols h1 h2\n}}\n",
            place.http.port, place.https.port
        );
        let text = adapted(
            "deploy/Caddyfile",
            &[
                ("127.0.0.1:3000", &format!("127.0.0.1:{server_port}")),
                ("\n{\n", &options),
                ("go.example.org {", "go.example.org {\ntls fullchain.pem privkey.pem"),
            ],
        );
        fs::write(place.path("Caddyfile"), text).unwrap();
        let mut command = tool("caddy");
        command
            .arg("run")
            .envs(["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"].map(|name| (name, place.path(""))));
        place.start(&mut command, |log| log.contains("serving initial configuration"))
    }

    /// `curl` for a URL, whose host is reached at this proxy whatever it is.
    pub fn curl(&self, url: &str) -> Command {
        let port = if url.starts_with("https:") { self.place.https.port } else { self.place.http.port };
        let mut command = tool("curl");
        command.args(["--disable", "--silent", "--show-error", "--no-buffer", url]);
        command.args(["--cacert", &self.place.path("fullchain.pem")]);
        command.args(["--connect-to", &format!("::127.0.0.1:{port}")]);
        command.args(["--max-time", &(PATIENCE * 2).as_secs().to_string()]);
        command
    }

    pub fn grpc(&self) -> Grpcurl {
        let authority = self.place.path("fullchain.pem");
        Grpcurl::new(self.place.https.port, &["-cacert", &authority, "-authority", "s.example.com"])
    }

    pub fn log(&self) -> String {
        self.process.log() + &fs::read_to_string(self.place.path("access.log")).unwrap_or_default()
    }
}
