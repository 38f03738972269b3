//! Certificates for TLS: one from files, and those from ACME, which are kept in SQL for every node.

mod acme;
mod renewal;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use brevi_sql::{Sql, values};
use foldhash::HashMap;
use parking_lot::RwLock;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ParsedCertificate, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use url::Url;

use crate::error::damaged;
use crate::fetch::AnyError;
use crate::{Code, Engine, Error, Result, Time};

#[derive(Default)]
pub struct TlsConfig {
    /// The chain and its key, in PEM.
    pub files: Option<[PathBuf; 2]>,
    pub acme: Option<AcmeConfig>,
}

pub struct AcmeConfig {
    pub directory: Url,
    pub email: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Certificate {
    key: Arc<CertifiedKey>,
    starts_at: Time,
    pub ends_at: Time,
}

impl Certificate {
    fn parse(chain: &[u8], key: &[u8]) -> Result<Self, AnyError> {
        let chain: Vec<_> = CertificateDer::pem_slice_iter(chain).collect::<Result<_, _>>()?;
        let (_, leaf) =
            x509_parser::parse_x509_certificate(chain.first().ok_or("there is no certificate in PEM")?)?;
        let [starts_at, ends_at] = [leaf.validity().not_before, leaf.validity().not_after]
            .map(|time| Time(time.timestamp() * 1_000_000));
        let key =
            PrivateKeyDer::from_pem_slice(key).map_err(|_| "there is no unencrypted private key in PEM")?;
        Ok(Self {
            key: CertifiedKey::from_der(chain, key, &aws_lc_rs::default_provider())?.into(),
            starts_at,
            ends_at,
        })
    }

    pub(crate) fn covers(&self, host: &str) -> bool {
        let (leaf, name) =
            (ParsedCertificate::try_from(&self.key.cert[0]), host.trim_matches(['[', ']']).try_into());
        leaf.ok()
            .zip(name.ok())
            .is_some_and(|(leaf, name)| rustls::client::verify_server_name(&leaf, &name).is_ok())
    }

    pub(crate) fn read([chain, key]: &[PathBuf; 2]) -> Result<Self> {
        // A chain that was joined from several files may have a byte-order mark before each part.
        let text =
            |file| std::fs::read(file).map(|bytes| String::from_utf8_lossy(&bytes).replace('\u{feff}', ""));
        let read = || Self::parse(text(chain)?.as_bytes(), text(key)?.as_bytes());
        read().map_err(|why| {
            let (chain, key) = (chain.display(), key.display());
            Error::new(
                Code::InvalidRequest,
                format!("the certificate in {chain} and its key in {key} cannot be used: {why}"),
            )
        })
    }
}

#[derive(Debug, Default)]
struct Held {
    from_files: Option<Certificate>,
    /// By host, each with when it was stored.
    issued: HashMap<String, (Time, Certificate)>,
    /// The count of those, and the latest of their times.
    stamp: (i64, Option<Time>),
    main_host: String,
}

#[derive(Debug, Default)]
pub(crate) struct Certificates(RwLock<Held>);

impl ResolvesServerCert for Certificates {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let held = self.0.read();
        let issued = |host: &str| held.issued.get(host).map(|(_, certificate)| certificate);
        let asked = hello.server_name().filter(|host| *host != held.main_host).and_then(issued);
        Some(asked.or(held.from_files.as_ref()).or_else(|| issued(&held.main_host))?.key.clone())
    }
}

impl Certificates {
    /// When the one from files ends.
    pub(crate) fn files_end_at(&self) -> Option<Time> {
        self.0.read().from_files.as_ref().map(|certificate| certificate.ends_at)
    }
}

impl Engine {
    /// What a TLS server picks its certificates with. It follows the files and the store from now on.
    pub async fn start_certificates(self: &Arc<Self>) -> Result<Arc<dyn ResolvesServerCert>> {
        self.certificates.0.write().main_host = self.base_url().host().into();
        self.clone().reload_files().await?;
        self.repeat("reading the certificate's files", Duration::from_secs(2), Self::reload_files);
        if self.config.tls.acme.is_some() {
            self.clone().reload_issued().await?;
            self.repeat("reading certificates", Duration::from_secs(1), Self::reload_issued);
        }
        Ok(self.certificates.clone())
    }

    /// While the files do not fit each other, as in the middle of a renewal, the last certificate stays.
    async fn reload_files(self: Arc<Self>) -> Result<()> {
        crate::aside(move || {
            let certificate = self.config.tls.files.as_ref().map(Certificate::read).transpose()?;
            self.certificates.0.write().from_files = certificate;
            Ok(())
        })
        .await
    }

    async fn reload_issued(self: Arc<Self>) -> Result<()> {
        self.read(|engine, sql| {
            let stamp =
                sql.optional("SELECT count(stored_at), max(stored_at) FROM certificates", &[], |row| {
                    Ok((row.get(0)?, row.get(1)?))
                })?;
            let Some(stamp) = stamp.filter(|stamp| *stamp != engine.certificates.0.read().stamp) else {
                return Ok(());
            };
            let (known, mut issued) = (engine.certificates.0.read().issued.clone(), HashMap::default());
            sql.for_each(
                "SELECT host, stored_at, chain, private_key FROM certificates WHERE stored_at IS NOT NULL",
                &[],
                |row| {
                    let (host, stored_at): (String, Time) = (row.get(0)?, row.get(1)?);
                    let certificate = match known.get(&host).filter(|(time, _)| *time == stored_at) {
                        Some((_, certificate)) => certificate.clone(),
                        None => Certificate::parse(
                            row.get::<&str>(2)?.as_bytes(),
                            engine.codec.decode(row.get(3)?)?.as_bytes(),
                        )
                        .map_err(damaged)?,
                    };
                    issued.insert(host, (stored_at, certificate));
                    Ok(())
                },
            )?;
            let mut held = engine.certificates.0.write();
            (held.issued, held.stamp) = (issued, stamp);
            Ok(())
        })
        .await
    }

    /// What answers ACME's HTTP challenge with this token, on whichever node it arrives.
    pub async fn acme_answer(self: &Arc<Self>, token: String) -> Result<Option<String>> {
        if self.config.tls.acme.is_none() {
            return Ok(None);
        }
        let read = move |sql: &Sql| {
            sql.value("SELECT answer FROM certificates WHERE token = $1", &values![token.as_str()])
        };
        self.promptly(self.store.lookups.read(read)).await
    }
}
