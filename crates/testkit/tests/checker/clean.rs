//! A small history that breaks no guarantee, and the pieces to change it with. Times are in milliseconds.

use std::time::Duration;

use brevi_testkit::faults::Fault;
use brevi_testkit::faults::history::*;

pub const FIRST: Route = Route::Node(0);
pub const SECOND: Route = Route::Node(1);

pub fn span(start: u64, end: u64) -> Span {
    Span { start: Duration::from_millis(start), end: Duration::from_millis(end) }
}

pub fn leads(name: &str) -> State {
    State::Leads(format!("https://example.com/{name}"))
}

fn exchange(at: u64, route: Route, status: u16) -> Exchange {
    Exchange { route, span: span(at, at + 10), status: Some(status), has_retry_after: status == 503 }
}

pub fn write(at: u64, action: Action, slug: &str, state: State, status: u16) -> Write {
    let (exchange, id) = (exchange(at, FIRST, status), format!("id of {slug}"));
    Write { exchange, action, workspace: 0, slug: slug.into(), id, state, expires: None }
}

/// With no state, it got 503.
pub fn visit(at: u64, route: Route, slug: &str, state: Option<State>) -> Visit {
    let status = match state {
        Some(State::Leads(_)) => 302,
        Some(State::Gone) => 410,
        Some(State::Unknown) => 404,
        None => 503,
    };
    Visit { exchange: exchange(at, route, status), slug: slug.into(), state }
}

pub fn episode(fault: Fault, start: u64, end: u64) -> Episode {
    Episode { fault, span: span(start, end), held: span(start + 100, end - 100) }
}

/// Adds a visit, and its click if it was redirected.
pub fn add(history: &mut History, visit: Visit) {
    let link = history.audit.links.iter_mut().find(|link| link.slug == visit.slug);
    link.into_iter().for_each(|link| link.clicks += u64::from(visit.exchange.status == Some(302)));
    history.visits.push(visit);
}

/// `steady` never changes, `edited` does at 3 s, and `deleted` goes at 4 s. The primary is away from 10 s
/// to 13 s and the replica from 15 s to 19 s, and there is a rolling restart from 20 s to 25 s.
pub fn history() -> History {
    let stored = |slug: &str, name: &str| StoredLink {
        workspace: 0,
        id: format!("id of {slug}"),
        slug: slug.into(),
        url: format!("https://example.com/{name}"),
        is_disabled: false,
        is_deleted: slug == "deleted",
        clicks: 0,
    };
    let probe =
        |node, at| Probe { node, at: Duration::from_millis(at), has_database: true, has_valkey: true };
    let database = ([127, 0, 0, 1], 5432).into();
    let life = |node| Life { node, span: span(0, 40_000), peers: [database].into(), ..Life::default() };
    let mut history = History {
        nodes: 2,
        writes: vec![
            write(100, Action::Create, "steady", leads("steady"), 201),
            write(200, Action::Create, "edited", leads("old"), 201),
            write(300, Action::Create, "deleted", leads("deleted"), 201),
            write(3000, Action::Edit, "edited", leads("new"), 200),
            write(4000, Action::Delete, "deleted", State::Gone, 204),
        ],
        episodes: vec![
            episode(Fault::PrimaryCrashed, 10_000, 13_000),
            episode(Fault::ReplicaCrashed, 15_000, 19_000),
            episode(Fault::RollingRestart, 20_000, 25_000),
        ],
        probes: (0..300).flat_map(|tick| [probe(0, tick * 100), probe(1, tick * 100)]).collect(),
        lives: vec![life(0), life(1)],
        audit: Audit {
            listed_at: Duration::from_secs(30),
            links: vec![stored("steady", "steady"), stored("edited", "new"), stored("deleted", "deleted")],
            meters: vec![Meter { redirects: 2, stored: 2, ..Meter::default() }; 2],
        },
        services: [database].into(),
        rewind: Rewind {
            holds: [("lost".into(), State::Unknown)].into(),
            visits: vec![visit(35_000, FIRST, "lost", Some(State::Unknown))],
            lost_codes: ["lost".into()].into(),
            later_codes: ["later".into()].into(),
        },
        ..History::default()
    };
    for visit in [
        visit(2000, FIRST, "steady", Some(leads("steady"))),
        visit(3500, SECOND, "edited", Some(leads("old"))),
        visit(4500, SECOND, "edited", Some(leads("new"))),
        visit(6000, Route::Balancer, "deleted", Some(State::Gone)),
        visit(7000, FIRST, "absent", Some(State::Unknown)),
        visit(11_000, FIRST, "steady", Some(leads("steady"))),
        visit(11_000, SECOND, "absent", None),
    ] {
        add(&mut history, visit);
    }
    history
}
