use std::time::Duration;

use brevi_testkit::{Server, Store, on_both_stores, wait_until};
use jiff::Timestamp;
use jiff::tz::offset;
use serde_json::json;

use crate::site::*;

on_both_stores![
    an_edit_holds_before_its_reply,
    an_edit_holds_while_visitors_refill_the_cache,
    an_edit_reaches_another_server,
    a_cached_link_starts_and_expires_on_time,
];

#[test]
fn only_a_permanent_redirect_may_be_kept() {
    let site = Site::start(Store::sqlite());
    site.named("plain");
    site.create(json!({"url": "example.com", "slug": "moved", "permanent": true}));
    site.create(json!({"url": "example.com", "slug": "ending", "permanent": true, "expires_at": "2999-01-01T00:00:00Z"}));
    site.create(json!({"url": "example.com", "slug": "off", "disabled": true}));
    for (path, status, caching, words) in [
        ("/plain", 302, "private, no-store", ""),
        ("/moved", 301, "private, max-age=90", ""),
        ("/ending", 301, "private, no-store", ""),
        ("/off", 410, "private, no-store", "switched off"),
        ("/%3Cscript%3E", 404, "private, no-store", "not found"),
        ("/favicon.ico", 404, "private, no-store", "not found"),
    ] {
        let (reply, head) = (site.visitor.get(path), site.visitor.send("HEAD", path, ""));
        assert_eq!((reply.status, reply.header("cache-control")), (status, caching), "{path}");
        assert!(reply.text.contains(words) && !reply.text.contains("script"));
        assert_eq!((head.status, head.header("location")), (status, reply.header("location")));
    }
    site.visitor.send("POST", "/plain", "").refusal(405, "METHOD_NOT_ALLOWED");
}

fn an_edit_holds_before_its_reply(store: Store) {
    let site = Site::start(store);
    let link = site.named("a");
    site.warm(&link);
    site.patch(&link, json!({"url": "https://example.com/new"})).json(200);
    assert_eq!(site.follow(&link), found("https://example.com/new"));
    for (disabled, status) in [(true, 410), (false, 302)] {
        site.patch(&link, json!({"disabled": disabled})).json(200);
        assert_eq!(site.follow(&link).0, status);
    }
}

fn an_edit_holds_while_visitors_refill_the_cache(store: Store) {
    let site = Site::start(store);
    let link = site.named("a");
    std::thread::scope(|scope| {
        let editor = scope.spawn(|| {
            for n in 0..150 {
                let url = format!("https://example.com/{n}");
                site.patch(&link, json!({"url": url})).json(200);
                assert_eq!(site.follow(&link), found(&url));
            }
        });
        in_parallel(3, |_| {
            while !editor.is_finished() {
                assert_eq!(site.visit("/A").0, 302);
            }
        });
    });
}

fn an_edit_reaches_another_server(store: Store) {
    let site = Site::start(store);
    let link = site.named("a");
    site.warm(&link);
    let other = site.instance.serve();
    let api = other.client(&site.key);
    api.send("PATCH", &path(&link), r#"{"url": "https://example.com/new"}"#).json(200);
    wait_until("the edit", || site.follow(&link) == found("https://example.com/new"));
    api.send("DELETE", &path(&link), "");
    wait_until("the deletion", || site.follow(&link).0 == 410);
}

fn a_cached_link_starts_and_expires_on_time(store: Store) {
    let site = Site::start(store);
    let (start, end) = (Timestamp::now() + Duration::from_secs(2), Timestamp::now() + Duration::from_secs(4));
    let in_zone = |time: Timestamp| time.display_with_offset(offset(2)).to_string();
    let link =
        site.create(json!({"url": "example.com", "starts_at": in_zone(start), "expires_at": in_zone(end)}));
    let due = |time| {
        if time < start {
            404
        } else if time < end {
            302
        } else {
            410
        }
    };
    let mut clicks = 0;
    wait_until("the expiry", || {
        let (before, status, after) = (Timestamp::now(), site.follow(&link).0, Timestamp::now());
        assert!(status == due(before) || status == due(after), "{status} at {before}");
        clicks += u64::from(status == 302);
        status == 410
    });
    assert!(site.visitor.get(&format!("/{}", text(&link, "slug"))).text.contains("expired"));
    assert_eq!(site.list("status=expired").len(), 1);
    site.wait_for_clicks(&link, clicks);
    site.patch(&link, json!({"expires_at": null})).json(200);
    assert_eq!(site.follow(&link).0, 302);
}

#[test]
fn every_route_is_under_the_base_path() {
    for base in ["https://example.com/go", "https://example.com/go/"] {
        let site = Site::of(instance(Store::sqlite()).with("BREVI_BASE_URL", base));
        let api = site.api.under("/go");
        let reply = api.post(LINKS, &json!({"url": "https://example.com/page", "slug": "abc"}));
        assert_eq!(reply.json(201)["short_url"], "https://example.com/go/abc");
        assert_eq!(site.api.get(reply.header("location")).status, 200);
        assert_eq!(site.visit("/go/abc"), found("https://example.com/page"));
        assert_eq!(api.get(&format!("{LINKS}?slug=none")).json(200)["items"], json!([]));
        assert_eq!(api.get("/api/openapi.json").json(200)["servers"][0]["url"], "https://example.com/go");
        assert_eq!(
            ["/go/health", "/health", "/abc", "/goabc"].map(|path| site.visit(path).0),
            [200, 404, 404, 404]
        );
    }
}

#[test]
fn a_role_serves_its_part() {
    let site = Site::start(Store::sqlite());
    site.named("a");
    for (role, statuses) in
        [("redirect", [302, 404, 200]), ("api", [302, 200, 200]), ("worker", [503, 404, 200])]
    {
        let server = Server::start(site.instance.command(&[], &["serve", "--role", role]));
        assert_eq!(
            ["/a", LINKS, "/health/ready"].map(|path| server.client(&site.key).get(path).status),
            statuses
        );
    }
}
