//! The load client: one thread, one request in flight on each connection, and every reply checked.

use std::collections::VecDeque;
use std::io::{ErrorKind, Read, Write};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use hdrhistogram::Histogram;
use memchr::memmem::Finder;
use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token};
use rustls::{ClientConfig, ClientConnection};

use crate::machine;

pub const CONNECTIONS: usize = 64;
const PATIENCE: Duration = Duration::from_secs(30);

pub trait Workload {
    /// Writes the next request and returns a number for it, or `None` if there are no more.
    fn request(&mut self, out: &mut Vec<u8>) -> Option<usize>;
    /// Whether `head` is the right answer to that request.
    fn is_right(&self, request: usize, head: &[u8]) -> bool;
    /// Whether the requests ask the server to close the connection.
    fn closes(&self) -> bool {
        false
    }
    fn tls(&self) -> Option<Arc<ClientConfig>> {
        None
    }
}

/// What one turn came to.
#[derive(Clone, Copy)]
pub struct Turn {
    pub requests: u64,
    pub elapsed: Duration,
    pub server_time: Duration,
    pub p99: Duration,
}

#[derive(Clone, Copy)]
pub struct Pace {
    pub connections: usize,
    /// Each request is then timed from when it was due, so a stall counts against all that it holds up.
    /// Without it, each is sent when the one before has been answered.
    pub per_second: Option<u32>,
}

struct Connection {
    stream: TcpStream,
    tls: Option<Box<ClientConnection>>,
    received: Vec<u8>,
    request: usize,
    sent_at: Instant,
}

struct Run<'a, W> {
    address: SocketAddr,
    workload: &'a mut W,
    poll: Poll,
    end: Instant,
    request: Vec<u8>,
    head_end: Finder<'static>,
    length: Finder<'static>,
}

/// Sends requests until `duration` is over or the workload ends, and waits for the last replies.
pub fn run(address: SocketAddr, workload: &mut impl Workload, duration: Duration) -> Result<Turn> {
    Ok(run_at(Pace { connections: CONNECTIONS, per_second: None }, address, workload, duration)?.0)
}

/// Also returns the latencies, in microseconds.
pub fn run_at(
    pace: Pace,
    address: SocketAddr,
    workload: &mut impl Workload,
    duration: Duration,
) -> Result<(Turn, Histogram<u32>)> {
    let (start, server_start) = (Instant::now(), machine::server_core_time()?);
    let (head_end, length) = (Finder::new("\r\n\r\n"), Finder::new("ength: "));
    let mut run = Run {
        address,
        workload,
        poll: Poll::new()?,
        end: start + duration,
        request: Vec::new(),
        head_end,
        length,
    };
    let mut connections = Vec::from_iter((0..pace.connections).map(|_| None));
    let (mut idle, mut sent) = (VecDeque::from_iter(0..pace.connections), 0);
    let (mut events, mut buffer) = (Events::with_capacity(pace.connections), vec![0; 64 * 1024]);
    let mut latencies = Histogram::<u32>::new_with_max(PATIENCE.as_micros() as u64, 2)?;
    while !idle.is_empty() || connections.iter().any(Option::is_some) {
        while let Some(&slot) = idle.front() {
            let due =
                pace.per_second.map_or_else(Instant::now, |rate| start + Duration::from_secs(sent) / rate);
            if due > Instant::now() {
                break;
            }
            connections[slot] = run.send(slot, connections[slot].take(), due)?;
            sent += 1;
            idle.pop_front();
        }
        // Never sleeping spares the server the cost of waking this thread, as a real network would.
        run.poll.poll(&mut events, Some(Duration::ZERO))?;
        if events.is_empty() {
            ensure!(Instant::now() < run.end + PATIENCE, "the server stopped answering");
        }
        for event in &events {
            let slot = event.token().0;
            let Some(connection) = &mut connections[slot] else { continue };
            if run.receive(connection, &mut buffer)? {
                let now = Instant::now();
                latencies.saturating_record((now - connection.sent_at).as_micros() as u64);
                match pace.per_second {
                    Some(_) => {
                        connections[slot].take_if(|_| run.workload.closes());
                        idle.push_back(slot);
                    }
                    None => connections[slot] = run.send(slot, connections[slot].take(), now)?,
                }
            }
        }
    }
    let turn = Turn {
        requests: latencies.len(),
        elapsed: start.elapsed(),
        server_time: machine::server_core_time()? - server_start,
        p99: Duration::from_micros(latencies.value_at_quantile(0.99)),
    };
    Ok((turn, latencies))
}

fn send_records(tls: &mut ClientConnection, stream: &mut TcpStream) -> Result<()> {
    while tls.wants_write() {
        tls.write_tls(stream)
            .or_else(|error| if error.kind() == ErrorKind::WouldBlock { Ok(0) } else { Err(error) })?;
    }
    Ok(())
}

impl<W: Workload> Run<'_, W> {
    fn send(&mut self, slot: usize, used: Option<Connection>, now: Instant) -> Result<Option<Connection>> {
        self.request.clear();
        let Some(request) = (now < self.end).then(|| self.workload.request(&mut self.request)).flatten()
        else {
            return Ok(None);
        };
        let mut connection = match used.filter(|_| !self.workload.closes()) {
            Some(connection) => Connection { request, sent_at: now, ..connection },
            None => {
                // On loopback the handshake is over when `connect` returns.
                let mut stream = TcpStream::connect(self.address)?;
                self.poll.registry().register(&mut stream, Token(slot), Interest::READABLE)?;
                let tls = self.workload.tls().map(|config| {
                    anyhow::Ok(Box::new(ClientConnection::new(config, "localhost".try_into()?)?))
                });
                Connection { stream, tls: tls.transpose()?, received: Vec::new(), request, sent_at: now }
            }
        };
        if let Some(tls) = &mut connection.tls {
            tls.writer().write_all(&self.request)?;
            return send_records(tls, &mut connection.stream).map(|()| Some(connection));
        }
        while let Err(error) = connection.stream.write_all(&self.request) {
            ensure!(error.kind() == ErrorKind::WouldBlock && now.elapsed() < PATIENCE, error);
        }
        Ok(Some(connection))
    }

    /// Reads what has arrived, and says whether the reply is complete.
    fn receive(&self, connection: &mut Connection, buffer: &mut [u8]) -> Result<bool> {
        match connection.stream.read(buffer) {
            Ok(0) => bail!("the server closed a connection"),
            Ok(length) => match &mut connection.tls {
                None => connection.received.extend_from_slice(&buffer[..length]),
                Some(tls) => {
                    let mut records = &buffer[..length];
                    while !records.is_empty() {
                        tls.read_tls(&mut records)?;
                        let plain = tls.process_new_packets()?.plaintext_bytes_to_read();
                        tls.reader().take(plain as u64).read_to_end(&mut connection.received)?;
                    }
                    send_records(tls, &mut connection.stream)?;
                }
            },
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(false),
            Err(error) => bail!(error),
        }
        let reply = &connection.received;
        let Some(end) = self.head_end.find(reply).map(|at| at + 4) else { return Ok(false) };
        let digits = &reply[self.length.find(&reply[..end]).context("a reply has no length")?
            + self.length.needle().len()..];
        let body = digits
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .fold(0, |sum, byte| sum * 10 + usize::from(byte - b'0'));
        if reply.len() < end + body {
            return Ok(false);
        }
        ensure!(
            self.workload.is_right(connection.request, &reply[..end]),
            "a wrong reply: {}",
            String::from_utf8_lossy(reply)
        );
        connection.received.clear();
        Ok(true)
    }
}
