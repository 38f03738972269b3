//! Reads the text of a setting as each type that settings have.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use brevi_engine::{
    Alphabet, AmqpUrl, BaseUrl, EncryptionKey, FeedSource, Issuer, PostgresUrl, Sender, SmtpUrl, ValkeyUrl,
};
use ipnet::IpNet;
use tracing::level_filters::LevelFilter;
use url::Url;

use crate::redirect::Proxies;
use crate::rest::WebOrigin;
use crate::telemetry::logs::LogFormat;

/// The error says what the value should be. It never repeats the value, which may be a secret.
pub trait Parse: Sized {
    fn parse(text: &str) -> Result<Self, String>;
}

macro_rules! by_from_str {
    ($($type:ty),*) => {$(
        impl Parse for $type {
            fn parse(text: &str) -> Result<Self, String> {
                text.parse::<Self>().map_err(|error| error.to_string())
            }
        }
    )*};
}

by_from_str!(String, PathBuf, BaseUrl, PostgresUrl, Alphabet, Proxies, Issuer, Sender, SmtpUrl, WebOrigin);
by_from_str!(AmqpUrl, ValkeyUrl, FeedSource, Url, EncryptionKey, LevelFilter);

impl<T: Parse> Parse for Option<T> {
    fn parse(text: &str) -> Result<Self, String> {
        (!text.is_empty()).then(|| T::parse(text)).transpose()
    }
}

impl<T: Parse> Parse for Vec<T> {
    fn parse(text: &str) -> Result<Self, String> {
        text.split([',', '\n']).map(str::trim).filter(|item| !item.is_empty()).map(T::parse).collect()
    }
}

impl Parse for bool {
    fn parse(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "true" | "1" | "yes" | "on" => Ok(true),
            "false" | "0" | "no" | "off" => Ok(false),
            _ => Err("it must be true or false".into()),
        }
    }
}

impl Parse for LogFormat {
    fn parse(text: &str) -> Result<Self, String> {
        clap::ValueEnum::from_str(text, true).map_err(|_| "it must be auto, text or json".into())
    }
}

impl Parse for IpNet {
    fn parse(text: &str) -> Result<Self, String> {
        let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(Self::from));
        network.map_err(|_| "it must list addresses or CIDR ranges, such as 10.1.0.0/16".into())
    }
}

/// A whole number from `MIN` to `MAX`.
#[derive(Clone, Copy)]
pub struct Within<const MIN: u64, const MAX: u64>(pub u64);

impl<const MIN: u64, const MAX: u64> Parse for Within<MIN, MAX> {
    fn parse(text: &str) -> Result<Self, String> {
        let number = text.parse().ok().filter(|number| (MIN..=MAX).contains(number));
        number.map(Self).ok_or_else(|| format!("it must be a whole number from {MIN} to {MAX}"))
    }
}

/// An address or host name, with a port.
pub struct Address(pub SocketAddr);

impl Parse for Address {
    fn parse(text: &str) -> Result<Self, String> {
        let address = text.to_socket_addrs().ok().and_then(|mut addresses| addresses.next());
        address.map(Self).ok_or_else(|| "it must be an address and a port, such as 0.0.0.0:3000".into())
    }
}
