use brevi_testkit::{Store, on_both_stores};
use serde_json::json;

use crate::site::*;

on_both_stores![
    the_same_request_replays_its_reply_even_after_a_crash,
    parallel_attempts_make_one_link,
    a_replayed_edit_is_not_made_again,
];

fn the_same_request_replays_its_reply_even_after_a_crash(store: Store) {
    let mut site = Site::start(store);
    let request = json!({"url": "https://example.com/", "slug": "once"});
    let first = site.api.with("idempotency-key", "k").post(LINKS, &request).json(201);
    site.server.kill();
    site.serve_again();
    let api = site.api.with("x-idempotency-key", "k");
    assert_eq!(api.post(LINKS, &request).json(201), first);
    api.post(LINKS, &json!({"url": "https://example.com/other"})).refusal(409, "IDEMPOTENCY_CONFLICT");
    api.send("DELETE", &path(&first), "").refusal(409, "IDEMPOTENCY_CONFLICT");
    api.with("idempotency-key", "other").post(LINKS, &request).refusal(400, "INVALID_REQUEST");
    // Another caller's keys are their own, and a refusal leaves a key free.
    let other = site.user("other").with("idempotency-key", "k");
    other.post(LINKS, &request).refusal(409, "SLUG_TAKEN");
    other.post(LINKS, &json!({"url": "https://example.com/other"})).json(201);
}

fn parallel_attempts_make_one_link(store: Store) {
    let site = Site::start(store);
    let link = json!({"url": "https://example.com/", "reuse": false});
    for (key, path, body) in [("one", LINKS, link.clone()), ("many", BULK, json!({"links": [link]}))] {
        let replies = in_parallel(20, |_| site.api.with("idempotency-key", key).post(path, &body));
        assert!(replies.iter().all(|reply| reply.status < 300 && reply.text == replies[0].text));
    }
    assert_eq!(site.list("").len(), 2);
}

fn a_replayed_edit_is_not_made_again(store: Store) {
    let site = Site::start(store);
    let link = site.named("a");
    let edit = || {
        site.api.with("idempotency-key", "k").with("if-match", "1").send(
            "PATCH",
            &path(&link),
            r#"{"title": "first"}"#,
        )
    };
    let first = edit().json(200);
    site.patch(&link, json!({"title": "second"})).json(200);
    assert_eq!(edit().json(200), first);
    assert_eq!(site.read(&link)["title"], "second");
}
