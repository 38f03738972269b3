//! Turns the settings into the engine's configuration.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Result, bail};
use brevi_engine::{
    AbuseConfig, Account, AcmeConfig, BackupSchedule, CaptchaConfig, Clock, Config, Keyring, OidcConfig,
    Storage, TlsConfig, Turnstile,
};
use url::Url;

use super::Settings;

impl Settings {
    /// The engine's part of the settings, for a server that listens at these addresses.
    pub fn engine(&self, address: SocketAddr, admin_address: Option<SocketAddr>) -> Result<Config> {
        let local = |address: SocketAddr| {
            let is_here = address.ip().is_loopback() || address.ip().is_unspecified();
            let host = if is_here { format!("localhost:{}", address.port()) } else { address.to_string() };
            format!("http://{host}").parse().map_err(anyhow::Error::msg)
        };
        let host = || format!("{}:{}", rustix::system::uname().nodename().to_string_lossy(), address.port());
        let oidc = match (self.oidc_issuer.clone(), self.oidc_client_id.clone()) {
            (None, None) => None,
            (Some(issuer), Some(client_id)) => Some(OidcConfig {
                issuer,
                client_id,
                client_secret: self.oidc_client_secret.clone(),
                domains: self.oidc_domains.clone(),
            }),
            _ => bail!("BREVI_OIDC_ISSUER and BREVI_OIDC_CLIENT_ID go together; set both or neither"),
        };
        if self.database_url.is_none() && !self.database_replica_urls.is_empty() {
            bail!("BREVI_DATABASE_REPLICA_URLS needs BREVI_DATABASE_URL, which names their primary");
        }
        Ok(Config {
            replicas: self.database_replica_urls.clone(),
            valkey: self.redis_url.clone(),
            broker: self.amqp_url.clone(),
            spool: self.database_url.as_ref().map(|_| (self.data_dir.clone(), self.spool_mb.0 << 20)),
            storage: self.storage(),
            base_url: self.base_url.clone().map_or_else(|| local(address), Ok)?,
            admin_url: self.admin_url.clone().map(Ok).or_else(|| admin_address.map(local)).transpose()?,
            dns_server: self.dns_server.as_ref().map(|server| server.0),
            fetch_networks: self.fetch_networks.clone(),
            check_every: Duration::from_secs(self.check_every_secs.0),
            allow_private_targets: self.allow_private_targets,
            reserved_slugs: self.reserved_slugs.clone(),
            cache_bytes: self.cache_mb.0 << 20,
            code_alphabet: self.code_alphabet.clone(),
            code_length: self.code_length.map(|length| length.0 as usize),
            geoip_file: self.geoip_file.clone(),
            click_detail_months: self.click_retention_months.map(|months| months.0 as u32),
            node_name: self.node_name.clone().unwrap_or_else(host),
            erase_after_days: self.erase_after_days.map(|days| days.0 as u32),
            smtp_url: self.smtp_url.clone(),
            mail_from: self.mail_from.clone(),
            oidc,
            abuse: self.abuse(),
            captcha: self.captcha()?,
            keyring: Keyring(self.encryption_keys.clone()),
            tls: self.tls()?,
            backups: self.backup_dir.clone().map(|folder| BackupSchedule {
                folder,
                every: Duration::from_secs(self.backup_every_secs.0),
                kept: self.backups_kept.0 as usize,
            }),
            only_looks: false,
            clock: Clock::default(),
        })
    }

    pub fn for_command(&self) -> Result<Config> {
        let config = self.engine(self.listen.0, self.admin_listen.as_ref().map(|address| address.0))?;
        Ok(Config { node_name: "command line".into(), ..config })
    }

    pub fn storage(&self) -> Storage {
        self.database_url.clone().map_or_else(|| Storage::Folder(self.data_dir.clone()), Storage::Postgres)
    }

    fn tls(&self) -> Result<TlsConfig> {
        let files = match (self.tls_cert_file.clone(), self.tls_key_file.clone()) {
            (None, None) => None,
            (Some(chain), Some(key)) => Some([chain, key]),
            _ => bail!("BREVI_TLS_CERT_FILE and BREVI_TLS_KEY_FILE go together; set both or neither"),
        };
        if self.tls_listen.is_some() != (files.is_some() || self.acme) {
            bail!(
                "BREVI_TLS_LISTEN goes with BREVI_TLS_CERT_FILE or BREVI_ACME; set it and one of those, or none"
            );
        }
        if self.tls_listen.is_some() && !self.base_url.as_ref().is_some_and(|url| url.is_https()) {
            bail!("BREVI_TLS_LISTEN needs a BREVI_BASE_URL that starts with https://");
        }
        let acme = self
            .acme
            .then(|| AcmeConfig { directory: self.acme_directory.clone(), email: self.acme_email.clone() });
        Ok(TlsConfig { files, acme })
    }

    fn abuse(&self) -> AbuseConfig {
        let account = |key: &Option<String>, url: &Url, per_day: u64, per_minute| {
            Some(Account { key: key.clone()?, url: url.clone(), per_day: per_day as u32, per_minute })
        };
        let per_minute = Some(self.virustotal_per_minute.0 as u32);
        AbuseConfig {
            feeds: self.threat_feeds.clone(),
            feeds_every: Duration::from_secs(self.threat_feeds_every_secs.0),
            safe_browsing: account(
                &self.safe_browsing_key,
                &self.safe_browsing_url,
                self.safe_browsing_per_day.0,
                None,
            ),
            virustotal: account(
                &self.virustotal_key,
                &self.virustotal_url,
                self.virustotal_per_day.0,
                per_minute,
            ),
        }
    }

    fn captcha(&self) -> Result<CaptchaConfig> {
        let turnstile = match (self.turnstile_site_key.clone(), self.turnstile_secret.clone()) {
            (None, None) => None,
            (Some(site_key), Some(secret)) => {
                Some(Turnstile { site_key, secret, verify_url: self.turnstile_url.clone() })
            }
            _ => {
                bail!("BREVI_TURNSTILE_SITE_KEY and BREVI_TURNSTILE_SECRET go together; set both or neither")
            }
        };
        Ok(CaptchaConfig { bits: self.captcha_bits.0 as u32, turnstile })
    }
}
