//! How the dashboard is served. web/tests drives it in a browser.

use brevi_testkit::{Store, on_both_stores};

use crate::site::*;

on_both_stores![the_demo_fills_an_empty_instance_and_bots_can_be_counted_in];

#[test]
fn assets_are_compressed_and_cached_by_hash_under_the_base_path() {
    let site = Site::of(instance(Store::sqlite()).with("BREVI_BASE_URL", "https://s.example.com/go"));
    assert_eq!(site.visit("/go/"), found("https://s.example.com/go/dashboard/"));
    let index = site.visitor.get("/go/dashboard/settings/keys");
    assert!(
        index.text.contains(r#"<base href="/go/dashboard/""#) && index.header("cache-control") == "no-store"
    );
    assert!(
        index
            .header("content-security-policy")
            .starts_with("default-src 'none'; script-src 'self'; style-src 'self';")
    );
    let script =
        format!("/go/dashboard/{}", index.text.split("src=\"./").nth(1).unwrap().split('"').next().unwrap());
    let replies = ["gzip, br", "br;q=0, gzip;q=0.5", "identity"]
        .map(|accepted| site.visitor.with("accept-encoding", accepted).get(&script));
    assert_eq!(replies.each_ref().map(|reply| reply.header("content-encoding")), ["br", "gzip", ""]);
    assert!(
        replies[0].bytes.len() < replies[2].bytes.len() / 2
            && replies[0].header("cache-control").contains("immutable")
    );
    assert_eq!(site.visitor.get("/go/dashboard/assets/missing.js").status, 404);
}

fn the_demo_fills_an_empty_instance_and_bots_can_be_counted_in(store: Store) {
    let site = Site::start(store);
    site.instance.output(&["demo", "--clicks", "2000"]);
    let ([clicks, _, bots], with_bots) =
        (totals(&site.api.get(STATS).json(200)), site.api.get(&format!("{STATS}?bots=true")).json(200));
    assert!(bots > 0 && clicks + bots == 2000);
    assert_eq!([&with_bots["clicks"], &with_bots["bots"]], [2000, bots]);
    for rows in with_bots["by"].as_object().unwrap().values().chain([&with_bots["series"]]) {
        assert_eq!(
            rows.as_array().unwrap().iter().map(|row| row["clicks"].as_u64().unwrap()).sum::<u64>(),
            2000
        );
    }
    assert_eq!(site.instance.run(&["demo"]).code, 1);
}
