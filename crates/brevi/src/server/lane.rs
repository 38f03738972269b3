//! The fast lane: answers a plain HTTP/1.1 request for a cached link straight from the bytes read.
//!
//! hyper's header map and its state machine cost more than the rest of a redirect together. The lane
//! uses hyper's own parser, takes only requests that have no body and so need no framing, and leaves
//! everything else, unread, to hyper.

use std::cell::RefCell;
use std::io;
use std::mem::MaybeUninit;
use std::net::IpAddr;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::{Duration, UNIX_EPOCH};

use brevi_engine::Redirect;
use httparse::{Header, Request, Status};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::socket::Socket;
use super::watchdog::Order;
use crate::app::App;
use crate::redirect::{self, Head};

const MAX_HEAD_BYTES: usize = 8 * 1024;
const MAX_HEADERS: usize = 64;
/// With this much to send, pipelined requests wait until it has gone.
const MAX_UNSENT_BYTES: usize = 16 * 1024;

/// Why the lane let go of a connection.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// The socket's next bytes are a request for hyper.
    Http1,
    Http2,
    Close,
}

/// What all of a thread's connections share, so that it stays in the processor's cache.
#[derive(Default)]
struct Desk {
    replies: Vec<u8>,
    /// A second, and what ends the head of a reply in that second.
    ending: (u32, String),
}

thread_local!(static DESK: RefCell<Desk> = RefCell::default());

pub struct Lane<'a> {
    app: &'a App,
    peer: IpAddr,
    unsent: Vec<u8>,
    exit: Option<Exit>,
}

impl<'a> Lane<'a> {
    pub fn new(app: &'a App, peer: IpAddr) -> Self {
        Self { app, peer, unsent: Vec::new(), exit: None }
    }

    pub fn poll(&mut self, socket: &mut Socket, context: &mut Context<'_>) -> Poll<io::Result<Exit>> {
        let mut space = [MaybeUninit::uninit(); MAX_HEAD_BYTES];
        while socket.watch.order() != Order::Close {
            while !self.unsent.is_empty() {
                let sent = ready!(Pin::new(&mut *socket).poll_write(context, &self.unsent))?;
                self.unsent.drain(..sent);
            }
            if let Some(exit) = self.exit {
                return Poll::Ready(Ok(exit));
            }
            let mut input = ReadBuf::uninit(&mut space);
            let held = socket.take_unread(&mut input);
            // What was held is looked at first, since it may be all that the client is going to send.
            let mut used = if held > 0 { self.serve(input.filled(), socket, context)? } else { 0 };
            if used == 0 && self.exit.is_none() {
                let read = Pin::new(&mut *socket).poll_read(context, &mut input)?;
                if read.is_pending() && (held > 0 || socket.watch.order() == Order::Serve) {
                    socket.put_back(input.filled());
                    return Poll::Pending;
                }
                if input.filled().len() == held {
                    break;
                }
                used = self.serve(input.filled(), socket, context)?;
            }
            socket.put_back(&input.filled()[used..]);
        }
        Poll::Ready(Ok(Exit::Close))
    }

    /// Answers the requests at the start of `input` that it can, and returns how long they were.
    #[inline]
    fn serve(&mut self, input: &[u8], socket: &mut Socket, context: &mut Context<'_>) -> io::Result<usize> {
        DESK.with_borrow_mut(|desk| {
            let (mut used, is_last) = (0, socket.watch.order() != Order::Serve);
            desk.replies.clear();
            while used < input.len() && self.exit.is_none() && desk.replies.len() < MAX_UNSENT_BYTES {
                match self.answer(&input[used..], is_last, desk) {
                    Some(length) => used += length,
                    None => break,
                }
            }
            if used > 0 {
                let sent = match Pin::new(socket).poll_write(context, &desk.replies)? {
                    Poll::Ready(sent) => sent,
                    Poll::Pending => 0,
                };
                self.unsent.extend_from_slice(&desk.replies[sent..]);
            }
            Ok(used)
        })
    }

    /// Answers one request and returns its length. Otherwise it is incomplete, or `exit` is set.
    #[inline]
    fn answer(&mut self, input: &[u8], is_last: bool, desk: &mut Desk) -> Option<usize> {
        let (mut request, mut headers) = (Request::new(&mut []), [MaybeUninit::uninit(); MAX_HEADERS]);
        let parsed = request.parse_with_uninit_headers(input, &mut headers);
        if let (Ok(Status::Complete(length)), Some(method @ ("GET" | "HEAD")), Some(target), Some(1)) =
            (parsed, request.method, request.path, request.version)
            && let Some(closes) = closes_if_plain(request.headers)
            && let Some(visit) =
                (Head { peer: self.peer, is_head: method == "HEAD", target, headers: request.headers })
                    .visit(self.app)
            && let Some(redirect) = self.app.engine.redirect_cached(&visit)
        {
            desk.write(&redirect, closes || is_last);
            self.exit = (closes || is_last).then_some(Exit::Close);
            return Some(length);
        }
        self.exit = match parsed {
            Ok(Status::Partial) if input.len() < MAX_HEAD_BYTES => None,
            Err(_) if input.starts_with(b"PRI * HTTP/2") => Some(Exit::Http2),
            _ => Some(Exit::Http1),
        };
        None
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

impl Desk {
    #[inline]
    fn write(&mut self, redirect: &Redirect, closes: bool) {
        if self.ending.0 != redirect.second() {
            let date = httpdate::HttpDate::from(UNIX_EPOCH + Duration::from_secs(redirect.second().into()));
            self.ending = (redirect.second(), format!("\r\ncontent-length: 0\r\ndate: {date}\r\n\r\n"));
        }
        let ((status, caching), out) = (redirect::terms(redirect), &mut self.replies);
        let mut put = |text: &str| out.extend_from_slice(text.as_bytes());
        put("HTTP/1.1 ");
        put(status.as_str());
        put(" ");
        put(status.canonical_reason().unwrap_or_default());
        put(if closes { "\r\nconnection: close\r\ncache-control: " } else { "\r\ncache-control: " });
        put(caching);
        put("\r\nlocation: ");
        out.extend_from_slice(redirect.location());
        out.extend_from_slice(self.ending.1.as_bytes());
    }
}
