//! Reads a feed's lines: URLs, hosts, those of a hosts file, or the rows of URLhaus's CSV.

use std::io::{BufRead, BufReader, Read};
use std::net::IpAddr;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::abuse::canonical::Canonical;
use crate::abuse::entries;
use crate::abuse::lists::Keys;
use crate::destinations;
use crate::fetch::AnyError;

pub(super) const MAX_BYTES: u64 = 1 << 30;
const MAX_ENTRIES: usize = 5_000_000;
const MAX_LINE_BYTES: u64 = 128 * 1024;

pub(super) struct Parsed {
    /// Sorted, with no repeats.
    pub keys: Vec<[u8; 8]>,
    pub skipped: usize,
}

pub(super) fn too_large() -> AnyError {
    "it has more than 1 GiB, 5,000,000 entries, or 128 KiB in a line".into()
}

pub(super) fn feed(file: impl Read, keys: Keys) -> Result<Parsed, AnyError> {
    let (mut decoded, mut start) = (DecodeReaderBytesBuilder::new().build(file), Vec::new());
    decoded.by_ref().take(MAX_LINE_BYTES).read_to_end(&mut start)?;
    let mut text = BufReader::new(start.chain(decoded)).take(MAX_BYTES);
    let (mut parsed, mut line, mut understood) = (Parsed { keys: Vec::new(), skipped: 0 }, Vec::new(), 0);
    let end = if start.contains(&b'\r') && !start.contains(&b'\n') { b'\r' } else { b'\n' };
    while (&mut text).take(MAX_LINE_BYTES).read_until(end, &mut line)? > 0 {
        if line.len() as u64 == MAX_LINE_BYTES || text.limit() == 0 || parsed.keys.len() > MAX_ENTRIES {
            return Err(too_large());
        }
        match String::from_utf8_lossy(&line).trim() {
            line if line.is_empty() || line.starts_with(['#', '!', ';']) => {}
            line => match read_line(line, |entry| parsed.keys.push(keys.of(entry).to_le_bytes())) {
                Some(()) => understood += 1,
                None => parsed.skipped += 1,
            },
        }
        line.clear();
    }
    // An error page may have a line or two that pass for a host.
    match parsed.keys.len() {
        0 if parsed.skipped == 0 => return Err("it is empty".into()),
        entries if entries == 0 || understood <= parsed.skipped => {
            return Err("half of its lines or more are neither hosts nor URLs".into());
        }
        _ => {}
    }
    parsed.keys.sort_unstable();
    parsed.keys.dedup();
    Ok(parsed)
}

fn read_line(line: &str, mut add: impl FnMut(&str)) -> Option<()> {
    let url = |text: &str| destinations::normalise(text).ok().map(|url| Canonical::of(url.as_str()));
    // A name with no dot would cover a whole top-level domain, and a bare number is no address.
    let host = |name: &str| {
        let is_numbers =
            name.chars().all(|c| c.is_ascii_digit() || c == '.') && name.parse::<IpAddr>().is_err();
        entries::host(name)
            .filter(|host| !is_numbers && host.contains(['.', ':']) && host != "localhost.localdomain")
    };
    if let Some(text) = url_of_row(line) {
        return url(&text).map(|url| add(url.as_str()));
    }
    let line = match line.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next()?,
        None => line.split(" #").next()?.split("\t#").next()?.trim_end(),
    };
    let first = line.split([' ', '\t', ',', ';']).next()?;
    match first.split('%').next()?.parse::<IpAddr>() {
        Ok(address) if address.is_loopback() || address.is_unspecified() || first.contains('%') => {
            let names = line[first.len()..].split('#').next()?.split_whitespace();
            names.filter(|name| name.parse::<IpAddr>().is_err()).filter_map(host).for_each(|host| add(&host));
        }
        // What follows a separator is another column, or a part of the URL. So both readings are listed.
        _ if first.contains('/') && first.parse::<ipnet::IpNet>().is_err() => {
            let readings = [Some(first), (line != first).then_some(line)];
            readings
                .into_iter()
                .flatten()
                .filter_map(url)
                .map(|url| add(url.as_str()))
                .reduce(|(), ()| ())?;
        }
        _ => add(&host(first)?),
    }
    Some(())
}

/// The third field of a row that starts with a number. A spreadsheet may have saved it with other separators.
fn url_of_row(line: &str) -> Option<String> {
    let rest = line.trim_start_matches('"').strip_prefix(|c: char| c.is_ascii_digit())?;
    let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit()).trim_start_matches('"');
    let separator = rest.chars().next().filter(|c| [',', ';', '\t'].contains(c))?;
    let field = rest.splitn(3, separator).nth(2)?;
    Some(match field.strip_prefix('"') {
        Some(quoted) => {
            quoted.split(&format!("\"{separator}")).next()?.trim_end_matches('"').replace("\"\"", "\"")
        }
        None => field.split(separator).next()?.into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_line_gives_its_entries() {
        for (line, entries) in [
            ("HTTP://Bad.example:81/a b#c", Some("bad.example/a bad.example/a%20b")),
            ("http://bad.example/a;phish", Some("bad.example/a bad.example/a;phish")),
            ("\"http://bad.example/a\",\"phish\"", Some("bad.example/a")),
            ("203.0.113.9\t5", Some("203.0.113.9")),
            ("429", None),
            ("bad.example/a # seen today", Some("bad.example/a")),
            ("\"https://bad.example/a,b\"", Some("bad.example/a bad.example/a,b")),
            ("*.Bücher.example.", Some("xn--bcher-kva.example")),
            ("203.0.113.9", Some("203.0.113.9")),
            ("0.0.0.0\ta.example  b.example#why", Some("a.example b.example")),
            ("127.0.0.1 localhost localhost.localdomain 0.0.0.0", Some("")),
            ("fe80::1%lo0 localhost", Some("")),
            (
                r#""31","2027-01-02 03:04:05","http://bad.example/a,b","online","","x","a,b","https://list.example/31/","r""#,
                Some("bad.example/a,b"),
            ),
            ("31;02.01.2027 03:04;http://bad.example/a,b;online", Some("bad.example/a,b")),
            ("id,dateadded,url", None),
            ("com", None),
            ("203.0.113.0/24", None),
            ("ftp://bad.example/", None),
            ("<p>See example.com</p>", None),
        ] {
            let mut found = Vec::new();
            let outcome = read_line(line, |entry| found.push(entry.to_owned()));
            assert_eq!(outcome.map(|()| found.join(" ")).as_deref(), entries, "{line}");
        }
    }
}
