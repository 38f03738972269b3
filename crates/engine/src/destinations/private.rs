//! Tells hosts that lead into the visitor's own machine or network.

use std::net::{Ipv4Addr, Ipv6Addr};

use url::Host;

/// The URL parser has already brought octal, hex, short and full-width spellings to one form.
pub(super) fn is_private(host: &Host<&str>) -> bool {
    match *host {
        Host::Domain(name) => {
            let name = name.trim_end_matches('.');
            name.rsplit('.').next() == Some("localhost") || name == "localhost.localdomain"
        }
        Host::Ipv4(address) => is_private_v4(address),
        Host::Ipv6(address) => is_private_v6(address),
    }
}

pub(crate) fn is_private_v4(address: Ipv4Addr) -> bool {
    // "This network" (RFC 1122) and carrier-grade NAT (RFC 6598).
    let is_other_local = matches!(address.octets(), [0, ..] | [100, 64..=127, ..]);
    address.is_loopback()
        || address.is_private()
        || address.is_link_local()
        || address.is_broadcast()
        || is_other_local
}

fn is_private_v6(address: Ipv6Addr) -> bool {
    let v4 = |high: u16, low: u16| is_private_v4(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)));
    match address.segments() {
        // IPv4 inside IPv6: compatible (which takes in `::` and `::1`), mapped, translated, NAT64 and 6to4.
        [0, 0, 0, 0, 0, 0 | 0xffff, high, low]
        | [0, 0, 0, 0, 0xffff, 0, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => v4(high, low),
        // Local-use NAT64, unique local, link-local and site-local.
        [0x64, 0xff9b, 1, ..] | [0xfc00..=0xfdff | 0xfe80..=0xfeff, ..] => true,
        _ => false,
    }
}
