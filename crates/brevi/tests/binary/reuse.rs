use std::collections::HashSet;

use brevi_testkit::{Store, on_both_stores};
use serde_json::json;

use crate::site::*;

on_both_stores![
    only_a_plain_request_gets_a_plain_active_link,
    parallel_requests_on_two_servers_get_one_link,
    parallel_creates_get_distinct_codes,
];

fn only_a_plain_request_gets_a_plain_active_link(store: Store) {
    let site = Site::start(store);
    let plain = json!({"url": "https://example.com/a"});
    let link = site.create(plain.clone());
    assert_eq!(site.api.post(LINKS, &json!({"url": " EXAMPLE.com:443/a ", "tags": []})).json(200), link);
    for (field, value) in
        [("reuse", json!(false)), ("title", json!("T")), ("slug", json!("s")), ("permanent", json!(true))]
    {
        assert_ne!(site.create(json!({"url": "https://example.com/a", field: value}))["id"], link["id"]);
    }
    site.patch(&link, json!({"disabled": true})).json(200);
    let second = site.create(plain.clone());
    site.patch(&second, json!({"url": "https://example.com/b"})).json(200);
    site.delete(&site.create(plain.clone()));
    site.create(plain);
}

fn parallel_requests_on_two_servers_get_one_link(store: Store) {
    let site = Site::start(store);
    let other = site.instance.serve();
    let clients = [site.api.clone(), other.client(&site.key)];
    let replies = in_parallel(40, |n| clients[n % 2].post(LINKS, &json!({"url": "https://example.com/"})));
    assert_eq!(replies.iter().filter(|reply| reply.status == 201).count(), 1);
    let slugs: HashSet<_> =
        replies.iter().map(|reply| reply.json(reply.status)["slug"].to_string()).collect();
    assert_eq!((slugs.len(), site.list("").len()), (1, 1));
}

fn parallel_creates_get_distinct_codes(store: Store) {
    let site = Site::start(store);
    let links = in_parallel(50, |n| site.create(json!({"url": format!("https://example.com/{n}")})));
    assert_eq!(HashSet::<_>::from_iter(links.iter().map(|link| text(link, "slug"))).len(), 50);
    for (n, link) in links.iter().enumerate() {
        assert_eq!(text(link, "slug").chars().filter(char::is_ascii_alphanumeric).count(), 7);
        assert_eq!(site.follow(link), found(&format!("https://example.com/{n}")));
    }
}
