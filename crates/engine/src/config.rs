//! The settings that the engine acts on.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use ipnet::IpNet;

use crate::{
    AbuseConfig, Alphabet, AmqpUrl, BackupSchedule, BaseUrl, CaptchaConfig, Clock, Keyring, OidcConfig,
    PostgresUrl, Sender, SmtpUrl, Storage, TlsConfig, ValkeyUrl,
};

pub struct Config {
    pub storage: Storage,
    pub replicas: Vec<PostgresUrl>,
    pub valkey: Option<ValkeyUrl>,
    pub broker: Option<AmqpUrl>,
    /// A folder for clicks that cannot be sent anywhere, and the bytes that they may take.
    pub spool: Option<(PathBuf, u64)>,
    pub base_url: BaseUrl,
    /// Where the dashboard and the API are, if not at the base URL.
    pub admin_url: Option<BaseUrl>,
    /// Networks that are not public, and that fetches may reach all the same.
    pub fetch_networks: Vec<IpNet>,
    /// The time between two checks of a destination.
    pub check_every: Duration,
    /// For checking domains and for fetches. `None` takes the system's.
    pub dns_server: Option<SocketAddr>,
    /// What admins know this process by.
    pub node_name: String,
    pub allow_private_targets: bool,
    pub reserved_slugs: Vec<String>,
    pub cache_bytes: u64,
    /// `None` takes what the instance was started with, or the default for a new one.
    pub code_alphabet: Option<Alphabet>,
    pub code_length: Option<usize>,
    pub geoip_file: Option<PathBuf>,
    /// Older clicks are reduced to daily totals. `None` keeps all detail.
    pub click_detail_months: Option<u32>,
    /// Links are erased this long after they were deleted or expired. `None` keeps them.
    pub erase_after_days: Option<u32>,
    pub smtp_url: Option<SmtpUrl>,
    pub mail_from: Option<Sender>,
    pub oidc: Option<OidcConfig>,
    pub abuse: AbuseConfig,
    pub captcha: CaptchaConfig,
    pub keyring: Keyring,
    pub tls: TlsConfig,
    pub backups: Option<BackupSchedule>,
    /// Whether this process only looks, and so leaves no mark of its encryption key.
    pub only_looks: bool,
    pub clock: Clock,
}

impl Config {
    /// With a small cache, and all that is optional off.
    pub fn new(storage: Storage, base_url: BaseUrl) -> Self {
        Self {
            storage,
            replicas: Vec::new(),
            valkey: None,
            broker: None,
            spool: None,
            base_url,
            admin_url: None,
            fetch_networks: Vec::new(),
            check_every: crate::clock::DAY,
            dns_server: None,
            node_name: String::new(),
            allow_private_targets: false,
            reserved_slugs: Vec::new(),
            cache_bytes: 1 << 20,
            code_alphabet: None,
            code_length: None,
            geoip_file: None,
            click_detail_months: None,
            erase_after_days: None,
            smtp_url: None,
            mail_from: None,
            oidc: None,
            abuse: AbuseConfig::default(),
            captcha: CaptchaConfig::default(),
            keyring: Keyring::default(),
            tls: TlsConfig::default(),
            backups: None,
            only_looks: false,
            clock: Clock::default(),
        }
    }
}
