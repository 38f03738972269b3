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
    let mut text = BufReader::new(DecodeReaderBytesBuilder::new().build(file)).take(MAX_BYTES);
    let (mut parsed, mut line) = (Parsed { keys: Vec::new(), skipped: 0 }, Vec::new());
    while (&mut text).take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? > 0 {
        if line.len() as u64 == MAX_LINE_BYTES || text.limit() == 0 || parsed.keys.len() > MAX_ENTRIES {
            return Err(too_large());
        }
        for line in String::from_utf8_lossy(&line).split('\r').map(str::trim) {
            if !line.is_empty() && !line.starts_with(['#', '!']) {
                let is_read = read_line(line, |entry| parsed.keys.push(keys.of(entry).to_le_bytes()));
                parsed.skipped += usize::from(is_read.is_none());
            }
        }
        line.clear();
    }
    // An error page may have a line or two that pass for a host.
    match parsed.keys.len() {
        0 if parsed.skipped == 0 => return Err("it is empty".into()),
        entries if entries < parsed.skipped => {
            return Err("most of its lines are neither hosts nor URLs".into());
        }
        _ => {}
    }
    parsed.keys.sort_unstable();
    parsed.keys.dedup();
    Ok(parsed)
}

fn read_line(line: &str, mut add: impl FnMut(&str)) -> Option<()> {
    let line = match url_of_row(line) {
        Some(url) => {
            return destinations::normalise(&url).ok().map(|url| add(Canonical::of(url.as_str()).as_str()));
        }
        None => line.split(" #").next()?.split("\t#").next()?.trim_end().trim_matches('"'),
    };
    // A name with no dot would cover a whole top-level domain, or be the machine's own.
    let host = |name| {
        entries::host(name).filter(|host| host.contains(['.', ':']) && host != "localhost.localdomain")
    };
    match line.split_once([' ', '\t']) {
        Some((address, names)) if address.split('%').next()?.parse::<IpAddr>().is_ok() => {
            let names =
                names.split('#').next()?.split_whitespace().filter(|name| name.parse::<IpAddr>().is_err());
            names.filter_map(host).for_each(|host| add(&host));
        }
        _ if line.contains('/') && !line.parse::<ipnet::IpNet>().is_ok() => {
            add(Canonical::of(destinations::normalise(line).ok()?.as_str()).as_str())
        }
        _ => add(&host(line)?),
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
            ("HTTP://Bad.example:81/a b#c", Some("bad.example/a%20b")),
            ("bad.example/a # seen today", Some("bad.example/a")),
            ("\"https://bad.example/a,b\"", Some("bad.example/a,b")),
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
