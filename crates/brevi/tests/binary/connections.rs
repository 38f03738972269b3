use std::io::{Read, Write};
use std::net::TcpStream;

use brevi_testkit::{PATIENCE, Server, Store, wait_until};
use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit, setrlimit};
use serde_json::json;

use crate::site::*;

fn open(server: &Server, opening: &str) -> TcpStream {
    let mut stream = TcpStream::connect(server.address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.write_all(opening.as_bytes()).unwrap();
    stream
}

/// All that the server sends before it closes the connection.
fn rest_of(mut stream: TcpStream) -> String {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).expect("the server closes the connection");
    String::from_utf8_lossy(&bytes).into_owned()
}

fn post_head(site: &Site, length: usize, more: &str) -> String {
    format!(
        "POST {LINKS} HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {}\r\ncontent-length: {length}\r\n{more}\r\n",
        site.key
    )
}

#[test]
fn idle_and_slow_connections_are_closed() {
    let site = Site::of(instance(Store::sqlite()).with("BREVI_IDLE_TIMEOUT_SECS", "1"));
    let silent = open(&site.server, "");
    let kept_alive = open(&site.server, "GET /health HTTP/1.1\r\nhost: x\r\n\r\n");
    let silent_h2 = open(&site.server, "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
    let half_a_body = open(&site.server, &(post_head(&site, 100, "") + "{"));
    let mut dripping = open(&site.server, "GET /a HTTP/1.1\r\nx: ");
    wait_until("the dripping client to be cut off", || dripping.write_all(b"x").is_err());
    assert_eq!(rest_of(silent), "");
    assert!(rest_of(kept_alive).starts_with("HTTP/1.1 200"));
    assert!(rest_of(half_a_body).contains("REQUEST_TIMEOUT"));
    rest_of(silent_h2);
}

#[test]
fn idle_clients_cannot_use_up_the_connections() {
    let instance = instance(Store::sqlite()).with("BREVI_IDLE_TIMEOUT_SECS", "86400");
    let server =
        Server::start(instance.command(&["sh", "-c", r#"ulimit -n 160 && exec "$0" "$@""#], &["serve"]));
    let _idle: Vec<_> = (0..60).map(|_| open(&server, "")).collect();
    assert!(rest_of(open(&server, "GET /health HTTP/1.0\r\n\r\n")).contains("200 OK"));
    assert!(!server.log().contains("ERROR"));
}

#[test]
fn ten_thousand_idle_and_slow_clients_hold_nobody_up() {
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files }).unwrap();
    let site = Site::of(instance(Store::sqlite()).with("BREVI_IDLE_TIMEOUT_SECS", "86400"));
    let link = site.named("a");
    let (head, body) = ("GET /a HTTP/1.1\r\nhost: x\r\n", post_head(&site, 100, "") + "{");
    let mut crowd =
        Vec::from_iter(["", head, &body].iter().cycle().take(10_000).map(|start| open(&site.server, start)));
    assert_eq!(site.follow(&link), found("https://example.com/a"));
    site.named("b");
    let mut slow = crowd.swap_remove(1);
    slow.write_all(b"connection: close\r\n\r\n").unwrap();
    assert!(rest_of(slow).starts_with("HTTP/1.1 302"));
    let kib = from_proc(&site, "status", "RssAnon:");
    assert!(kib < 300_000, "{kib} KiB");
}

#[test]
fn with_no_file_left_cached_links_go_on_and_the_rest_recovers() {
    let site = Site::start(Store::sqlite());
    let (link, pid) = (site.named("a"), Pid::from_raw(site.server.pid() as i32));
    site.warm(&link);
    let mut visitor = open(&site.server, "GET /a HTTP/1.1\r\nhost: x\r\n\r\n");
    visitor.peek(&mut [0]).unwrap();
    let files = getrlimit(Resource::Nofile);
    let files = prlimit(pid, Resource::Nofile, Rlimit { current: Some(3), ..files }).unwrap();
    let waiting = open(&site.server, "GET /a HTTP/1.0\r\n\r\n");
    wait_until("a failure", || site.server.log().contains("cannot accept"));
    visitor.write_all(b"GET /a HTTP/1.0\r\n\r\n").unwrap();
    assert_eq!(rest_of(visitor).matches("302 Found").count(), 2);
    prlimit(pid, Resource::Nofile, files).unwrap();
    assert!(rest_of(waiting).contains("302 Found"));
    site.named("b");
    site.stats(STATS, 3);
}

#[test]
fn what_is_not_http_is_refused() {
    let site = Site::start(Store::sqlite());
    for (request, status, code) in [
        ("GET /a\0b HTTP/1.1\r\n\r\n".to_owned(), "400", "INVALID_REQUEST"),
        ("GET /api/v1/links HTTP/1.1\r\nx: a\x01b\r\n\r\n".into(), "400", "INVALID_REQUEST"),
        (format!("GET /a HTTP/1.1\r\nx: {}", "x".repeat(1 << 20)), "431", "HEADERS_TOO_LARGE"),
        (format!("GET /a HTTP/1.1\r\n{}\r\n", "x: x\r\n".repeat(101)), "431", "HEADERS_TOO_LARGE"),
        (format!("GET /{} HTTP/1.1\r\n\r\n", "a".repeat(70_000)), "414", "TOO_LARGE"),
    ] {
        let reply = rest_of(open(&site.server, &request));
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        assert!(
            head[9..].starts_with(status) && head.ends_with(&format!("content-length: {}", body.len())),
            "{reply}"
        );
        assert_eq!(serde_json::from_str::<serde_json::Value>(body).unwrap()["error"]["code"], code);
    }
}

#[test]
fn pipelined_and_http2_requests_are_answered() {
    let site = Site::start(Store::sqlite());
    let link = site.named("a");
    let replies = rest_of(open(
        &site.server,
        &("GET /a HTTP/1.1\r\nhost: x\r\n\r\n".repeat(2) + "GET /a HTTP/1.0\r\n\r\n"),
    ));
    assert_eq!(replies.matches("location: https://example.com/a\r\n").count(), 3);
    let url = format!("http://{}/{}", site.server.address, text(&link, "slug"));
    let options = [
        "-s",
        "--noproxy",
        "*",
        "--http2-prior-knowledge",
        "-w",
        "%{http_version} %{http_code} %{redirect_url}",
    ];
    let curl = std::process::Command::new("curl").args(options).arg(&url).output().expect("curl");
    assert_eq!(String::from_utf8_lossy(&curl.stdout), "2 302 https://example.com/a");
    // Asked like this, curl would print a body if one came.
    let head = std::process::Command::new("curl")
        .args(options)
        .args(["-X", "HEAD"])
        .arg(url + "x")
        .output()
        .unwrap();
    assert_eq!((head.status.code(), &*String::from_utf8_lossy(&head.stdout)), (Some(0), "2 404 "));
}

#[test]
fn a_stop_finishes_the_requests_in_flight() {
    let mut site = Site::start(Store::sqlite());
    let body = r#"{"url": "example.com", "slug": "late"}"#;
    let idle = open(&site.server, "");
    let mut busy = open(&site.server, &post_head(&site, body.len(), "expect: 100-continue\r\n"));
    busy.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    site.server.ask_to_stop();
    assert_eq!(rest_of(idle), "");
    busy.write_all(body.as_bytes()).unwrap();
    assert!(rest_of(busy).starts_with("HTTP/1.1 201"));
    assert_eq!(site.server.stop(), Some(0));
    site.serve_again();
    assert_eq!(site.visit("/late").0, 302);
}

/// The fast lane and hyper pass a connection back and forth, wherever its packets happen to end.
#[test]
fn mixed_requests_on_one_connection_are_answered_in_order() {
    let site = Site::start(Store::sqlite());
    let link = site.named("a");
    site.warm(&link);
    let (visit, hidden) = ("GET /a HTTP/1.1\r\nhost: x\r\n\r\n", "GET /a HTTP/1.1\r\n\r\n");
    let requests = [
        (visit.to_owned(), "302"),
        ("GET /missing HTTP/1.1\r\n\r\n".into(), "404"),
        (visit.into(), "302"),
        // A body that looks like a request is never taken for one.
        (format!("GET /a HTTP/1.1\r\ncontent-length: {}\r\n\r\n{hidden}", hidden.len()), "302"),
        (post_head(&site, hidden.len(), "") + hidden, "400"),
        (format!("GET /a HTTP/1.1\r\ncookie: {}\r\n\r\n", "c".repeat(9000)), "302"),
        (visit.into(), "302"),
    ];
    // hyper may end a connection whose body nobody reads, unless that body has already arrived.
    let whole = |(request, _): &&(String, &str)| !request.starts_with("GET /a HTTP/1.1\r\ncontent-length");
    let mut redirects = 1;
    for (packet, rounds) in [(usize::MAX, 1), (7, 2), (1000, 50)] {
        let requests: Vec<_> =
            requests.iter().filter(|request| packet == usize::MAX || whole(request)).collect();
        let text = String::from_iter(requests.iter().map(|(request, _)| request.as_str())).repeat(rounds);
        let stream = open(&site.server, "");
        let mut sender = stream.try_clone().unwrap();
        sender.set_nodelay(true).unwrap();
        let text = text + "GET /a HTTP/1.1\r\nConnection: Close\r\n\r\n";
        std::thread::spawn(move || {
            text.as_bytes().chunks(packet).for_each(|bytes| sender.write_all(bytes).unwrap())
        });
        let replies = rest_of(stream);
        let statuses: Vec<_> = replies.split("HTTP/1.1 ").skip(1).map(|reply| &reply[..3]).collect();
        assert_eq!(
            statuses,
            [Vec::from_iter(requests.iter().map(|(_, status)| *status)).repeat(rounds), vec!["302"]].concat()
        );
        redirects += statuses.iter().filter(|status| **status == "302").count() as u64;
    }
    assert_eq!(site.stats(&(path(&link) + "/stats"), redirects)["bots"], redirects - 1);
}

#[test]
fn a_client_that_reads_slowly_gets_every_reply_whole() {
    let site = Site::start(Store::sqlite());
    let url = format!("https://example.com/{}", "a".repeat(30_000));
    site.warm(&site.create(serde_json::json!({"url": url, "slug": "a"})));
    // Far more than a socket's buffers hold is asked for before any of it is read.
    let stream = open(
        &site.server,
        &("GET /a HTTP/1.1\r\n\r\n".repeat(999) + "GET /a HTTP/1.1\r\nconnection: close\r\n\r\n"),
    );
    wait_until("the first replies", || site.api.metric("brevi_clicks_accepted_total") > 20);
    assert_eq!(rest_of(stream).matches(&format!("location: {url}\r\n")).count(), 1000);
}

#[test]
fn the_fast_lane_and_hyper_send_the_same_reply() {
    let site = Site::start(Store::sqlite());
    site.warm(&site.create(serde_json::json!({"url": "example.com", "slug": "a", "permanent": true})));
    let lines = |more: &str| {
        let reply =
            rest_of(open(&site.server, &format!("GET /a HTTP/1.1\r\nconnection: close\r\n{more}\r\n")));
        std::collections::BTreeSet::from_iter(
            reply
                .lines()
                .map(|line| line.split(", ").filter(|part| !part.ends_with("GMT")).collect::<String>()),
        )
    };
    assert_eq!(lines(""), lines("content-length: 0\r\n"));
}

#[test]
fn strangers_who_stall_in_large_bodies_hold_up_no_caller_and_no_login() {
    let site = Site::start(Store::sqlite());
    let head = "POST /yourls-api.php HTTP/1.1\r\nHost: localhost\r\nContent-Length: 262144\r\n\r\n";
    let stall = |_| {
        let mut stream = TcpStream::connect(site.server.address).unwrap();
        let _ = stream.write_all(format!("{head}{}", "a".repeat(250_000)).as_bytes());
        stream
    };
    let mut stalled = Vec::from_iter((0..140).map(stall));
    wait_until("the strangers' budget to be spent", || {
        stalled.push(stall(0));
        site.visitor.send("POST", "/yourls-api.php", "a".repeat(250_000)).status == 503
    });
    site.bulk((0..9000).map(|n| json!({"url": format!("https://example.com/{n}")})));
    let login = json!({"email": "nobody@example.com", "password": "not the password"});
    site.visitor.post("/api/v1/auth/login", &login).refusal(401, "WRONG_CREDENTIALS");
}
