//! Finds a visitor's address: the socket's, or what trusted proxies say that it was.

use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;
use std::sync::LazyLock;

use httparse::Header;
use ipnet::IpNet;

use crate::warnings::Warning;

const LOOPBACK: &str = "127.0.0.0/8 ::1/128";
/// The ranges that Cloudflare publishes at cloudflare.com/ips.
const CLOUDFLARE: &str = "103.21.244.0/22 103.22.200.0/22 103.31.4.0/22 104.16.0.0/13 104.24.0.0/14 \
    108.162.192.0/18 131.0.72.0/22 141.101.64.0/18 162.158.0.0/15 172.64.0.0/13 173.245.48.0/20 188.114.96.0/20 \
    190.93.240.0/20 197.234.240.0/22 198.41.128.0/17 2400:cb00::/32 2405:8100::/32 2405:b500::/32 2606:4700::/32 \
    2803:f800::/32 2a06:98c0::/29 2c0f:f248::/32";
const PRIVATE: &str = "10.0.0.0/8 100.64.0.0/10 172.16.0.0/12 192.168.0.0/16 fc00::/7";

pub const FORWARDING_HEADERS: [&str; 3] = ["x-forwarded-for", "forwarded", "x-real-ip"];

#[derive(Clone)]
pub struct Proxies(Vec<IpNet>);

impl FromStr for Proxies {
    type Err = &'static str;

    fn from_str(list: &str) -> Result<Self, &'static str> {
        let ranges = list.split([',', ' ']).flat_map(|item| {
            match item {
                "loopback" => LOOPBACK,
                "cloudflare" => CLOUDFLARE,
                "none" => "",
                range => range,
            }
            .split_whitespace()
        });
        let range = |text: &str| {
            text.parse().ok().or_else(|| Some(IpNet::from(text.parse::<IpAddr>().ok()?.to_canonical())))
        };
        let ranges = ranges.map(range).collect::<Option<_>>();
        ranges.map(Self).ok_or("it must list addresses, CIDR ranges, loopback or cloudflare, or be none")
    }
}

impl Proxies {
    pub fn contains(&self, address: IpAddr) -> bool {
        self.0.iter().any(|range| range.contains(&address))
    }

    /// A proxy may set one header and pass the visitor's own others on. So if they disagree, there is no address.
    pub fn visitor(&self, peer: IpAddr, headers: &[Header<'_>]) -> (Option<IpAddr>, Option<Warning>) {
        let is_given = |name: &&str| headers.iter().any(|header| header.name.eq_ignore_ascii_case(name));
        let mut told =
            FORWARDING_HEADERS.into_iter().filter(is_given).map(|name| self.follow(peer, headers, name));
        let (address, warning) = told.next().unwrap_or((Some(peer), None));
        let mut others = told.filter_map(|(other, _)| other).filter(|other| !self.contains(*other));
        (address.filter(|address| others.all(|other| other == *address)), warning)
    }

    /// Follows the header `name` from the right for as long as it is a trusted proxy that speaks.
    /// There is no address if one of them says something that is not one.
    fn follow(&self, peer: IpAddr, headers: &[Header<'_>], name: &str) -> (Option<IpAddr>, Option<Warning>) {
        let lines = headers.iter().rev().filter(|header| header.name.eq_ignore_ascii_case(name));
        let mut address = peer;
        for hop in lines.flat_map(|header| header.value.rsplit(|&byte| byte == b',')) {
            if !self.contains(address) {
                return (Some(address), is_likely_a_proxy(address).then_some(Warning::UntrustedProxy));
            }
            match parse_hop(hop) {
                Some(earlier) => address = earlier,
                None => return (None, None),
            }
        }
        (Some(address), None)
    }
}

/// Any visitor can send a forwarding header, but not from one of these addresses.
fn is_likely_a_proxy(address: IpAddr) -> bool {
    static LIKELY: LazyLock<Proxies> = LazyLock::new(|| {
        [LOOPBACK, PRIVATE, CLOUDFLARE].join(" ").parse().expect("the ranges are well formed")
    });
    LIKELY.contains(address)
}

/// Reads `192.0.2.1`, with a port or in brackets too, or RFC 7239's `for="[2001:db8::1]:80";proto=https`.
fn parse_hop(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop.trim_ascii()).ok()?;
    let address = hop.parse().ok().or_else(|| {
        let named = hop
            .split(';')
            .filter_map(|pair| pair.split_once('='))
            .find(|(name, _)| name.trim().eq_ignore_ascii_case("for"));
        let text = named.map_or(hop, |(_, value)| value.trim().trim_matches('"'));
        text.trim_matches(['[', ']']).parse().ok().or_else(|| Some(text.parse::<SocketAddr>().ok()?.ip()))
    });
    address.map(|address: IpAddr| address.to_canonical())
}
