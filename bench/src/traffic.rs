//! Made-up links and visitors, the same in every run.

use std::io::Write;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rustls::ClientConfig;

use crate::load::{self, Turn, Workload};
use crate::site::Link;

/// A destination of 40 to 150 bytes, like those that people shorten.
pub fn destination(number: usize) -> String {
    const WORDS: [&str; 8] =
        ["spring", "guide", "pricing", "release-notes", "how-to-start", "sale", "docs", "webinar"];
    let mut random = SmallRng::seed_from_u64(number as u64);
    let mut url = format!("https://www.site{}.example.com", random.random_range(0..500));
    for _ in 0..random.random_range(1..5) {
        url = url + "/" + WORDS[random.random_range(0..WORDS.len())];
    }
    match number % 4 {
        0 => {
            format!("{url}/{number}?utm_source=newsletter&utm_medium=email&utm_campaign=week{}", number % 52)
        }
        _ => format!("{url}/{number}"),
    }
}

/// One of thousands of distinct agents. One in twenty is a bot.
pub fn agent(number: usize) -> String {
    let (major, build) = (100 + number / 20 % 40, 5000 + number / 20);
    let chrome = format!("AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{major}.0.{build}.{}", number % 20);
    let apple = "AppleWebKit/605.1.15 (KHTML, like Gecko)";
    let ios = format!(
        "OS {}_{} like Mac OS X) {apple} Version/17.{number} Mobile/15E148 Safari/604.1",
        15 + number % 4,
        number % 7
    );
    match number % 20 {
        0 => format!("Mozilla/5.0 (compatible; ExampleBot/{major}.{build}; +https://example.com/bot)"),
        1..=4 => format!("Mozilla/5.0 (Windows NT 10.0; Win64; x64) {chrome} Safari/537.36"),
        5 | 6 => format!("Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) {chrome} Safari/537.36"),
        7 => format!(
            "Mozilla/5.0 (X11; Linux x86_64; rv:{major}.{build}) Gecko/20100101 Firefox/{major}.{build}"
        ),
        8..=13 => format!(
            "Mozilla/5.0 (Linux; Android {}; SM-A{major}F) {chrome} Mobile Safari/537.36",
            10 + number % 6
        ),
        14..=18 => format!("Mozilla/5.0 (iPhone; CPU iPhone {ios}"),
        _ => format!("Mozilla/5.0 (iPad; CPU {ios}"),
    }
}

pub fn host(number: usize) -> String {
    format!("go.brand{number}.example")
}

pub const LANGUAGES: [&str; 6] =
    ["en-US,en;q=0.9", "de-DE,de;q=0.9", "fr-FR,fr;q=0.8", "ja", "pt-BR,pt;q=0.9", "es-ES,es"];

/// Strings to pick from at random.
struct Pool {
    bytes: Vec<u8>,
    ends: Vec<u32>,
    picks: Vec<usize>,
}

impl Pool {
    fn of(items: impl Iterator<Item = String>) -> Self {
        let mut pool = Self { bytes: Vec::new(), ends: vec![0], picks: Vec::new() };
        for item in items {
            pool.bytes.extend(item.as_bytes());
            pool.ends.push(pool.bytes.len() as u32);
        }
        pool
    }

    fn get(&self, index: usize) -> &[u8] {
        &self.bytes[self.ends[index] as usize..self.ends[index + 1] as usize]
    }

    /// Picks are made ahead and read together, since waiting for memory one pick at a time would make
    /// the client slower than the server.
    fn pick(&mut self, random: &mut SmallRng) -> usize {
        if self.picks.is_empty() {
            let count = self.ends.len() - 1;
            self.picks.extend((0..32).map(|_| random.random_range(0..count)));
            let items: [&[u8]; 32] = std::array::from_fn(|index| self.get(self.picks[index]));
            std::hint::black_box(items.map(|item| item[0] ^ item[item.len() / 2] ^ item[item.len() - 1]));
        }
        self.picks.pop().unwrap_or_default()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// One browser.
    Steady,
    /// 5,000 agents, 5,000 referrers and addresses from all of IPv4, as a proxy on loopback reports them.
    Visitors,
    Flood,
    NewConnections,
    UnknownSlugs,
}

/// Requests for links that are picked uniformly.
pub struct Visits {
    kind: Kind,
    /// Each link's slug, host and destination, with spaces between them.
    links: Pool,
    /// One line is taken from each.
    headers: Vec<Pool>,
    /// The few slugs that nginx, which ignores case, would take an unknown one for.
    in_hex: Vec<u32>,
    random: SmallRng,
    /// The links that have yet to be visited once, in order.
    pub unvisited: Option<std::ops::Range<usize>>,
    tls: Option<Arc<ClientConfig>>,
}

impl Visits {
    pub fn new(kind: Kind, links: &[Link]) -> Self {
        let agents =
            |range: std::ops::Range<usize>| Pool::of(range.map(|n| format!("User-Agent: {}\r\n", agent(n))));
        let mut random = SmallRng::seed_from_u64(1);
        let headers = match kind {
            Kind::Steady | Kind::UnknownSlugs => vec![agents(1..2)],
            Kind::NewConnections => {
                vec![agents(1..2), Pool::of(["Connection: close\r\n".into()].into_iter())]
            }
            Kind::Flood => Vec::new(),
            Kind::Visitors => vec![
                agents(0..5000),
                Pool::of(LANGUAGES.iter().map(|language| format!("Accept-Language: {language}\r\n"))),
                Pool::of(
                    (0..5000).map(|n| format!("Referer: https://news{n}.example.org/story/{}\r\n", n * 31)),
                ),
                Pool::of((0..200_000).map(|_| {
                    let address = std::net::Ipv4Addr::from(random.random_range(0x0100_0000..0xE000_0000u32));
                    format!("X-Forwarded-For: {address}\r\n")
                })),
            ],
        };
        let in_hex = links.iter().filter_map(|link| u32::from_str_radix(&link.slug, 16).ok()).collect();
        let links = Pool::of(links.iter().map(|link| format!("{} {} {}", link.slug, link.host, link.url)));
        Self { kind, links, headers, in_hex, random, unvisited: None, tls: None }
    }

    pub fn over(self, tls: Arc<ClientConfig>) -> Self {
        Self { tls: Some(tls), ..self }
    }

    /// Visits each link once.
    pub fn warm(&mut self, address: SocketAddr) -> anyhow::Result<Turn> {
        self.unvisited = Some(0..self.links());
        let turn = load::run(address, self, Duration::from_secs(600));
        self.unvisited = None;
        turn
    }

    pub fn links(&self) -> usize {
        self.links.ends.len() - 1
    }

    fn link(&self, index: usize) -> [&[u8]; 3] {
        let mut parts = self.links.get(index).splitn(3, |&byte| byte == b' ');
        std::array::from_fn(|_| parts.next().unwrap_or_default())
    }
}

impl Workload for Visits {
    fn request(&mut self, out: &mut Vec<u8>) -> Option<usize> {
        let index = match &mut self.unvisited {
            Some(links) => links.next()?,
            None => self.links.pick(&mut self.random),
        };
        out.extend(b"GET /");
        match self.kind {
            Kind::UnknownSlugs => {
                let mut numbers = std::iter::repeat_with(|| self.random.random::<u32>() >> 4);
                write!(out, "{:07x}", numbers.find(|number| !self.in_hex.contains(number))?).ok()?
            }
            _ => out.extend(self.link(index)[0]),
        }
        let new = (self.kind == Kind::Flood).then(|| self.random.random::<u32>());
        new.iter().try_for_each(|new| write!(out, "?utm_campaign=c{new}")).ok()?;
        [b" HTTP/1.1\r\nHost: ", self.link(index)[1], b"\r\n"].into_iter().for_each(|part| out.extend(part));
        let agent = "User-Agent: Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/";
        new.iter()
            .try_for_each(|new| write!(out, "{agent}{new}\r\nReferer: https://r{new}.example/\r\n"))
            .ok()?;
        for pool in &mut self.headers {
            let index = pool.pick(&mut self.random);
            out.extend(pool.get(index));
        }
        out.extend(b"\r\n");
        Some(index)
    }

    fn is_right(&self, request: usize, head: &[u8]) -> bool {
        if self.kind == Kind::UnknownSlugs {
            return head.starts_with(b"HTTP/1.1 404");
        }
        let names = |line: usize| {
            let location = head[line + 2..].strip_prefix(b"ocation: ");
            location
                .and_then(|rest| rest.strip_prefix(self.link(request)[2]))
                .is_some_and(|rest| rest.starts_with(b"\r"))
        };
        head.starts_with(b"HTTP/1.1 302") && memchr::memchr_iter(b'\n', &head[..head.len() - 3]).any(names)
    }

    fn tls(&self) -> Option<Arc<ClientConfig>> {
        self.tls.clone()
    }

    fn closes(&self) -> bool {
        self.kind == Kind::NewConnections
    }
}
