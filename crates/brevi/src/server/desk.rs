//! The fast lane's desk: answers plain HTTP/1.1 requests for cached links straight from their bytes.
//!
//! hyper's header map and its state machine cost more than the rest of a redirect together. The desk
//! uses hyper's own parser, and takes only requests that have no body and so need no framing.
//!
//! It answers all that a thread has read in one go. Between system calls the processor's caches stay
//! warm, and the links can be fetched from memory together. Nothing ever waits for a batch to fill.

use std::cell::RefCell;
use std::mem::MaybeUninit;
use std::net::{IpAddr, Ipv4Addr};
use std::time::{Duration, Instant, UNIX_EPOCH};

use brevi_engine::{Redirect, Visit};
use httparse::{Header, Request, Status};

use super::{Door, guards};
use crate::app::App;
use crate::redirect::{self, Head};

const MAX_HEAD_BYTES: usize = 8 * 1024;
const MAX_HEADERS: usize = 64;
const MAX_BATCH: usize = 64;

thread_local!(pub static DESK: RefCell<Desk> = RefCell::default());

/// Why the lane lets go of a connection.
#[derive(Clone, Copy)]
pub enum Exit {
    /// The socket's next bytes are a request for hyper.
    Http1,
    Http2,
    Close,
}

/// What a connection has read, and what came of it.
pub struct Exchange {
    pub input: Vec<u8>,
    /// The length of the request that was answered, or zero.
    pub used: usize,
    pub reply: Vec<u8>,
    pub exit: Option<Exit>,
    peer: IpAddr,
    door: Door,
    closes: bool,
    is_waiting: bool,
}

#[derive(Default)]
pub struct Desk {
    /// These are used again and again, so an idle connection holds no buffer.
    exchanges: Vec<Exchange>,
    free: Vec<usize>,
    waiting: Vec<usize>,
    /// A second, and what ends the head of a reply in that second.
    ending: (u32, String),
}

impl Desk {
    /// An empty exchange to read into. It stays free unless it is handed in.
    #[inline]
    pub fn blank(&mut self, peer: IpAddr, door: Door, closes: bool) -> &mut Exchange {
        if self.free.is_empty() {
            self.free.push(self.exchanges.len());
            let (input, peer) = (Vec::with_capacity(MAX_HEAD_BYTES), Ipv4Addr::UNSPECIFIED.into());
            self.exchanges.push(Exchange {
                input,
                used: 0,
                reply: Vec::new(),
                exit: None,
                peer,
                door,
                closes: false,
                is_waiting: false,
            });
        }
        let exchange = &mut self.exchanges[self.free[self.free.len() - 1]];
        exchange.input.clear();
        exchange.reply.clear();
        (exchange.used, exchange.peer, exchange.door, exchange.closes) = (0, peer, door, closes);
        exchange
    }

    /// Takes the last [`blank`](Self::blank), and returns its key.
    #[inline]
    pub fn hand_in(&mut self) -> usize {
        let key = self.free.pop().expect("there is a blank");
        self.waiting.push(key);
        self.exchanges[key].is_waiting = true;
        key
    }

    /// The outcome for `key`, which is then free again.
    #[inline]
    pub fn collect(&mut self, key: usize, app: &App) -> &Exchange {
        if self.exchanges[key].is_waiting {
            self.answer_waiting(app);
        }
        self.free.push(key);
        &self.exchanges[key]
    }

    fn answer_waiting(&mut self, app: &App) {
        let Self { exchanges, waiting, ending, .. } = self;
        for keys in waiting.chunks(MAX_BATCH) {
            let start = Instant::now();
            let inputs: Vec<_> = keys.iter().map(|&key| std::mem::take(&mut exchanges[key].input)).collect();
            let (mut visits, mut parsed) = (Vec::with_capacity(keys.len()), Vec::with_capacity(keys.len()));
            for (&key, input) in keys.iter().zip(&inputs) {
                if let Some((visit, length)) = exchanges[key].parse(input, app) {
                    visits.push(visit);
                    parsed.push((key, length));
                }
            }
            let answered = app.engine.redirect_cached(&visits, |index, redirect| {
                exchanges[parsed[index].0].answer(parsed[index].1, redirect, ending)
            });
            app.requests.note_cached_visits(answered, start.elapsed());
            for (&key, input) in keys.iter().zip(inputs) {
                (exchanges[key].input, exchanges[key].is_waiting) = (input, false);
            }
        }
        waiting.clear();
    }
}

impl Exchange {
    /// The visit at the start of `input`, and its length. Sets the exit that holds if it goes unanswered.
    #[inline]
    fn parse<'a>(&mut self, input: &'a [u8], app: &App) -> Option<(Visit<'a>, usize)> {
        let (mut request, mut headers) = (Request::new(&mut []), [MaybeUninit::uninit(); MAX_HEADERS]);
        let parsed = request.parse_with_uninit_headers(input, &mut headers);
        self.exit = match parsed {
            Ok(Status::Partial) if input.len() < MAX_HEAD_BYTES => None,
            Err(_) if input.starts_with(b"PRI * HTTP/2") => Some(Exit::Http2),
            _ => Some(Exit::Http1),
        };
        let (Ok(Status::Complete(length)), Some(method @ ("GET" | "HEAD")), Some(1)) =
            (parsed, request.method, request.version)
        else {
            return None;
        };
        if app.logs_visits || matches!(self.door, Door::Upgrade | Door::Metrics) {
            return None;
        }
        self.closes |= closes_if_plain(request.headers)?;
        let head = Head {
            peer: self.peer,
            is_head: method == "HEAD",
            target: request.path?,
            headers: request.headers,
        };
        Some((head.visit(app), length))
    }

    #[inline]
    fn answer(&mut self, length: usize, redirect: &Redirect, ending: &mut (u32, String)) {
        if ending.0 != redirect.second() {
            let date = httpdate::HttpDate::from(UNIX_EPOCH + Duration::from_secs(redirect.second().into()));
            *ending = (redirect.second(), format!("\r\ncontent-length: 0\r\ndate: {date}\r\n\r\n"));
        }
        let (status, caching) = redirect::terms(redirect);
        let mut put = |bytes: &[u8]| self.reply.extend_from_slice(bytes);
        put(b"HTTP/1.1 ");
        put(status.as_str().as_bytes());
        put(b" ");
        put(status.canonical_reason().unwrap_or_default().as_bytes());
        if self.closes {
            put(b"\r\nconnection: close");
        }
        if self.door == Door::Tls {
            put(b"\r\nstrict-transport-security: ");
            put(guards::HSTS.as_bytes());
        }
        put(b"\r\ncache-control: ");
        put(caching.as_bytes());
        put(b"\r\nlocation: ");
        put(redirect.location());
        put(ending.1.as_bytes());
        (self.used, self.exit) = (length, self.closes.then_some(Exit::Close));
    }
}

/// Whether the client asks to close, or `None` if the request asks for anything else of the connection.
#[inline]
fn closes_if_plain(headers: &[Header<'_>]) -> Option<bool> {
    let mut closes = false;
    for Header { name, value } in headers {
        let is = |wanted: &str| name.eq_ignore_ascii_case(wanted);
        if is("connection") && value.eq_ignore_ascii_case(b"close") {
            closes = true;
        } else if is("connection") && !value.eq_ignore_ascii_case(b"keep-alive")
            || is("content-length")
            || is("transfer-encoding")
        {
            return None;
        }
    }
    Some(closes)
}
