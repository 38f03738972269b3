//! Every setting, in the one table that the flags, the environment, the file and the docs follow.

mod config;
mod sources;
mod values;

use std::path::PathBuf;

use anyhow::Result;
use brevi_engine::{
    Alphabet, AmqpUrl, BaseUrl, EncryptionKey, FeedSource, Issuer, PostgresUrl, Sender, SmtpUrl, ValkeyUrl,
};
use ipnet::IpNet;
use tracing::level_filters::LevelFilter;
use url::Url;

pub use self::sources::{Setting, Sources, flags};
use self::values::{Address, Within};
use crate::redirect::Proxies;
use crate::rest::WebOrigin;
use crate::telemetry::logs::LogFormat;

macro_rules! settings {
    ($($(#[doc = $about:literal])+ $name:ident: $type:ty $(= $default:literal)? $(, $secret:ident)?;)*) => {
        pub struct Settings {
            $($(#[doc = $about])+ pub $name: $type,)*
        }

        pub const TABLE: &[Setting] = &[$(Setting {
            name: stringify!($name),
            about: concat!($($about),+).trim_ascii(),
            default: concat!($($default)?),
            is_secret: !stringify!($($secret)?).is_empty(),
        }),*];

        impl Settings {
            pub fn read(sources: &Sources) -> Result<Self> {
                Ok(Self { $($name: sources.value(stringify!($name))?,)* })
            }
        }
    };
}

settings! {
    /// The folder for the SQLite files, or with PostgreSQL for the spool of clicks.
    data_dir: PathBuf = "./brevi-data";
    /// The address and port to serve HTTP/1.1, HTTP/2 and gRPC on.
    listen: Address = "127.0.0.1:3000";
    /// The public address that short links start with. It may have a path, and every route is then
    /// under that path. Without it, `http://localhost` and the port that is listened on.
    base_url: Option<BaseUrl>;
    /// An address and port for HTTPS. The plain one then only sends visitors there, and answers ACME and `/health`.
    tls_listen: Option<Address>;
    /// A certificate chain in PEM, for the main domain. It is read again when it changes.
    tls_cert_file: Option<PathBuf>;
    /// Its private key, in PEM.
    tls_key_file: Option<PathBuf>;
    /// Whether to get certificates by ACME. Turning it on accepts the authority's terms.
    acme: bool = "false";
    /// The authority's directory.
    acme_directory: Url = "https://acme-v02.api.letsencrypt.org/directory";
    /// An address at which the authority can reach you.
    acme_email: Option<String>;
    /// An address and port where `/metrics`, and `/health` with its details, need no key.
    metrics_listen: Option<Address>;
    /// An address and port for the dashboard, the API and the metrics, which are then served there alone.
    admin_listen: Option<Address>;
    /// The address of the dashboard and the API, if it is not the base URL. Without an admin port, they are
    /// served only to requests for its host.
    admin_url: Option<BaseUrl>;
    /// The DNS server for verifying domains and for fetches, such as `192.0.2.53:53`. Without it, the system's.
    dns_server: Option<Address>;
    /// A `postgres://` URL, which may list several hosts. Without it, SQLite in the data folder.
    database_url: Option<PostgresUrl>, secret;
    /// A `postgres://` URL for each read replica.
    database_replica_urls: Vec<PostgresUrl>, secret;
    /// Valkey or Redis, as `redis://`, `redis+sentinel://` or `redis+cluster://`, with `rediss` for TLS.
    redis_url: Option<ValkeyUrl>, secret;
    /// RabbitMQ, as `amqp://USER:PASSWORD@HOST:PORT/VHOST` or `amqps://…`.
    amqp_url: Option<AmqpUrl>, secret;
    /// The disk for clicks that neither RabbitMQ nor PostgreSQL will take, in MiB.
    spool_mb: Within<1, 1_000_000> = "1024";
    /// Seconds for which a server that was told to stop goes on serving, while `/health/ready` tells the
    /// load balancer to take it out.
    drain_secs: Within<0, 600> = "0";
    /// Whether links may lead to loopback, private and link-local hosts.
    allow_private_targets: bool = "false";
    /// Private networks, such as `10.1.0.0/16`, that webhooks and fetches of destinations may reach. Any user can then
    /// have requests sent there.
    fetch_networks: Vec<IpNet>;
    /// Seconds between two checks of a destination, in the workspaces that have checks on.
    check_every_secs: Within<1, 31_536_000> = "86400";
    /// Files and URLs that list hosts and URLs to block.
    threat_feeds: Vec<FeedSource>, secret;
    /// Seconds between two loads of a feed.
    threat_feeds_every_secs: Within<1, 31_536_000> = "1800";
    /// An API key for Google Safe Browsing, which is for non-commercial use only.
    safe_browsing_key: Option<String>, secret;
    /// The requests that this key may make in a day.
    safe_browsing_per_day: Within<1, 1_000_000_000> = "10000";
    /// Where Safe Browsing's API is.
    safe_browsing_url: Url = "https://safebrowsing.googleapis.com";
    /// An API key for VirusTotal, which is then sent destinations. A free one is for non-commercial use only.
    virustotal_key: Option<String>, secret;
    /// The requests that this key may make in a minute.
    virustotal_per_minute: Within<1, 1_000_000> = "4";
    /// The requests that it may make in a day.
    virustotal_per_day: Within<1, 1_000_000_000> = "500";
    /// Where VirusTotal's API is.
    virustotal_url: Url = "https://www.virustotal.com";
    /// How hard the proof of work for an anonymous link is. Each further bit doubles the work.
    captcha_bits: Within<1, 28> = "20";
    /// A site key for Cloudflare Turnstile, which then takes the place of the proof of work.
    turnstile_site_key: Option<String>;
    /// Its secret key.
    turnstile_secret: Option<String>, secret;
    /// Where Turnstile's tokens are checked.
    turnstile_url: Url = "https://challenges.cloudflare.com/turnstile/v0/siteverify";
    /// The memory for cached links, in MiB.
    cache_mb: Within<1, 1_000_000> = "192";
    /// The length of generated codes. It is fixed at the first start, at 7 unless set.
    code_length: Option<Within<1, 20>>;
    /// The characters of generated codes: `base62`, `print` (without `0OIl`), or the characters
    /// themselves. They are fixed at the first start, at `base62` unless set.
    code_alphabet: Option<Alphabet>;
    /// Slugs that nobody may take, in any letter case. The server's own routes are always reserved.
    reserved_slugs: Vec<String> = "admin,login,logout,signup,static,assets,docs,settings";
    /// The proxies whose word on a visitor's address is taken: addresses, CIDR ranges, `loopback` and
    /// `cloudflare`, or `none`.
    trusted_proxies: Proxies = "loopback";
    /// A header in which a trusted proxy gives the visitor's country, such as `CF-IPCountry`.
    country_header: Option<String>;
    /// A MaxMind or DB-IP `.mmdb` file, for cities. It is read again when it changes. Without it, the
    /// built-in country data.
    geoip_file: Option<PathBuf>;
    /// Clicks older than this many months are reduced, for good, to daily totals. Without it, all
    /// detail is kept.
    click_retention_months: Option<Within<1, 1200>>;
    /// Links are erased for good this many days after they were deleted or expired. Without it, they are kept.
    erase_after_days: Option<Within<1, 36_500>>;
    /// The mail server, as `smtp://USER:PASSWORD@HOST:PORT` or `smtps://…`. Unless the host is this machine,
    /// `smtp` needs STARTTLS; `?tls=none` or `?tls=opportunistic` lifts that.
    smtp_url: Option<SmtpUrl>, secret;
    /// The sender of mail, such as `Links <links@example.com>`. Without it, `brevi@` the base URL's host.
    mail_from: Option<Sender>;
    /// The issuer URL of an OpenID Connect provider to sign in through.
    oidc_issuer: Option<Issuer>;
    /// Brevi's client id at that provider.
    oidc_client_id: Option<String>;
    /// Its client secret, unless it is a public client.
    oidc_client_secret: Option<String>, secret;
    /// Domains whose people get an account, as if invited, when the provider has verified their address.
    oidc_domains: Vec<String>;
    /// The origins whose pages may call the API, such as `https://app.example.com`.
    cors_origins: Vec<WebOrigin>;
    /// Keys that encrypt destinations and stored secrets, each 32 bytes in hex or Base64. The first encrypts, and all
    /// decrypt.
    encryption_keys: Vec<EncryptionKey>, secret;
    /// A folder for scheduled backups. Without it, none are made.
    backup_dir: Option<PathBuf>;
    /// Seconds between two backups.
    backup_every_secs: Within<1, 31_536_000> = "86400";
    /// How many scheduled backups are kept.
    backups_kept: Within<1, 100_000> = "7";
    /// `text`, `json`, or `auto` for text on a terminal and JSON elsewhere.
    log_format: LogFormat = "auto";
    /// `error`, `warn`, `info`, which has each change through the API, or `debug`, which has each read too.
    log_level: LevelFilter = "info";
    /// Whether each visit is logged, without its slug or its visitor. Redirects are then slower.
    log_visits: bool = "false";
    /// An OpenTelemetry collector that takes OTLP over HTTP, such as `http://localhost:4318`.
    otlp_url: Option<Url>;
    /// Headers for it, as `NAME=VALUE`.
    otlp_headers: Vec<String>, secret;
    /// One request in this many is traced, unless its caller has decided.
    trace_one_in: Within<1, 1_000_000_000> = "100";
    /// What admins know this server by. Without it, the host's name and the port.
    node_name: Option<String>;
    /// Seconds after which a connection that is idle, or slow to send a request, is closed.
    idle_timeout_secs: Within<1, 86_400> = "30";
}
