use brevi_testkit::{Store, on_both_stores};
use serde_json::json;

use crate::site::*;

on_both_stores![
    pages_hold_every_link_once_while_more_are_made,
    search_finds_any_part_of_a_slug_title_or_destination,
    search_agrees_with_a_plain_scan_across_many_blocks,
    filters_narrow_the_list_together,
    sorting_by_clicks_pages_through_clicked_and_unclicked_links,
];

fn numbered(site: &Site, count: usize) {
    site.bulk(
        (0..count)
            .map(|n| json!({"url": format!("https://example.com/{}", n * 7919), "slug": format!("n{n}")})),
    );
}

fn pages_hold_every_link_once_while_more_are_made(store: Store) {
    let site = Site::start(store);
    numbered(&site, 25);
    assert_eq!(site.list("limit=5"), Vec::from_iter((0..25).rev().map(|n| format!("n{n}"))));
    let first = site.api.get(&format!("{LINKS}?limit=10")).json(200);
    site.named("later");
    let second = site.api.get(&format!("{LINKS}?limit=10&cursor={}", text(&first, "next_cursor"))).json(200);
    assert_eq!(second["items"][0]["slug"], "n14");
}

fn search_finds_any_part_of_a_slug_title_or_destination(store: Store) {
    let site = Site::start(store);
    let sale = site.create(json!({"url": "https://example.com/shop?off=50%25", "slug": "Spring_Sale"}));
    site.create(json!({"url": "https://example.org/größe", "slug": "b", "title": "Ποιος ΕΊΝΑΙ"}));
    for (query, slugs) in [
        ("ring_s", vec!["Spring_Sale"]),
        ("_", vec!["Spring_Sale"]),
        ("50%", vec!["Spring_Sale"]),
        (text(&sale, "short_url"), vec!["Spring_Sale"]),
        ("είναι", vec!["b"]),
        ("GRÖß", vec!["b"]),
        ("example", vec!["b", "Spring_Sale"]),
        ("s%e", vec![]),
    ] {
        assert_eq!(site.list(&format!("q={}", escape(query))), slugs, "{query}");
    }
    site.patch(&sale, json!({"url": "https://example.com/autumn"})).json(200);
    assert_eq!((site.list("q=autumn").len(), site.list("q=shop").len()), (1, 0));
}

fn search_agrees_with_a_plain_scan_across_many_blocks(store: Store) {
    let site = Site::start(store);
    numbered(&site, 3000);
    for query in ["n29", "777", "41", "/15838", "999999"] {
        let matches = |n: &usize| format!("n{n} /{}", n * 7919).contains(query);
        let expected: Vec<_> = (0..3000).rev().filter(matches).map(|n| format!("n{n}")).collect();
        assert_eq!(site.list(&format!("q={query}&limit=40")), expected, "{query}");
    }
}

fn filters_narrow_the_list_together(store: Store) {
    let site = Site::start(store);
    let link = site.create(json!({"url": "https://example.com/x", "slug": "on", "tags": ["red", "big"]}));
    site.create(json!({"url": "https://example.com/x", "slug": "off", "tags": ["red"], "disabled": true}));
    site.create(json!({"url": "https://example.com/y", "slug": "soon", "starts_at": "2999-01-01T00:00:00Z"}));
    site.delete(&site.named("gone"));
    site.instance.output(&["shorten", "https://example.com/z", "--slug", "typed"]);
    for (query, slugs) in [
        ("q=&slug=&url=&domain=&tag=&status=&created_by=&sort=&limit=", vec!["typed", "soon", "off", "on"]),
        ("tag=red", vec!["off", "on"]),
        ("tag=red&status=active", vec!["on"]),
        ("tag=red&q=off&sort=clicks", vec!["off"]),
        ("status=disabled", vec!["off"]),
        ("status=scheduled", vec!["soon"]),
        ("status=deleted", vec!["gone"]),
        ("status=expired", vec![]),
        ("slug=on", vec!["on"]),
        ("slug=o", vec![]),
        ("url=EXAMPLE.com/x", vec!["off", "on"]),
        ("domain=localhost&tag=big", vec!["on"]),
        ("domain=example.com", vec![]),
        ("created_by=admin@example.com", vec!["soon", "off", "on"]),
        (&format!("created_by={}&tag=big", text(&link, "created_by")), vec!["on"]),
        ("created_by=nobody@example.com", vec![]),
    ] {
        assert_eq!(site.list(query), slugs, "{query}");
    }
    site.patch(&link, json!({"tags": ["big"]})).json(200);
    assert_eq!(site.list("tag=red"), ["off"]);
}

fn sorting_by_clicks_pages_through_clicked_and_unclicked_links(store: Store) {
    // Few matches are ranked in memory, and many by walking down the ranking.
    let site = Site::start(store);
    numbered(&site, 2500);
    let last = site.named("last");
    for slug in ["n7", "n7", "n7", "n70", "n70", "n2000", "last"] {
        site.visit(&format!("/{slug}"));
    }
    site.wait_for_clicks(&last, 1);
    let all = site.list("sort=clicks&limit=700");
    assert_eq!(all[..6], ["n7", "n70", "last", "n2000", "n2499", "n2498"]);
    assert_eq!((all.len(), all.last().unwrap().as_str()), (2501, "n0"));
    assert_eq!(site.list("sort=clicks&q=n7&limit=1")[..3], ["n7", "n70", "n799"]);
}
