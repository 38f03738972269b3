//! The baseline for redirects: nginx with a static `map` and no log.

use std::fmt::Write;
use std::fs;
use std::net::{SocketAddr, TcpStream};
use std::process::{Child, Command};

use anyhow::{Context, Result};
use brevi_testkit::{Certificate, free_port, wait_until};
use tempfile::TempDir;

use crate::machine::on_server_core;
use crate::site::Link;

pub struct Nginx {
    pub address: SocketAddr,
    process: Child,
    _folder: TempDir,
}

impl Nginx {
    pub fn start(links: &[Link]) -> Result<Self> {
        Self::start_with(links, None)
    }

    pub fn start_with(links: &[Link], certificate: Option<&Certificate>) -> Result<Self> {
        let (folder, address) = (TempDir::new()?, SocketAddr::from(([127, 0, 0, 1], free_port())));
        let mut map = String::new();
        links.iter().try_for_each(|link| writeln!(map, "/{} \"{}\";", link.slug, link.url))?;
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|name| format!("{name}_temp_path .;"))
            .concat();
        let tls = certificate.inspect(|certificate| certificate.write_into(folder.path()));
        let tls = tls.map_or(
            "",
            |_| "ssl; ssl_protocols TLSv1.3; ssl_certificate server.crt; ssl_certificate_key server.key",
        );
        let config = format!(
            "daemon off; master_process off; pid nginx.pid; error_log stderr error;
            events {{ worker_connections 1024; }}
            http {{
                access_log off; server_tokens off; keepalive_requests 1000000000; {temporary}
                map_hash_max_size {size}; map_hash_bucket_size 256;
                map $uri $target {{ {map} }}
                server {{ listen {address} backlog=4096 {tls}; if ($target) {{ return 302 $target; }} return 404; }}
            }}",
            size = links.len() * 4,
        );
        fs::write(folder.path().join("nginx.conf"), config)?;
        let mut command = Command::new("nginx");
        command
            .env("PATH", std::env::var("PATH")? + ":/usr/sbin")
            .args(["-e", "stderr", "-c", "nginx.conf", "-p"])
            .arg(folder.path());
        let process = on_server_core(|| command.spawn()).context("cannot run nginx")?;
        let nginx = Self { address, process, _folder: folder };
        wait_until("nginx", || TcpStream::connect(address).is_ok());
        Ok(nginx)
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
