//! Sends the requests of a run, and writes down each with what came of it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use super::footprint::made_up_address;
use super::history::{Action, Exchange, History, Probe, Route, Span, State, Visit, Write};
use crate::{Client, Reply};

pub const LINKS: &str = "/api/v1/links";
/// Destinations as they are typed, and as a browser writes them. `N` stands for a number.
const DESTINATIONS: [(&str, &str); 4] = [
    ("https://example.com/N", "https://example.com/N"),
    (" Example.COM/a b/N?q=é#part ", "https://example.com/a%20b/N?q=%C3%A9#part"),
    ("https://example.com:443/x/../%7eN?a=1&a=%2F+", "https://example.com/%7eN?a=1&a=%2F+"),
    ("http://bücher.example\\N", "http://xn--bcher-kva.example/N"),
];

pub struct Recorder {
    began: (Instant, SystemTime),
    nodes: Vec<Client>,
    balancer: Option<Client>,
    /// One for each workspace. The first is an admin's.
    keys: [String; 2],
    serial: AtomicU64,
    history: Mutex<History>,
}

#[derive(Clone, Copy)]
pub enum Creation<'a> {
    Code,
    Queued,
    Expiring,
    Slug(&'a str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Repoint,
    Disable,
    Delete,
}

impl Recorder {
    pub fn new(nodes: Vec<Client>, balancer: Option<Client>, keys: [String; 2]) -> Self {
        let history = Mutex::new(History { nodes: nodes.len(), ..History::default() });
        Self { began: (Instant::now(), SystemTime::now()), nodes, balancer, keys, serial: 0.into(), history }
    }

    pub fn now(&self) -> Duration {
        self.began.0.elapsed()
    }

    pub fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap()
    }

    pub fn nodes(&self) -> std::ops::Range<usize> {
        0..self.nodes.len()
    }

    pub fn routes(&self) -> Vec<Route> {
        self.nodes().map(Route::Node).chain(self.balancer.iter().map(|_| Route::Balancer)).collect()
    }

    pub fn api(&self, route: Route, workspace: usize) -> Client {
        self.client(route).with("authorization", &format!("Bearer {}", self.keys[workspace]))
    }

    pub fn create(&self, route: Route, workspace: usize, creation: Creation<'_>) -> Write {
        let (typed, state) = self.destination();
        let (mut api, mut body, mut expires) = (self.api(route, workspace), json!({"url": typed}), None);
        match creation {
            Creation::Code => {}
            Creation::Queued => api = api.with("prefer", "respond-async"),
            Creation::Slug(slug) => body["slug"] = slug.into(),
            Creation::Expiring => {
                let began = self.began.1.duration_since(UNIX_EPOCH).unwrap();
                let second = (began + self.now()).as_secs() + 3;
                body["expires_at"] = jiff::Timestamp::from_second(second as i64).unwrap().to_string().into();
                expires = Some(Duration::from_secs(second) - began);
            }
        }
        let (exchange, reply) = self.send(route, &api, "POST", LINKS, &body);
        let link =
            reply.filter(|_| exchange.is_acknowledged()).map_or(body, |reply| reply.json(reply.status));
        let [slug, id] = ["slug", "id"].map(|field| link[field].as_str().unwrap_or_default().to_owned());
        self.keep(Write { exchange, action: Action::Create, workspace, slug, id, state, expires })
    }

    pub fn change(&self, route: Route, link: &Write, change: Change) -> Write {
        let (typed, leads) = self.destination();
        let (method, action, body, state) = match change {
            Change::Repoint => ("PATCH", Action::Edit, json!({"url": typed, "disabled": false}), leads),
            Change::Disable => ("PATCH", Action::Edit, json!({"disabled": true}), State::Gone),
            Change::Delete => ("DELETE", Action::Delete, Value::Null, State::Gone),
        };
        let (api, path) = (self.api(route, link.workspace), format!("{LINKS}/{}", link.id));
        let (exchange, _) = self.send(route, &api, method, &path, &body);
        self.keep(Write { exchange, action, state, ..link.clone() })
    }

    pub fn visit(&self, route: Route, slug: &str) -> Visit {
        let visitor = self.client(route).with("x-forwarded-for", &made_up_address(self.next()));
        let (exchange, reply) = self.send(route, &visitor, "GET", &format!("/{slug}"), &Value::Null);
        let state = reply.and_then(|reply| match reply.status {
            302 => Some(State::Leads(reply.header("location").into())),
            404 => Some(State::Unknown),
            410 => Some(State::Gone),
            _ => None,
        });
        let visit = Visit { exchange, slug: slug.into(), state };
        self.history().visits.push(visit.clone());
        visit
    }

    pub fn probe(&self, node: usize) {
        let health = health(&self.nodes[node]);
        if !health.is_null() {
            let (has_database, has_valkey) = (health["database"] == "up", health["valkey"] != "down");
            self.history().probes.push(Probe { node, at: self.now(), has_database, has_valkey });
        }
    }

    /// A number that no other call returns.
    pub fn next(&self) -> u64 {
        self.serial.fetch_add(1, Ordering::Relaxed)
    }

    fn destination(&self) -> (String, State) {
        let number = self.next();
        let (typed, parsed) = DESTINATIONS[number as usize % DESTINATIONS.len()];
        (typed.replace('N', &number.to_string()), State::Leads(parsed.replace('N', &number.to_string())))
    }

    fn client(&self, route: Route) -> &Client {
        match route {
            Route::Balancer => self.balancer.as_ref().expect("a balancer"),
            Route::Node(node) => &self.nodes[node],
        }
    }

    fn send(
        &self,
        route: Route,
        client: &Client,
        method: &str,
        path: &str,
        body: &Value,
    ) -> (Exchange, Option<Reply>) {
        let start = self.now();
        let reply = client.try_send(method, path, body.to_string().as_bytes()).ok();
        let exchange = Exchange {
            route,
            span: Span { start, end: self.now() },
            status: reply.as_ref().map(|reply| reply.status),
            has_retry_after: reply.as_ref().is_some_and(|reply| !reply.header("retry-after").is_empty()),
        };
        (exchange, reply)
    }

    fn keep(&self, write: Write) -> Write {
        self.history().writes.push(write.clone());
        write
    }
}

/// Null if the node did not answer.
pub fn health(node: &Client) -> Value {
    let reply = node.monitor().try_send("GET", "/health", b"").ok();
    reply.and_then(|reply| serde_json::from_str(&reply.text).ok()).unwrap_or_default()
}
