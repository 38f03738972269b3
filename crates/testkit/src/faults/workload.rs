//! The clients of a run, which together send some 300 requests a second.
//!
//! Each keeps to one route, so that a node that hangs holds up only its own.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::history::{Route, Span, Write};
use super::recorder::{Change, Creation, Recorder};
use crate::wait_for;

const STEADY_LINKS: usize = 6;
const TICK: Duration = Duration::from_millis(10);
/// A tick that is later than this is a stall.
const LATE: Duration = Duration::from_millis(40);
/// How long the two workspaces fight over one slug before they go on to the next.
const RACE: Duration = Duration::from_millis(400);

pub struct Workload {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
}

struct Shared {
    recorder: Arc<Recorder>,
    /// Links that never change, and that every node is kept asking for.
    steady: Vec<Write>,
    /// The slug of each acknowledged write, the latest last.
    written: Mutex<Vec<String>>,
    is_over: AtomicBool,
}

impl Workload {
    pub fn start(recorder: &Arc<Recorder>, random: &mut StdRng) -> Self {
        let create = || {
            Some(recorder.create(Route::Node(0), 0, Creation::Code))
                .filter(|link| link.exchange.is_acknowledged())
        };
        let steady: Vec<_> = (0..STEADY_LINKS).map(|_| wait_for("a first link", create)).collect();
        let written = Mutex::new(steady.iter().map(|link| link.slug.clone()).collect());
        let shared = Shared { recorder: recorder.clone(), steady, written, is_over: false.into() };
        let mut workload = Self { shared: Arc::new(shared), threads: Vec::new() };
        workload.repeat(0, random, |shared, _| shared.tick());
        for node in recorder.nodes() {
            workload.repeat(80, random, move |shared, random| {
                shared.recorder.probe(node);
                shared.recorder.visit(Route::Node(node), &shared.steady.choose(random).unwrap().slug);
            });
        }
        if recorder.routes().contains(&Route::Balancer) {
            workload.repeat(80, random, |shared, random| {
                shared.recorder.visit(Route::Balancer, &shared.steady.choose(random).unwrap().slug);
            });
        }
        for (number, route) in recorder.routes().into_iter().enumerate() {
            for _ in 0..if route == Route::Balancer { 3 } else { 1 } {
                workload.repeat(30, random, move |shared, random| shared.visit(route, random));
            }
            let mut own = Vec::new();
            workload
                .repeat(70, random, move |shared, random| shared.write(route, number % 2, &mut own, random));
        }
        for workspace in 0..2 {
            workload.repeat(0, random, move |shared, random| shared.race(workspace, random));
        }
        workload
    }

    /// Waits for the requests in flight, and returns the links that were never changed.
    pub fn finish(mut self) -> Vec<Write> {
        self.shared.is_over.store(true, Ordering::Relaxed);
        self.threads.drain(..).for_each(|thread| thread.join().unwrap());
        self.shared.steady.clone()
    }

    fn repeat(
        &mut self,
        pause_ms: u64,
        random: &mut StdRng,
        mut step: impl FnMut(&Shared, &mut StdRng) + Send + 'static,
    ) {
        let (shared, mut random) = (self.shared.clone(), StdRng::from_rng(random));
        self.threads.push(thread::spawn(move || {
            while !shared.is_over.load(Ordering::Relaxed) {
                step(&shared, &mut random);
                thread::sleep(Duration::from_millis(pause_ms));
            }
        }));
    }
}

impl Drop for Workload {
    fn drop(&mut self) {
        self.shared.is_over.store(true, Ordering::Relaxed);
    }
}

impl Shared {
    fn tick(&self) {
        let start = self.recorder.now() + TICK;
        thread::sleep(TICK);
        let span = Span { start, end: self.recorder.now() };
        if span.length() > LATE {
            self.recorder.history().stalls.push(span);
        }
    }

    /// Mostly what was written in the last moments or seconds, where a stale answer is likeliest.
    fn visit(&self, route: Route, random: &mut StdRng) {
        let slug = match *[0, 2, 2, 20, 100, 100, 100, 250, 250, usize::MAX].choose(random).unwrap() {
            0 => format!("absent-{}", self.recorder.next()),
            reach => latest(&self.written.lock().unwrap(), reach).choose(random).unwrap().clone(),
        };
        self.recorder.visit(route, &slug);
    }

    fn write(&self, route: Route, workspace: usize, own: &mut Vec<Write>, random: &mut StdRng) {
        let custom = format!("custom-{}", self.recorder.next());
        let roll = random.random_range(0..20);
        let write = if roll < 8 || own.is_empty() {
            let kinds = [
                Creation::Code,
                Creation::Code,
                Creation::Slug(&custom),
                Creation::Queued,
                Creation::Queued,
                Creation::Expiring,
            ];
            let link = self.recorder.create(route, workspace, *kinds.choose(random).unwrap());
            if link.exchange.status == Some(201) && link.expires.is_none() {
                own.push(link.clone());
            }
            link
        } else {
            let index = own.len() - 1 - random.random_range(0..own.len().min(25));
            // It is then in the cache that the change has to correct.
            self.recorder.visit(route, &own[index].slug);
            match roll {
                8 => self.recorder.change(route, &own.remove(index), Change::Delete),
                9 | 10 => self.recorder.change(route, &own[index], Change::Disable),
                _ => self.recorder.change(route, &own[index], Change::Repoint),
            }
        };
        self.follow_up(&write);
    }

    /// Both workspaces ask for a new slug at the same moment, and again after its winner may have deleted it.
    fn race(&self, workspace: usize, random: &mut StdRng) {
        let number = self.recorder.now().div_duration_f64(RACE) as u32 + 1;
        let slug = format!("race-{number}");
        for moment in [RACE * number, RACE * number + RACE / 3, RACE * number + RACE * 2 / 3] {
            thread::sleep(moment.saturating_sub(self.recorder.now()));
            let route = *self.recorder.routes().choose(random).unwrap();
            let link = self.recorder.create(route, workspace, Creation::Slug(&slug));
            self.follow_up(&link);
            if link.exchange.is_acknowledged() && random.random_bool(0.6) {
                self.follow_up(&self.recorder.change(route, &link, Change::Delete));
            }
        }
    }

    fn follow_up(&self, write: &Write) {
        if write.exchange.is_acknowledged() {
            self.written.lock().unwrap().push(write.slug.clone());
            self.recorder.visit(write.exchange.route, &write.slug);
        }
    }
}

fn latest<T>(items: &[T], count: usize) -> &[T] {
    &items[items.len().saturating_sub(count)..]
}
