//! `deploy/haproxy.cfg`, in front of stand-ins for the nodes.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};
use std::thread;

use brevi_testkit::{Balancer, ReservedPort, wait_until};

/// Three nodes that reply with the request's head, or to `/silence` with nothing, and the heads that they got.
fn nodes() -> ([u16; 3], Receiver<String>) {
    let (sender, heads) = channel();
    let ports = [(); 3].map(|()| {
        let (listener, sender) = (TcpListener::bind("127.0.0.1:0").unwrap(), sender.clone());
        let port = listener.local_addr().unwrap().port();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: String =
                    lines.take_while(|line| !line.is_empty()).map(|line| line + "\n").collect();
                if head.contains("/silence") {
                    let _ = sender.send(head);
                } else {
                    let head = if head.contains("/health") { r#"{"database":"up"}"#.into() } else { head };
                    let length = head.len();
                    let reply = format!(
                        "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{head}"
                    );
                    let _ = stream.write_all(reply.as_bytes());
                }
            }
        });
        port
    });
    (ports, heads)
}

#[test]
fn a_client_cannot_choose_its_address() {
    let balancer = Balancer::start(nodes().0);
    let head = balancer.visitor().with("x-forwarded-for", "203.0.113.9").get("/slug").text;
    assert!(head.contains("x-forwarded-for: 127.0.0.1\n") && !head.contains("203.0.113.9"), "{head}");
}

#[test]
fn a_request_that_got_no_reply_is_sent_again_only_if_it_reads() {
    let (ports, heads) = nodes();
    let balancer = Balancer::start(ports);
    for (method, tries) in [("GET", 4), ("HEAD", 4), ("POST", 1), ("PATCH", 1), ("DELETE", 1)] {
        assert!(balancer.visitor().send(method, "/silence", "").status >= 500);
        assert_eq!(heads.try_iter().count(), tries, "{method}");
    }
}

#[test]
fn a_write_to_a_node_that_is_gone_goes_to_another() {
    let (mut ports, gone) = (nodes().0, ReservedPort::pick());
    let listener = TcpListener::bind(("127.0.0.1", gone.port)).unwrap();
    ports[0] = gone.port;
    let balancer = Balancer::start(ports);
    drop(listener);
    (0..6).for_each(|_| assert_eq!(balancer.visitor().send("POST", "/api/v1/links", "").status, 200));
    wait_until("the checks", || balancer.nodes_up() == [false, true, true]);
}

#[test]
fn the_api_and_visits_have_a_limit_each() {
    let balancer = Balancer::start_with_limits(nodes().0, 3, 5);
    for (path, limit) in [("/api/v1/links", 3), ("/slug", 5)] {
        (0..limit).for_each(|_| assert_eq!(balancer.visitor().get(path).status, 200));
        let refused =
            (0..limit).map(|_| balancer.visitor().get(path)).find(|reply| reply.status == 429).unwrap();
        assert_eq!(refused.header("retry-after"), "10");
        if path.starts_with("/api/") {
            refused.refusal(429, "RATE_LIMITED");
        }
    }
}
