use std::sync::Mutex;

use brevi_testkit::{Client, Store, on_both_stores, wait_until};
use serde_json::{Value, json};

use crate::site::*;

on_both_stores![
    answered_links_and_stored_clicks_survive_kill_9_under_load,
    a_store_from_a_newer_release_is_refused
];

/// Makes and follows links from several threads, calls `crash` in their midst, and returns the
/// links that were answered with 201.
fn create_until(api: Client, round: usize, crash: impl FnOnce()) -> Vec<Value> {
    let links = Mutex::new(Vec::new());
    std::thread::scope(|scope| {
        for thread in 0..8 {
            let (api, links) = (&api, &links);
            scope.spawn(move || {
                for n in 0.. {
                    let body =
                        json!({"url": format!("https://example.com/{round}/{thread}/{n}")}).to_string();
                    let reply = api.try_send("POST", LINKS, body.as_bytes()).ok();
                    let Some(reply) = reply.filter(|reply| reply.status != 503) else { break };
                    links.lock().unwrap().push(reply.json(201));
                    let _ = api.try_send("GET", "/hot", b"");
                }
            });
        }
        wait_until("some links", || links.lock().unwrap().len() > 200);
        crash();
    });
    links.into_inner().unwrap()
}

fn assert_all_redirect(site: &Site, links: &[Value]) {
    links.iter().for_each(|link| assert_eq!(site.follow(link), found(text(link, "url"))));
}

fn answered_links_and_stored_clicks_survive_kill_9_under_load(store: Store) {
    let mut site = Site::start(store);
    let hot = site.named("hot");
    let mut links = Vec::new();
    for round in 0..3 {
        let (before, mut stored) = (site.read(&hot)["clicks"].as_u64().unwrap(), 0);
        links.extend(create_until(site.api.clone(), round, || {
            wait_until("stored clicks", || site.api.metric("brevi_clicks_stored_total") > 0);
            stored = site.api.metric("brevi_clicks_stored_total");
            site.server.kill();
        }));
        site.serve_again();
        let clicks = site.read(&hot)["clicks"].as_u64().unwrap();
        assert!((before + stored..=links.len() as u64).contains(&clicks), "{before} + {stored}, {clicks}");
    }
    assert_all_redirect(&site, &links);
}

#[test]
fn answered_links_survive_a_crash_of_a_postgres_that_does_not_sync_by_default() {
    let mut store = Store::postgres();
    let postgres = store.postgres.as_mut().unwrap();
    postgres.run("ALTER DATABASE postgres SET synchronous_commit = off");
    let mut site = Site::start(store);
    let links = create_until(site.api.clone(), 0, || site.instance.postgres().crash());
    site.instance.postgres().restart();
    wait_until("the database", || site.visitor.get("/health").status == 200);
    assert_all_redirect(&site, &links);
}

/// What `kill -9` cannot show: that the write has reached the disk, and not only the kernel.
#[test]
fn a_link_is_synced_before_it_is_answered() {
    let instance = instance(Store::sqlite());
    instance.admin_key();
    let strace = ["strace", "-f", "-y", "-e", "trace=pwrite64,fsync,fdatasync,write", "-o", "trace"];
    assert!(
        instance.command(&strace, &["shorten", "example.com"]).output().expect("strace").status.success()
    );
    let trace = std::fs::read_to_string(instance.folder().join("trace")).unwrap();
    let before_answer = trace.lines().take_while(|call| !call.contains("write(1<"));
    let last_on_log = before_answer.filter(|call| call.contains("links.db-wal")).last();
    assert!(last_on_log.is_some_and(|call| call.contains("sync(")), "{trace}");
}

fn a_store_from_a_newer_release_is_refused(store: Store) {
    let instance = instance(store);
    instance.admin_key();
    let (newer, file) =
        ("UPDATE links_schema SET version = 999", instance.folder().join("brevi-data/links.db"));
    match &instance.store.postgres {
        Some(postgres) => drop(postgres.run(newer)),
        None => rusqlite::Connection::open(&file).unwrap().execute_batch(newer).unwrap(),
    }
    let before = std::fs::read(&file).ok();
    let outcome = instance.run(&["serve", "--listen", "127.0.0.1:0"]);
    assert!(outcome.code == 1 && outcome.stderr.contains("newer release"), "{outcome:?}");
    assert!(std::fs::read(&file).ok() == before);
}
