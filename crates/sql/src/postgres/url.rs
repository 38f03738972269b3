//! A `postgres://` URL, read as libpq reads it.

use std::str::FromStr;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls::{self, Check};
use super::types::describe;

/// How to reach a PostgreSQL server. It may hold a password, so it has no `Debug` or `Display`.
#[derive(Clone)]
pub struct PostgresUrl {
    pub(super) config: Config,
    pub(super) tls: MakeRustlsConnect,
}

impl FromStr for PostgresUrl {
    type Err = String;

    fn from_str(url: &str) -> Result<Self, String> {
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err("it must start with postgres:// (leave it unset for SQLite)".into());
        }
        // tokio-postgres knows neither `sslrootcert` nor the verifying modes, so both are taken out.
        let (server, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut mode, mut root_file, mut rest) = ("prefer", None, Vec::new());
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", value)) => mode = value,
                Some(("sslrootcert", "system")) => mode = "verify-full",
                Some(("sslrootcert", value)) => {
                    root_file = Some(percent_decode_str(value).decode_utf8_lossy())
                }
                _ => rest.push(pair),
            }
        }
        let (ssl_mode, check) = match mode {
            "disable" => (SslMode::Disable, Check::Nothing),
            "allow" | "prefer" => (SslMode::Prefer, Check::Nothing),
            "require" if root_file.is_none() => (SslMode::Require, Check::Nothing),
            "require" | "verify-ca" => (SslMode::Require, Check::Issuer),
            "verify-full" => (SslMode::Require, Check::IssuerAndName),
            _ => return Err("sslmode must be disable, prefer, require, verify-ca or verify-full".into()),
        };
        let mut config: Config =
            format!("{server}?{}", rest.join("&")).parse().map_err(|error| describe(&error))?;
        config.ssl_mode(ssl_mode);
        if config.get_application_name().is_none() {
            config.application_name("brevi");
        }
        Ok(Self { config, tls: tls::connector(check, root_file.as_deref())? })
    }
}
