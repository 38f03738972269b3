use brevi_testkit::on_both_stores;

use super::*;

on_both_stores![
    requests_are_limited_for_each_user_but_not_visits_or_reading_the_dashboard,
    each_new_link_takes_a_creation
];

fn requests_are_limited_for_each_user_but_not_visits_or_reading_the_dashboard(store: Store) {
    let (site, smtp) = with_mail(store);
    let (jwt, key) = (site.person("ann", &["--plan", "free"]), site.on_plan("ann", "free"));
    let first = key.post(LINKS, &url(1));
    assert_eq!(
        [first.header("ratelimit-policy"), first.header("ratelimit")],
        ["\"requests\";q=100;w=3600", "\"requests\";r=99;t=36"]
    );
    let passed =
        in_parallel(10, |n| (0..12).filter(|_| [&jwt, &key][n % 2].get(LINKS).status == 200).count());
    assert_eq!(passed.iter().sum::<usize>(), 99);
    let refused = key.get(STATS);
    refused.refusal(429, "RATE_LIMITED");
    assert!((1..=36).contains(&refused.header("retry-after").parse().unwrap()));
    assert_eq!(
        ["limit", "remaining", "reset"].map(|name| refused.header(&format!("ratelimit-{name}"))),
        ["100", "0", refused.header("retry-after")]
    );

    let browser = site.browser(&site.log_in("ann", PASSWORD));
    assert!((0..120).all(|_| browser.get(LINKS).status == 200 && site.follow(&first.json(201)).0 == 302));
    browser.post(LINKS, &url(2)).json(201);
    assert_eq!(jwt.send("POST", "/api/v1/auth/logout", "").status, 204);
    site.on_plan("bo", "free").get(LINKS).json(200);
    smtp.wait_for("ann@example.com", "limit");

    // Another node counts for itself, and finds that she has been told.
    let mut other = site.instance.serve();
    let there = other.client(text(&browser.post(KEYS, &json!({"name": "k"})).json(201), "key"));
    assert_eq!((0..110).filter(|_| there.get(LINKS).status == 429).count(), 10);
    other.stop();
    assert_eq!(
        column(&browser, "/api/v1/me/notices", "topic").iter().filter(|topic| *topic == "limits").count(),
        1
    );
    site.update_user("ann", json!({"plan": "premium"})).json(200);
    assert_eq!(key.get(LINKS).header("ratelimit-remaining"), "199");
}

fn each_new_link_takes_a_creation(store: Store) {
    let site = Site::start(store);
    site.named("taken");
    let ann = site.on_plan("ann", "free");
    let free = [json!({"url": "not a url"}), json!({"url": "example.com", "slug": "taken"}), url(0)];
    let reply =
        ann.post(BULK, &json!({"links": Vec::from_iter(free.into_iter().chain((0..22).map(url)))})).json(200);
    let codes = Vec::from_iter(
        reply["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(|result| result["error"]["code"].as_str().unwrap_or("")),
    );
    assert_eq!(codes, [&["INVALID_URL", "SLUG_TAKEN"][..], &[""; 21], &["RATE_LIMITED"; 2]].concat());
    for client in [ann.clone(), ann.with("idempotency-key", "k")] {
        let refused = client.post(LINKS, &url(99));
        refused.refusal(429, "RATE_LIMITED");
        assert_eq!(refused.header("ratelimit-policy"), "\"creations\";q=20;w=1800");
    }
    assert_eq!(items(&ann, LINKS).len(), 20);
}

#[test]
fn strangers_are_limited_by_address_and_ipv6_by_its_network() {
    let site = Site::start(Store::sqlite());
    let link = site.named("a");
    let from = |address: &str| site.visitor.with("x-forwarded-for", address);
    let passed = (0..6000).take_while(|n| from(&format!("2001:db8::{n:x}")).get(LINKS).status == 401).count();
    assert!((5000..5100).contains(&passed), "{passed}");
    assert!((0..3).any(|_| from("2001:db8::1").get("/api/v1/auth").status == 429));
    assert_eq!([from("2001:db8:0:1::1").get(LINKS).status, from("2001:db8::1").get("/a").status], [401, 302]);
    site.api.with("x-forwarded-for", "2001:db8::1").get(&path(&link)).json(200);
}
