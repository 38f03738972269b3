use std::fs;

use brevi_testkit::{Proxy, Server, Store, wait_until};
use serde_json::json;

use crate::site::*;

fn assert_serves_the_cache_only(site: &Site) {
    wait_until("the outage to be noticed", || site.visitor.get("/health").status == 503);
    assert_eq!(site.visit("/cached"), found("https://example.com/cached"));
    for reply in [site.visitor.get("/uncached"), site.visitor.get("/unknown"), site.api.get(LINKS)] {
        assert_eq!((reply.status, reply.header("retry-after")), (503, "2"));
    }
    site.api.post(LINKS, &json!({"url": "example.com"})).refusal(503, "UNAVAILABLE");
    assert_eq!(["/health/live", "/health/ready"].map(|path| site.visit(path).0), [200, 200]);
}

#[test]
fn without_postgres_cached_links_work_and_their_clicks_are_kept() {
    let mut site = Site::start(Store::postgres());
    site.named("uncached");
    let link = site.named("cached");
    site.warm(&link);
    assert_eq!(site.visit("/unknown").0, 404);
    site.instance.postgres().crash();
    assert_serves_the_cache_only(&site);
    site.instance.postgres().restart();
    wait_until("the database", || site.visit("/uncached").0 == 302);
    site.wait_for_clicks(&link, 2);
}

#[test]
fn a_node_that_was_cut_off_catches_up() {
    let store = Store::postgres();
    let (direct, proxy) =
        (store.postgres.as_ref().unwrap().url(), Proxy::to(store.postgres.as_ref().unwrap().port));
    let site = Site::of(
        instance(store)
            .with("BREVI_DATABASE_URL", format!("postgres://brevi@127.0.0.1:{}/postgres", proxy.port)),
    );
    let other = Server::start(site.instance.command(&[], &["serve", "--database-url", &direct]));
    site.named("uncached");
    let link = site.named("cached");
    site.warm(&link);
    proxy.set_silent(true);
    other.client(&site.key).send("PATCH", &path(&link), r#"{"url": "https://example.com/new"}"#).json(200);
    assert_serves_the_cache_only(&site);
    proxy.set_silent(false);
    wait_until("the database", || site.visitor.get("/health").status == 200);
    assert_eq!(site.visit("/cached"), found("https://example.com/new"));
}

#[test]
fn a_rewound_database_empties_the_cache_and_issues_no_code_again() {
    let mut site = Site::start(Store::postgres());
    site.instance.postgres().snapshot();
    wait_until("the database", || site.api.get(LINKS).status == 200);
    let lost = site.create(json!({"url": "https://example.com/lost"}));
    site.warm(&lost);
    site.instance.postgres().rewind();
    wait_until("the cache to be emptied", || site.follow(&lost).0 == 404);
    let results = site.bulk((0..100).map(|n| json!({"url": format!("https://example.com/{n}")})));
    assert!(results.iter().all(|result| text(&result["link"], "slug") != lost["slug"]));
}

#[test]
fn a_redirect_does_not_wait_for_a_write() {
    let site = Site::start(Store::sqlite());
    let link = site.named("uncached");
    let locks = ["links.db", "clicks.db"].map(|name| {
        let connection =
            rusqlite::Connection::open(site.instance.folder().join("brevi-data").join(name)).unwrap();
        connection.execute_batch("BEGIN IMMEDIATE").map(|()| connection).unwrap()
    });
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| site.named("waiting"));
        (0..50).for_each(|_| assert_eq!(site.follow(&link).0, 302));
        assert!(!waiting.is_finished());
        drop(locks);
    });
    site.wait_for_clicks(&link, 50);
}

/// The server gets a small disk of its own, in a mount namespace.
#[test]
fn on_a_full_disk_writes_get_503_and_redirects_go_on() {
    let instance = instance(Store::sqlite());
    let key = instance.admin_key();
    let mount = r#"mv brevi-data seed && mkdir brevi-data && mount -t tmpfs -o size=8m tmpfs brevi-data &&
        cp seed/* brevi-data && exec "$0" "$@""#;
    let server = Server::start(
        instance.command(&["unshare", "--map-root-user", "--mount", "sh", "-c", mount], &["serve"]),
    );
    let filler = format!("/proc/{}/cwd/brevi-data/filler", server.pid());
    let site = Site { api: server.client(&key), visitor: server.visitor(), server, instance, key };
    let link = site.named("uncached");
    assert_eq!(fs::write(&filler, vec![0; 8 << 20]).unwrap_err().kind(), std::io::ErrorKind::StorageFull);

    let refused = site.api.post(LINKS, &json!({"url": "example.com", "slug": "refused"}));
    assert!(refused.refusal(503, "UNAVAILABLE").1.contains("disk is full"));
    site.patch(&link, json!({"disabled": true})).refusal(503, "UNAVAILABLE");
    (0..20).for_each(|_| assert_eq!(site.follow(&link), found("https://example.com/uncached")));
    assert_eq!(site.visit("/refused").0, 404);
    wait_until("the clicks to be held", || site.server.log().contains("clicks are being held"));

    fs::remove_file(filler).unwrap();
    site.named("refused");
    site.wait_for_clicks(&link, 20);
}
