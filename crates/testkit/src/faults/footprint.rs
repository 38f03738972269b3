//! What a process uses and leaves behind: memory, sockets, and visitors' addresses.

use std::collections::HashSet;
use std::fs;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use super::history::Life;

/// Both are set aside for documentation. They are only ever the text of a header.
const IPV4: &str = "203.0.113.";
const IPV6: Ipv6Addr = Ipv6Addr::new(0x2001, 0xdb8, 0x5eed, 0xfa17, 0, 0, 0, 0);

pub fn made_up_address(number: u64) -> String {
    let host = number / 2 % 250 + 1;
    if number.is_multiple_of(2) { format!("{IPV4}{host}") } else { format!("{IPV6}{host:x}") }
}

/// It knows them as text, IPv6 also as bytes, and each of those in hex, as pg_dump writes a blob.
/// Three bytes of IPv4 would turn up by chance, and what is compressed it cannot see.
pub fn holds_an_address(bytes: &[u8]) -> bool {
    let plain = [IPV4.into(), IPV6.to_string().into_bytes(), IPV6.octets()[..8].to_vec()];
    let in_hex = |form: &Vec<u8>| form.iter().flat_map(|byte| format!("{byte:02x}").into_bytes()).collect();
    plain
        .iter()
        .map(in_hex)
        .chain(plain.clone())
        .any(|form: Vec<u8>| memchr::memmem::find(bytes, &form).is_some())
}

/// Adds what `/proc` shows now. A connection that opens and closes between two looks is missed.
pub fn observe(life: &mut Life, pid: u32, own_port: u16) {
    let read = |name: &str| fs::read_to_string(format!("/proc/{pid}/{name}")).unwrap_or_default();
    let status = read("status");
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
    life.peak_bytes = life.peak_bytes.max(peak.unwrap_or(0) * 1024);

    let files: Vec<_> = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten().collect();
    life.peak_files = life.peak_files.max(files.len());
    let inode = |file: &fs::DirEntry| {
        Some(
            fs::read_link(file.path())
                .ok()?
                .to_str()?
                .strip_prefix("socket:[")?
                .strip_suffix(']')?
                .to_owned(),
        )
    };
    let sockets: HashSet<_> = files.iter().filter_map(inode).collect();
    for table in ["net/tcp", "net/tcp6", "net/udp", "net/udp6"] {
        for row in read(table).lines().skip(1) {
            let fields: Vec<_> = row.split_ascii_whitespace().collect();
            if sockets.contains(fields[9]) && socket_address(fields[1]).port() != own_port {
                life.peers.insert(socket_address(fields[2]));
            }
        }
    }
}

/// The kernel writes an address as 32-bit words in the machine's byte order.
fn socket_address(text: &str) -> SocketAddr {
    let (host, port) = text.split_once(':').unwrap();
    let word = |at: usize| u32::from_str_radix(&host[at..at + 8], 16).unwrap().to_ne_bytes();
    let bytes: Vec<_> = (0..host.len()).step_by(8).flat_map(word).collect();
    let host = match <[u8; 4]>::try_from(&bytes[..]) {
        Ok(bytes) => IpAddr::from(bytes),
        Err(_) => IpAddr::from(<[u8; 16]>::try_from(bytes).unwrap()).to_canonical(),
    };
    SocketAddr::new(host, u16::from_str_radix(port, 16).unwrap())
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn an_address_is_found_as_text_bytes_or_hex() {
        let bytes = made_up_address(1).parse::<Ipv6Addr>().unwrap().octets();
        for held in
            [made_up_address(0).as_bytes(), made_up_address(1).as_bytes(), &bytes, b"\\x20010db85eedfa17"]
        {
            assert!(holds_an_address(&[b"before", held, b"after"].concat()));
        }
        assert!(!holds_an_address(b"127.0.0.1"));
    }

    #[test]
    fn a_connection_and_memory_are_seen() {
        let address =
            TcpListener::bind("127.0.0.1:0").map(|listener| (listener.local_addr().unwrap(), listener));
        let ((address, _listener), mut life) = (address.unwrap(), Life::default());
        let _connection = TcpStream::connect(address).unwrap();
        observe(&mut life, std::process::id(), address.port());
        assert!(life.peers.contains(&address) && life.peak_bytes > 0 && life.peak_files > 1, "{life:?}");
    }
}
