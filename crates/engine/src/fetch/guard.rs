//! Decides which addresses may be connected to.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;

use ipnet::IpNet;
use url::{Host, Url};

use super::Failure;
use crate::destinations::private::is_private_v4;

/// It admits public addresses, and those of the networks that the operator has listed.
#[derive(Clone)]
pub(crate) struct Guard(Arc<[IpNet]>);

impl Guard {
    pub(super) fn new(allowed: Vec<IpNet>) -> Self {
        Self(allowed.into())
    }

    pub(super) fn admits(&self, address: IpAddr) -> bool {
        let address = address.to_canonical();
        let is_public = match address {
            IpAddr::V4(address) => is_public_v4(address),
            IpAddr::V6(address) => is_public_v6(address),
        };
        is_public || self.0.iter().any(|network| network.contains(&address))
    }

    /// All that can be told without DNS.
    pub(crate) fn check_url(&self, url: &Url) -> Result<(), Failure> {
        let literal = match url.host().filter(|_| matches!(url.scheme(), "http" | "https")) {
            None => return Err(Failure::Redirects),
            Some(Host::Domain(_)) => return Ok(()),
            Some(Host::Ipv4(address)) => address.into(),
            Some(Host::Ipv6(address)) => address.into(),
        };
        if self.admits(literal) { Ok(()) } else { Err(Failure::NotPublic) }
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    // Protocol assignments, 6to4 relays, benchmarking, multicast and the reserved rest.
    let is_special =
        matches!(address.octets(), [192, 0, 0, _] | [192, 88, 99, _] | [198, 18 | 19, ..] | [224..=255, ..]);
    // Azure's machines reach their host at this one, which is otherwise public.
    let is_cloud_host = address == Ipv4Addr::new(168, 63, 129, 16);
    !(is_private_v4(address) || address.is_documentation() || is_special || is_cloud_host)
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // NAT64, by which a machine with only IPv6 reaches IPv4.
        [0x64, 0xff9b, 0, 0, 0, 0, ..] => is_public_v4(Ipv4Addr::from_bits(address.to_bits() as u32)),
        // Protocol assignments such as Teredo, documentation, and 6to4.
        [0x2001, 0..0x200 | 0xdb8, ..] | [0x3fff, 0..0x1000, ..] | [0x2002, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(guard: &Guard, host: &str) -> bool {
        guard.check_url(&format!("http://{host}/").parse().unwrap()).is_ok()
    }

    #[test]
    fn only_public_addresses_pass_in_any_spelling() {
        let guard = Guard::new(Vec::new());
        let refused = "127.0.0.1 127.1 2130706433 0x7f000001 0177.0.0.1 １２７．０．０．１ 0.0.0.0 10.1.2.3 172.16.0.1 172.31.255.255 \
            192.168.0.1 169.254.169.254 100.64.0.1 100.100.100.200 192.0.0.192 192.0.2.1 198.18.0.1 198.51.100.1 203.0.113.1 \
            168.63.129.16 224.0.0.1 240.0.0.1 255.255.255.255 [::] [::1] [::127.0.0.1] [::8.8.8.8] [::ffff:127.0.0.1] \
            [::ffff:a9fe:a9fe] [::ffff:0:10.0.0.1] [64:ff9b::10.0.0.1] [64:ff9b:1::1] [100::1] [2001::1] [2001:db8::1] \
            [2002:7f00:1::] [3fff::1] [fc00::1] [fd00:ec2::254] [fe80::1] [fec0::1] [ff02::1]";
        let public = "1.1.1.1 9.255.255.255 100.63.255.255 172.32.0.1 198.20.0.1 223.255.255.255 [::ffff:8.8.8.8] \
            [64:ff9b::8.8.8.8] [2001:200::1] [2606:4700::1111] a.example";
        assert_eq!(refused.split_whitespace().find(|host| passes(&guard, host)), None);
        assert_eq!(public.split_whitespace().find(|host| !passes(&guard, host)), None);
        assert!(guard.check_url(&"ftp://a.example/".parse().unwrap()).is_err());
    }

    #[test]
    fn a_listed_network_passes_and_no_other() {
        let guard = Guard::new(vec!["10.1.0.0/16".parse().unwrap()]);
        let hosts = ["10.1.2.3", "[::ffff:10.1.2.3]", "10.2.0.1", "127.0.0.1"];
        assert_eq!(hosts.map(|host| passes(&guard, host)), [true, true, false, false]);
    }
}
