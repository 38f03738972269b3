//! The Brevi processes of a run, each with a port and a data folder that outlast it.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::footprint::{holds_an_address, observe};
use super::history::{Ending, History, Life, Meter, Route, Span};
use super::recorder::{Creation, Recorder, health};
use crate::{Client, Instance, ReservedPort, Server, wait_for, wait_until};

const LOOK_EVERY: Duration = Duration::from_millis(250);

pub struct Nodes {
    running: Vec<Option<(Server, Life)>>,
    places: Vec<(&'static str, ReservedPort)>,
    pub instance: Instance,
    pub recorder: Arc<Recorder>,
}

impl Nodes {
    /// `places` has the role and the port of each, with workers last.
    pub fn start(
        instance: Instance,
        places: Vec<(&'static str, ReservedPort)>,
        balancer: Option<Client>,
    ) -> Self {
        let keys = [instance.admin_key(), instance.key("rival@example.com", "user")];
        let serving = places.iter().filter(|(role, _)| *role != "worker");
        let clients = serving.map(|(_, reserved)| Client::new(format!("http://127.0.0.1:{}", reserved.port)));
        let recorder = Arc::new(Recorder::new(clients.collect(), balancer, keys));
        let mut nodes = Self { running: places.iter().map(|_| None).collect(), places, instance, recorder };
        (0..nodes.places.len()).for_each(|node| nodes.launch(node));
        nodes
    }

    pub fn launch(&mut self, node: usize) {
        let (role, reserved) = &self.places[node];
        let mut command = self.instance.command(&[], &["serve", "--role", role]);
        command.env("BREVI_DATA_DIR", self.folder(node));
        let span = Span { start: self.recorder.now(), end: Duration::MAX };
        let server = Server::start_on(command, reserved.port);
        self.running[node] = Some((server, Life { node, span, ..Life::default() }));
    }

    pub fn server(&self, node: usize) -> &Server {
        &self.running[node].as_ref().expect("a running node").0
    }

    pub fn kill(&mut self, node: usize) {
        self.end(node, |server| {
            server.kill();
            Ending::Killed
        });
    }

    pub fn stop(&mut self, node: usize) {
        self.end(node, |server| Ending::Stopped(server.stop()));
    }

    /// Lets the load run for this long, while watching what the processes use.
    pub fn watch(&mut self, length: Duration) {
        let end = self.recorder.now() + length;
        while self.recorder.now() < end {
            for (server, life) in self.running.iter_mut().flatten() {
                observe(life, server.pid(), server.address.port());
            }
            std::thread::sleep(end.saturating_sub(self.recorder.now()).min(LOOK_EVERY));
        }
    }

    /// Until every process has all its services, and every node has taken a write.
    pub fn wait_until_well(&mut self, after: &str) {
        for node in 0..self.running.len() {
            let visitor = self.server(node).visitor();
            wait_until(&format!("node {node} to be well after {after}"), || {
                health(&visitor)["status"] == "ok"
            });
        }
        for node in self.recorder.nodes() {
            wait_until(&format!("node {node} to take a write after {after}"), || {
                self.recorder.create(Route::Node(node), 0, Creation::Code).exchange.is_acknowledged()
            });
        }
        self.read_meters();
    }

    pub fn read_meters(&mut self) -> Vec<Meter> {
        let mut read = |node: usize| {
            let api = self.recorder.api(Route::Node(node), 0);
            let reply = wait_for("metrics", || {
                api.try_send("GET", "/metrics", b"").ok().filter(|reply| reply.status == 200)
            });
            let value = |name: &str| {
                reply.text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
            };
            let meter = Meter {
                redirects: value("brevi_clicks_accepted_total").unwrap(),
                stored: value("brevi_clicks_stored_total").unwrap(),
                dropped: value("brevi_clicks_dropped_total").unwrap(),
                buffered: value("brevi_clicks_buffered").unwrap(),
                spooled_batches: value("brevi_spool_batches").unwrap_or(0),
            };
            self.running[node].as_mut().expect("a running node").1.meters.push(meter);
            meter
        };
        self.recorder.nodes().map(&mut read).collect()
    }

    pub fn search(&self, place: &str, bytes: &[u8]) {
        if holds_an_address(bytes) {
            self.recorder.history().leaks.insert(place.into());
        }
    }

    pub fn search_data_folders(&self) {
        for node in 0..self.places.len() {
            for file in fs::read_dir(self.folder(node)).into_iter().flatten().flatten() {
                let place = format!("node {node}'s {}", file.file_name().display());
                self.search(&place, &fs::read(file.path()).unwrap_or_default());
            }
        }
    }

    pub fn finish(&mut self) -> History {
        (0..self.places.len()).for_each(|node| self.end(node, |_| Ending::Outlived));
        std::mem::take(&mut self.recorder.history())
    }

    fn end(&mut self, node: usize, how: impl FnOnce(&mut Server) -> Ending) {
        let (mut server, mut life) = self.running[node].take().expect("a running node");
        observe(&mut life, server.pid(), server.address.port());
        life.ending = how(&mut server);
        (life.span.end, life.log) = (self.recorder.now(), server.log());
        self.search(&format!("node {node}'s log"), life.log.as_bytes());
        self.recorder.history().lives.push(life);
    }

    fn folder(&self, node: usize) -> PathBuf {
        self.instance.folder().join(format!("node-{node}"))
    }
}
