//! Creates and visits over gRPC, beside the same over HTTP/1.1.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bytes::Bytes;
use futures_util::future::try_join_all;
use hdrhistogram::Histogram;
use prost::Message;
use serde_json::json;

use crate::creates::Creates;
use crate::load::{self, CONNECTIONS, Turn};
use crate::machine::server_core_time;
use crate::site::Site;
use crate::traffic::{Kind, Visits, destination};
use crate::{Options, rounds};

/// gRPC clients share a few connections among their calls.
const CHANNELS: usize = 4;

/// The start of each request and reply that is used here.
#[derive(Message)]
struct First {
    #[prost(string, tag = 1)]
    text: String,
}

/// Keeps as many calls in flight as the other client does. `next` gives a request's text, and how its reply's has to start.
fn call<'a>(
    site: &Site,
    method: &str,
    duration: Duration,
    next: impl Fn() -> (String, &'a str),
) -> Result<Turn> {
    let (start, server_start, times) =
        (Instant::now(), server_core_time()?, RefCell::new(Histogram::<u32>::new(2)?));
    let uri: http::Uri = format!("http://localhost/urlshortener.v1.UrlShortenerService/{method}").parse()?;
    let key = http::HeaderValue::try_from(format!("Bearer {}", site.key))?;
    let caller = async |channel: h2::client::SendRequest<Bytes>| {
        while start.elapsed() < duration {
            let ((text, wanted), sent_at) = (next(), Instant::now());
            let message = First { text }.encode_to_vec();
            let head = http::Request::post(uri.clone())
                .header("content-type", "application/grpc")
                .header("te", "trailers");
            let (reply, mut body) = channel
                .clone()
                .ready()
                .await?
                .send_request(head.header("authorization", &key).body(())?, false)?;
            body.send_data(
                [&[0][..], &(message.len() as u32).to_be_bytes(), &message].concat().into(),
                true,
            )?;
            let (mut reply, mut received) = (reply.await?.into_body(), Vec::new());
            while let Some(data) = reply.data().await.transpose()? {
                reply.flow_control().release_capacity(data.len())?;
                received.extend_from_slice(&data);
            }
            let is_ok = reply.trailers().await?.is_some_and(|trailers| trailers["grpc-status"] == "0");
            ensure!(is_ok && First::decode(&received[5..])?.text.starts_with(wanted), "a wrong reply");
            times.borrow_mut().record(sent_at.elapsed().as_micros() as u64)?;
        }
        Ok(())
    };
    tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
        let mut channels = Vec::new();
        for _ in 0..CHANNELS {
            let stream = tokio::net::TcpStream::connect(site.server.address).await?;
            stream.set_nodelay(true)?;
            let (channel, connection) = h2::client::handshake(stream).await?;
            tokio::spawn(connection);
            channels.push(channel);
        }
        try_join_all(channels.iter().cycle().take(CONNECTIONS).cloned().map(caller)).await
    })?;
    let (times, server_time) = (times.into_inner(), server_core_time()? - server_start);
    Ok(Turn {
        requests: times.len(),
        elapsed: start.elapsed(),
        server_time,
        p99: Duration::from_micros(times.value_at_quantile(0.99)),
    })
}

pub fn run(options: &Options) -> Result<()> {
    let (site, turn, rounds) =
        (Site::start(options)?, Duration::from_secs(options.seconds), options.rounds.unwrap_or(10));
    let (links, _) = site.seed(100_000, |_| json!({}))?;
    let mut visits = Visits::new(Kind::Steady, &links);
    visits.warm(site.server.address)?;
    let visit = || {
        let link = &links[rand::random_range(0..links.len())];
        (link.slug.clone(), &*link.url)
    };
    println!("resolve:");
    rounds::compare(
        rounds,
        "HTTP",
        || load::run(site.server.address, &mut visits, turn),
        || call(&site, "Redirect", turn, visit),
    )?;

    let (mut creates, made) =
        (Creates { key: &site.key, made: 10_000_000, is_deferred: false }, Cell::new(20_000_000));
    let create = || (destination(made.replace(made.get() + 1)), "http://localhost");
    println!("create:");
    rounds::compare(
        rounds,
        "REST",
        || load::run(site.server.address, &mut creates, turn),
        || call(&site, "CreateShortUrl", turn, create),
    )?;
    Ok(())
}
