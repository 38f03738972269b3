//! The system's clock steps, by libfaketime.

use brevi_testkit::{Store, on_both_stores, wait_until};
use serde_json::json;

use crate::site::*;

on_both_stores![a_clock_that_steps_back_loses_nothing_and_locks_nobody_out];

fn a_clock_that_steps_back_loses_nothing_and_locks_nobody_out(store: Store) {
    let offset = tempfile::NamedTempFile::new().unwrap();
    let step = |to: &str| std::fs::write(&offset, to).unwrap();
    step("+0");
    let site = Site::of(
        instance(store)
            .with("LD_PRELOAD", "/usr/$LIB/faketime/libfaketimeMT.so.1")
            .with("FAKETIME_TIMESTAMP_FILE", offset.path().to_str().unwrap())
            .with("FAKETIME_CACHE_DURATION", "1")
            .with("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
    );
    site.set_plan("quick", json!({"requests": {"count": 50, "seconds": 1}}));
    let (ann, old) = (site.on_plan("ann", "quick"), site.named("old"));
    ann.get(LINKS).json(200);
    site.follow(&old);
    site.stats(STATS, 1);

    step("-2d");
    let now = || text(&site.api.get("/api/v1/links/none").json(404)["error"], "timestamp").to_owned();
    wait_until("the step", || now()[..10] < text(&old, "created_at")[..10]);
    let new = site.named("new");
    assert!(text(&new, "created_at") < text(&old, "created_at"));
    assert_eq!(site.list(""), ["new", "old"]);
    site.patch(&old, json!({"url": "example.com/edited"})).json(200);
    assert_eq!(
        [site.follow(&old), site.follow(&new)],
        [found("https://example.com/edited"), found("https://example.com/new")]
    );
    wait_until("ann's next request", || ann.get(LINKS).status == 200);
    site.stats(STATS, 3);
    site.wait_for_clicks(&old, 2);
}
