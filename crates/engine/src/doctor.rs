//! Examines an instance and the services that its settings name, and says how to mend what is wrong.

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::Sql;
use jiff::Timestamp;

use crate::accounts::users;
use crate::broker::Queue;
use crate::certificates::Certificate;
use crate::clock::DAY;
use crate::health::Condition;
use crate::{Config, Engine, Result, Time};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Fine,
    /// It works, but probably not as the operator would want.
    Warning,
    Problem,
}

pub struct Finding {
    pub subject: String,
    pub verdict: Verdict,
    /// Unless it is fine, what is wrong and what to do.
    pub text: String,
}

#[derive(Default)]
pub struct Checkup(pub Vec<Finding>);

impl Checkup {
    pub fn warn(&mut self, subject: &str, text: impl Into<String>) {
        self.0.push(Finding { subject: subject.into(), verdict: Verdict::Warning, text: text.into() });
    }

    /// `outcome` says how it is, or what went wrong. `cure` follows the latter.
    pub fn note(&mut self, subject: &str, outcome: Result<impl Into<String>, String>, cure: &str) {
        let (verdict, text) = outcome.map_or_else(
            |why| (Verdict::Problem, format!("{why}; {cure}")),
            |text| (Verdict::Fine, text.into()),
        );
        self.0.push(Finding { subject: subject.into(), verdict, text: text.trim_end_matches("; ").into() });
    }

    /// What needs no store.
    pub async fn examine_settings(&mut self, config: &Config) {
        if crate::base_url::is_this_machine(&config.base_url.as_str().parse().expect("it was a URL")) {
            self.warn(
                "base URL",
                "short links would work on this machine alone; set BREVI_BASE_URL to the public address",
            );
        } else if !config.base_url.is_https() {
            self.warn("base URL", "keys and passwords would travel unencrypted; serve it over https");
        }
        if let Some(files) = &config.tls.files {
            let outcome =
                Certificate::read(files).map_err(|error| error.message).and_then(|certificate| match config
                    .base_url
                    .host()
                {
                    host if certificate.covers(host) => validity(certificate.ends_at, config),
                    host => Err(format!("it is not for {host}")),
                });
            self.note(
                "certificate",
                outcome,
                "put a current chain in BREVI_TLS_CERT_FILE and its key in BREVI_TLS_KEY_FILE",
            );
        }
        if let Some(file) = &config.geoip_file {
            let outcome = maxminddb::Reader::open_readfile(file)
                .map(|_| "it can be read")
                .map_err(|error| error.to_string());
            self.note("GeoIP file", outcome, "point BREVI_GEOIP_FILE at an .mmdb file");
        }
        if let Some(url) = &config.valkey {
            self.note("Valkey", answers(url.ping()).await, "start it, or correct BREVI_REDIS_URL");
        }
        if let Some(url) = &config.smtp_url {
            self.note(
                "mail",
                answers(url.greet(config.base_url.host())).await,
                "check the host, port and password in BREVI_SMTP_URL",
            );
        }
        match config
            .backups
            .as_ref()
            .map(|schedule| (schedule.backups(config.clock.now()).pop(), schedule.every))
        {
            None => self.warn(
                "backups",
                "none are scheduled; set BREVI_BACKUP_DIR, or run `brevi backup` from a timer",
            ),
            Some((Some((time, _)), every)) if config.clock.now() < time.plus(2 * every) => {
                self.note("backups", Ok(format!("the last is from {}", Timestamp::from(time))), "")
            }
            Some(_) => self.warn(
                "backups",
                "there is no recent one; run a server with the role `all` or `worker`, and read its log",
            ),
        }
    }
}

async fn answers<E: ToString>(call: impl Future<Output = Result<(), E>>) -> Result<&'static str, String> {
    let outcome =
        tokio::time::timeout(Duration::from_secs(10), call).await.map_err(|_| "it gave no answer in 10 s")?;
    outcome.map(|()| "it answers").map_err(|error| error.to_string())
}

fn validity(ends_at: Time, config: &Config) -> Result<String, String> {
    let text = |verb| format!("it {verb} {}", Timestamp::from(ends_at));
    if config.clock.now().plus(DAY) < ends_at {
        Ok(text("is valid until"))
    } else {
        Err(text("ends or ended at"))
    }
}

impl Engine {
    pub async fn examine(self: &Arc<Self>, checkup: &mut Checkup) -> Result<()> {
        checkup.0.extend(self.read(Self::examine_store).await?.0);
        for number in 0..self.replicas.len() {
            let outcome = self.clone().watch_replica(number).await.map_err(|error| error.for_operator());
            let is_up =
                self.replicas.conditions().nth(number).is_some_and(|(state, _)| state == Condition::Up);
            let outcome = outcome.and_then(|()| {
                is_up.then_some("it is current").ok_or("it is behind, or follows another primary".into())
            });
            checkup.note(
                &format!("replica {}", number + 1),
                outcome,
                "check its replication, and BREVI_DATABASE_REPLICA_URLS",
            );
        }
        if let Some(broker) = &self.broker {
            let mut dead = 0;
            let count = async { broker.count(Queue::Dead).await.map(|count| dead = count) };
            checkup.note("RabbitMQ", answers(count).await, "start it, or correct BREVI_AMQP_URL");
            if dead > 0 {
                checkup.note(
                    "dead letters",
                    Err::<&str, _>(format!("there are {dead}")),
                    "see `brevi dead-letters list`",
                );
            }
        }
        if self.config.oidc.is_some() {
            let discovery = async { self.authorization_url("").await.map(drop) };
            checkup.note("OpenID Connect", answers(discovery).await, "check BREVI_OIDC_ISSUER");
        }
        Ok(())
    }

    fn examine_store(&self, sql: &Sql) -> Result<Checkup> {
        let mut checkup = Checkup::default();
        if !users::has_admin(sql, None)? {
            checkup.warn("accounts", "there is no admin; open the link that `brevi serve` prints, or run `brevi key create --role admin`");
        }
        let latest = sql.value::<Time>("SELECT made_at FROM changes ORDER BY position DESC LIMIT 1", &[])?;
        if latest > Some(self.clock().now().plus(Duration::from_secs(5))) {
            checkup.note(
                "clock",
                Err::<&str, _>("the last change is from the future".into()),
                "set every node's clock by NTP",
            );
        }
        if !self.other_keys(sql)?.is_empty() {
            checkup.warn("encryption", "not all data is under the first key yet; keep the others, and give every server the same first one");
        } else if self.config.keyring.seals() {
            checkup.note(
                "encryption",
                Ok(format!(
                    "the database needs only the first key, whose id is {}",
                    self.config.keyring.current()
                )),
                "",
            );
        }
        for host in
            if self.config.tls.acme.is_some() { self.hosts_to_certify(sql)? } else { Default::default() }
        {
            let ends_at =
                sql.value("SELECT ends_at FROM certificates WHERE host = $1", &[host.as_str().into()])?;
            let outcome =
                ends_at.ok_or("there is none yet".into()).and_then(|end| validity(end, &self.config));
            if outcome.is_err() {
                let cure = "run a server with the role `all` or `worker`, and read its log";
                checkup.note(&format!("certificate of {host}"), outcome, cure);
            }
        }
        let failures = [
            ("SELECT 'feed ' || name, error FROM feeds", "correct it in BREVI_THREAT_FEEDS"),
            ("SELECT 'service ' || name, error FROM services", "check its key and its quota"),
            (
                "SELECT 'certificate of ' || host, error FROM certificates",
                "point its DNS here, and open port 80",
            ),
        ];
        for (select, cure) in failures {
            sql.for_each(&format!("{select} WHERE error IS NOT NULL"), &[], |row| {
                checkup.note(row.get(0)?, Err::<&str, _>(row.get(1)?), cure);
                Ok(())
            })?;
        }
        Ok(checkup)
    }
}
