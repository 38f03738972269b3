//! A `postgres://` URL, read as libpq reads it.

use std::str::FromStr;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{SslMode, TargetSessionAttrs};

use super::Hosts;
use super::tls::{self, Check};
use super::types::describe;

/// How to reach a PostgreSQL database. Clones share one circuit breaker. It may hold a password, so it
/// has no `Debug` or `Display`.
#[derive(Clone)]
pub struct PostgresUrl(pub(crate) Arc<Hosts>);

impl PostgresUrl {
    /// Whether calls are being refused unsent, because the last ones failed or were slow.
    pub fn is_breaker_open(&self) -> bool {
        self.0.breaker.is_open()
    }
}

/// The URL once for each of its hosts.
fn by_host(url: &str) -> Vec<String> {
    let start = url.find('@').map(|at| at + 1).or_else(|| url.find("//").map(|at| at + 2)).unwrap_or(0);
    let end = url[start..].find('/').map_or(url.len(), |at| start + at);
    url[start..end].split(',').map(|host| [&url[..start], host, &url[end..]].concat()).collect()
}

impl FromStr for PostgresUrl {
    type Err = String;

    fn from_str(url: &str) -> Result<Self, String> {
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err("it must start with postgres:// (leave it unset for SQLite)".into());
        }
        // tokio-postgres knows neither `sslrootcert` nor the verifying modes, so both are taken out.
        let (server, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut mode, mut root_file, mut rest) = (None, None, Vec::new());
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", value)) => {
                    root_file = Some(percent_decode_str(value).decode_utf8_lossy())
                }
                _ => rest.push(pair),
            }
        }
        // Any public authority vouches for anyone, so its word means nothing without the name.
        let is_public = root_file.take_if(|file| file == "system").is_some();
        let (ssl_mode, check) = match mode.unwrap_or(if is_public { "verify-full" } else { "prefer" }) {
            "verify-full" => (SslMode::Require, Check::IssuerAndName),
            _ if is_public => return Err("sslrootcert=system needs sslmode=verify-full".into()),
            "verify-ca" if root_file.is_none() => {
                return Err("sslmode=verify-ca needs a file as sslrootcert".into());
            }
            "disable" => (SslMode::Disable, Check::Nothing),
            "allow" | "prefer" => (SslMode::Prefer, Check::Nothing),
            "require" if root_file.is_none() => (SslMode::Require, Check::Nothing),
            "require" | "verify-ca" => (SslMode::Require, Check::Issuer),
            _ => return Err("sslmode must be disable, prefer, require, verify-ca or verify-full".into()),
        };
        let hosts = by_host(server);
        let config = |host: &String| {
            let mut config: Config =
                format!("{host}?{}", rest.join("&")).parse().map_err(|error| describe(&error))?;
            config.ssl_mode(ssl_mode);
            if config.get_application_name().is_none() {
                config.application_name("brevi");
            }
            let is_chosen = rest.iter().any(|pair| pair.starts_with("target_session_attrs="));
            if !is_chosen && (hosts.len() > 1 || config.get_hosts().len() > 1) {
                config.target_session_attrs(TargetSessionAttrs::ReadWrite);
            }
            Ok(config)
        };
        let configs = hosts.iter().map(config).collect::<Result<_, String>>()?;
        Ok(Self(Arc::new(Hosts::new(configs, tls::connector(check, root_file.as_deref())?))))
    }
}
