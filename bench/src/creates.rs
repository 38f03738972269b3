//! Synced creates over REST, beside a bare loop of one synced SQLite transaction for each link.

use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::Result;
use rand::distr::{Alphanumeric, SampleString};
use rusqlite::Connection;

use crate::load::{self, Turn, Workload};
use crate::machine::{on_server_core, server_core_time, with_frozen};
use crate::site::Site;
use crate::traffic::destination;
use crate::{Options, rounds};

pub struct Creates<'a> {
    pub key: &'a str,
    pub made: usize,
    pub is_deferred: bool,
}

impl Workload for Creates<'_> {
    fn request(&mut self, out: &mut Vec<u8>) -> Option<usize> {
        self.made += 1;
        let body = format!(r#"{{"url":"{}"}}"#, destination(self.made));
        let head = format!(
            "Host: localhost\r\nAuthorization: Bearer {}\r\nContent-Type: application/json{}",
            self.key,
            if self.is_deferred { "\r\nPrefer: respond-async" } else { "" },
        );
        write!(out, "POST /api/v1/links HTTP/1.1\r\n{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
            .ok()?;
        Some(self.made)
    }

    fn is_right(&self, _: usize, head: &[u8]) -> bool {
        head.starts_with(if self.is_deferred { b"HTTP/1.1 202" } else { b"HTTP/1.1 201" })
    }
}

/// The least that a shortener could store: a row that can be found by slug and by destination.
fn bare_loop(database: &Connection, made: &mut usize, duration: Duration) -> Result<Turn> {
    let mut insert = database.prepare_cached("INSERT INTO links (slug, url) VALUES (?1, ?2)")?;
    let (start, server_start, mut times) = (Instant::now(), server_core_time()?, Vec::new());
    while start.elapsed() < duration {
        *made += 1;
        let (slug, url, began) =
            (Alphanumeric.sample_string(&mut rand::rng(), 9), destination(*made), Instant::now());
        insert.execute([slug, url])?;
        times.push(began.elapsed());
    }
    let (elapsed, server_time) = (start.elapsed(), server_core_time()? - server_start);
    times.sort();
    Ok(Turn { requests: times.len() as u64, elapsed, server_time, p99: times[times.len() * 99 / 100] })
}

pub fn run(options: &Options) -> Result<()> {
    let site = Site::start(options)?;
    let database = Connection::open(site.instance.folder().join("bare.db"))?;
    database.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
         CREATE TABLE links (id INTEGER PRIMARY KEY, slug TEXT NOT NULL UNIQUE, url TEXT NOT NULL);
         CREATE INDEX links_by_url ON links (url)",
    )?;
    let (turn, mut made, mut creates) =
        (Duration::from_secs(options.seconds), 0, Creates { key: &site.key, made: 0, is_deferred: false });
    rounds::compare(
        options.rounds.unwrap_or(20),
        "bare loop",
        || with_frozen(site.server.pid(), || on_server_core(|| bare_loop(&database, &mut made, turn))),
        || load::run(site.server.address, &mut creates, turn),
    )?;
    Ok(())
}
