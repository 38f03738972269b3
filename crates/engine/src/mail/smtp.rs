//! The mail server, and the address that mail comes from.

use std::str::FromStr;
use std::time::Duration;

use lettre::message::Mailbox;
use lettre::{AsyncSmtpTransport, Tokio1Executor};
use url::Url;

use crate::base_url::is_this_machine;

#[derive(Clone)]
pub struct SmtpUrl(pub(super) AsyncSmtpTransport<Tokio1Executor>);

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
        Ok(Self(transport.timeout(Some(Duration::from_secs(20))).build()))
    }
}

impl SmtpUrl {
    /// Connects and signs in, and sends nothing.
    pub(crate) async fn greet(&self) -> Result<(), lettre::transport::smtp::Error> {
        self.0.test_connection().await.map(drop)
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
