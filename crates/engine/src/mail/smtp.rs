//! The mail server, and the address that mail comes from.

use std::str::FromStr;
use std::time::Duration;

use lettre::message::Mailbox;
use lettre::transport::smtp::AsyncSmtpTransportBuilder;
use lettre::transport::smtp::extension::ClientId;
use lettre::{AsyncSmtpTransport, Tokio1Executor};
use url::Url;

use crate::base_url::is_this_machine;

#[derive(Clone)]
pub struct SmtpUrl {
    builder: AsyncSmtpTransportBuilder,
    /// Whether the URL's path gives the name to greet with.
    is_named: bool,
}

impl FromStr for SmtpUrl {
    type Err = &'static str;

    /// Mail holds links that open accounts, so it leaves the machine unencrypted only when that is asked for.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const WANTED: &str = "it must be smtp://USER:PASSWORD@HOST:PORT or smtps://…, with a percent-encoded \
            password, and may end in ?tls=required, ?tls=opportunistic or ?tls=none";
        let mut url = Url::parse(text).map_err(|_| WANTED)?;
        match url.query() {
            Some("tls=none") => url.set_query(None),
            None if url.scheme() == "smtp" && !is_this_machine(&url) => url.set_query(Some("tls=required")),
            _ => {}
        }
        let transport = AsyncSmtpTransport::<Tokio1Executor>::from_url(url.as_str()).map_err(|_| WANTED)?;
        Ok(Self { builder: transport.timeout(Some(Duration::from_secs(20))), is_named: url.path().len() > 1 })
    }
}

impl SmtpUrl {
    /// It greets as `host` if that is a full name, since some relays refuse a bare address.
    pub(super) fn transport(&self, host: &str) -> AsyncSmtpTransport<Tokio1Executor> {
        match url::Host::parse(host) {
            Ok(url::Host::Domain(name)) if !self.is_named && name.contains('.') => {
                self.builder.clone().hello_name(ClientId::Domain(name)).build()
            }
            _ => self.builder.clone().build(),
        }
    }

    /// Connects and signs in, and sends nothing.
    pub(crate) async fn greet(&self, host: &str) -> Result<(), lettre::transport::smtp::Error> {
        self.transport(host).test_connection().await.map(drop)
    }
}

#[derive(Clone)]
pub struct Sender(pub(super) Mailbox);

impl FromStr for Sender {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self).map_err(|_| "it must be an address, such as `Links <links@example.com>`")
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};

    use super::*;

    #[tokio::test]
    async fn it_greets_with_the_instances_name() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url: SmtpUrl = format!("smtp://{}", listener.local_addr().unwrap()).parse().unwrap();
        let server = std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            stream.write_all(b"220 ready\r\n").unwrap();
            BufReader::new(stream).lines().next().unwrap().unwrap()
        });
        assert!(url.greet("s.example.com").await.is_err());
        assert_eq!(server.join().unwrap(), "EHLO s.example.com");
    }
}
