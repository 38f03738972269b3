//! Redirects over TLS 1.3, beside nginx with the same certificate and cipher.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use brevi_testkit::{Certificate, Instance, Store, free_port};
use rustls::crypto::{CryptoProvider, aws_lc_rs};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use serde_json::json;

use crate::machine::with_frozen;
use crate::nginx::Nginx;
use crate::site::{Site, program};
use crate::traffic::{Kind, Visits};
use crate::{Options, load, rounds};

pub fn run(options: &Options) -> Result<()> {
    let (mut site, certificate) =
        (Site::of(Instance::new(program()?, Store::sqlite())), Certificate::for_localhost());
    let (links, _) = site.seed(100_000, |_| json!({}))?;
    let address = SocketAddr::from(([127, 0, 0, 1], free_port()));
    certificate.write_into(site.instance.folder());
    site.instance = site
        .instance
        .with("BREVI_TLS_LISTEN", address.to_string())
        .with("BREVI_BASE_URL", "https://localhost");
    site.instance =
        site.instance.with("BREVI_TLS_CERT_FILE", "server.crt").with("BREVI_TLS_KEY_FILE", "server.key");
    site.restart()?;
    let nginx = Nginx::start_with(&links, Some(&certificate))?;

    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_slice(certificate.authority.as_bytes())?)?;
    let provider = CryptoProvider {
        cipher_suites: vec![aws_lc_rs::cipher_suite::TLS13_AES_128_GCM_SHA256],
        ..aws_lc_rs::default_provider()
    };
    let client = ClientConfig::builder_with_provider(provider.into())
        .with_protocol_versions(&[&rustls::version::TLS13])?;
    let client = Arc::new(client.with_root_certificates(roots).with_no_client_auth());
    let visits = || Visits::new(Kind::Steady, &links).over(client.clone());
    let (mut theirs, mut ours, turn) = (visits(), visits(), Duration::from_secs(options.seconds));
    let cold = ours.warm(address)?;
    let answered = rounds::compare(
        options.rounds.unwrap_or(20),
        "nginx",
        || with_frozen(site.server.pid(), || load::run(nginx.address, &mut theirs, turn)),
        || load::run(address, &mut ours, turn),
    )?;
    let monitor = site.server.monitor();
    brevi_testkit::wait_until("every click to be counted", || {
        monitor.metric("brevi_clicks_counted_total") == cold.requests + answered
    });
    Ok(())
}
