use std::time::{Duration, Instant};

use super::*;

on_both_stores![
    a_listed_destination_is_refused_wherever_it_is_given,
    existing_links_are_blocked_and_freed_with_the_list,
    a_suspect_link_warns_before_it_leads_on,
];

fn a_listed_destination_is_refused_wherever_it_is_given(store: Store) {
    let site = Site::start(store);
    let link = site.to("https://old.example/");
    site.patch(&link, json!({"url": "https://good.example/"})).json(200);
    for host in ["https://Bad.Example/", "*.bücher.example", "old.example", "203.0.113.9"] {
        site.enter("block", "host", host);
    }
    site.enter("block", "url", "https://docs.example/d/1?a=b");
    site.enter("allow", "host", "safe.bad.example");
    site.enter("block", "url", "safe.bad.example/worse");
    let refused = "bad.example http://a.b.BAD.example.:81/x xn--bcher-kva.example http://3405803785/ \
        http://docs.example//d/./%2531?a=%62#x safe.bad.example/worse";
    refused.split(' ').for_each(|url| assert!(site.refuses(url), "{url}"));
    let taken = "notbad.example bad.example.org docs.example docs.example/d/1 docs.example/d/12?a=b a.safe.bad.example";
    taken.split(' ').for_each(|url| assert!(!site.refuses(url), "{url}"));

    let field = |reply: brevi_testkit::Reply| reply.refusal(400, "DESTINATION_BLOCKED").0;
    assert_eq!(field(site.patch(&link, json!({"url": "bad.example"}))), "url");
    assert_eq!(field(site.patch(&link, json!({"fallback_url": "bad.example"}))), "fallback_url");
    let rules = json!([{"when": {"os": ["iOS"]}, "url": "bad.example"}]);
    assert_eq!(field(site.api.post(LINKS, &json!({"url": "good.example", "rules": rules}))), "rules");
    assert_eq!(field(site.api.send("POST", &format!("{}/history/1/restore", path(&link)), "")), "url");
    let domain = format!("/api/v1/domains/{}", column(&site.api, "/api/v1/domains", "id")[0]);
    assert_eq!(
        field(site.api.send("PATCH", &domain, r#"{"not_found_url": "bad.example"}"#)),
        "not_found_url"
    );
    let outcomes =
        site.bulk(["good.example/1", "bad.example", "good.example/2"].map(|url| json!({"url": url})));
    assert_eq!(
        Vec::from_iter(outcomes.iter().map(|outcome| outcome["link"].is_object())),
        [true, false, true]
    );
    let command = site.instance.run(&["shorten", "bad.example/cli"]);
    assert!(command.code == 1 && command.stderr.contains("block list"), "{command:?}");

    site.api.send("PATCH", &domain, r#"{"not_found_url": "later.example"}"#).json(200);
    site.enter("block", "host", "later.example");
    assert_eq!(site.visit("/unknown").0, 410);

    let judged =
        site.api.post(&format!("{SCREENING}/check"), &json!({"url": "WWW.bad.example/%61"})).json(200);
    assert_eq!(
        [&judged["canonical"], &judged["entry"]["value"], &judged["flag"]["level"]],
        ["www.bad.example/a", "bad.example", "blocked"]
    );
    let half_good =
        json!({"subject": "host", "action": "block", "values": ["fine.example", "docs.example/a/page"]});
    assert_eq!(site.api.post(ENTRIES, &half_good).refusal(400, "INVALID_REQUEST").0, "values[1]");
    assert!(!site.refuses("fine.example"));
    assert_eq!(column(&site.api, &format!("{ENTRIES}?action=allow"), "value"), ["safe.bad.example"]);
}

fn existing_links_are_blocked_and_freed_with_the_list(store: Store) {
    let site = Site::start(store);
    let ann = site.user("ann");
    let hers = |link: Value| ann.post(LINKS, &link).json(201);
    let (bad, moved) = (hers(json!({"url": "a.bad.example"})), hers(json!({"url": "bad.example/2"})));
    let (good, by_rule) = (
        hers(json!({"url": "good.example"})),
        hers(json!({"url": "good.example", "fallback_url": "bad.example"})),
    );
    site.bulk(
        (0..2500).map(
            |n| json!({"url": format!("https://{}.example/{n}", ["bad", "good"][usize::from(n % 5 > 0)])}),
        ),
    );
    site.warm(&bad);
    let statuses = || [&bad, &by_rule, &good].map(|link| site.follow(link).0);

    let entry = site.enter("block", "host", "bad.example");
    assert_eq!((statuses(), site.list("status=blocked&limit=1000").len()), ([410, 410, 302], 500));
    for path in [slug(&bad), slug(&bad) + "+"] {
        let text = site.visitor.get(&path).text;
        assert!(
            text.contains("blocked") && !text.contains("bad.example") && !text.contains("Google"),
            "{text}"
        );
    }
    let read = site.read(&bad);
    assert_eq!(
        (&read["status"], &read["flag"]["source"], &read["version"]),
        (&json!("blocked"), &json!("list"), &json!(1))
    );
    assert_eq!(column(&ann, "/api/v1/me/notices", "topic"), ["blocked_links"]);
    let edit = |link: &Value, change: Value| {
        ann.send("PATCH", &path(link), change.to_string()).json(200)["status"].clone()
    };
    assert_eq!(
        [edit(&moved, json!({"title": "a"})), edit(&moved, json!({"url": "good.example/2"}))],
        ["blocked", "active"]
    );
    site.remove(&entry);
    assert_eq!((statuses(), site.list("status=blocked").len()), ([302; 3], 0));
    let history = column(&ann, &format!("{}/history", path(&bad)), "kind");
    assert_eq!(history, ["link.cleared", "link.blocked", "link.created"]);

    assert_eq!(site.rule(&good, "block")["flag"], json!({"level": "blocked", "source": "admin"}));
    assert_eq!(edit(&good, json!({"url": "other.example", "disabled": false})), "blocked");
    let entry = site.enter("block", "user", "Ann@example.com");
    assert_eq!(statuses(), [410; 3]);
    ann.post(LINKS, &json!({"url": "good.example/3"})).refusal(403, "FORBIDDEN");
    site.api
        .post(&format!("/api/v1/admin/links/{}/ruling", text(&bad, "id")), &json!({"ruling": "clear"}))
        .refusal(409, "CONFLICT");
    site.remove(&entry);
    assert_eq!(statuses(), [302, 302, 410]);

    site.enter("block", "host", "bad.example");
    assert_eq!([&site.rule(&bad, "clear")["status"], &site.rule(&good, "clear")["status"]], ["active"; 2]);
    let overview = site.api.get(SCREENING).json(200);
    assert_eq!(
        (statuses(), &overview["blocked"], &overview["rescanning"]),
        ([302, 410, 302], &json!(501), &json!(false))
    );
}

fn a_suspect_link_warns_before_it_leads_on(store: Store) {
    let site = Site::start(store);
    let earlier = site.create(
        json!({"url": "https://odd.example/secret", "permanent": true, "preview": {"title": "Your bank"}}),
    );
    site.warm(&earlier);
    let entry = site.enter("warn", "host", "odd.example");
    let (link, locked) = (
        site.to("https://www.odd.example/a"),
        site.create(json!({"url": "odd.example/b", "password": "sesame"})),
    );
    assert_eq!(column(&site.api, "/api/v1/admin/links?flag=warned", "status"), ["active"; 3]);
    let warning = site.visitor.get(&slug(&link));
    assert!(
        warning.status == 200
            && warning.text.contains(">www.odd.example<")
            && warning.text.contains("Continue anyway"),
        "{warning:?}"
    );
    let unfurled = site.visitor.with("user-agent", "WhatsApp/2.23").get(&slug(&earlier));
    assert!(unfurled.status == 200 && !unfurled.text.contains("Your bank"));
    assert!(site.visitor.get(&(slug(&link) + "+")).text.contains("suspected"));
    let go_on = || site.visitor.send("POST", &slug(&link), "warned=yes");
    assert_eq!(go_on().header("location"), "https://www.odd.example/a");
    site.wait_for_clicks(&link, 1);

    assert!(!site.visitor.get(&slug(&locked)).text.contains("odd.example"));
    assert!(!site.visitor.send("POST", &slug(&locked), "warned=yes").text.contains("odd.example"));
    let opened = site.visitor.send("POST", &slug(&locked), "password=sesame");
    assert!(opened.status == 200 && opened.text.contains(r#"href="https://odd.example/b""#), "{opened:?}");

    site.remove(&entry);
    assert_eq!((site.follow(&earlier).0, go_on().status), (301, 303));
}

#[test]
fn only_an_admin_gets_a_slug_that_looks_like_a_brand() {
    let site = Site::start(Store::sqlite());
    let ann = site.user("ann");
    let link = ann.post(LINKS, &json!({"url": "example.com", "slug": "paypal-old"})).json(201);
    site.enter("block", "brand", "PayPal");
    for slug in ["PAYPAL", "paypaI", "раураl-login"] {
        let refusal =
            ann.post(LINKS, &json!({"url": "example.com", "slug": slug})).refusal(400, "SLUG_RESERVED");
        assert!(refusal.1.contains("PayPal"));
        ann.send("PATCH", &path(&link), json!({"slug": slug}).to_string()).refusal(400, "SLUG_RESERVED");
        ann.post(&format!("{}/aliases", path(&link)), &json!({"slug": slug})).refusal(400, "SLUG_RESERVED");
        assert_eq!(
            ann.get(&format!("/api/v1/slugs/check?slug={}", escape(slug))).json(200)["available"],
            false
        );
    }
    ann.send("PATCH", &path(&link), r#"{"title": "Still mine"}"#).json(200);
    site.named("paypal");
}

#[test]
fn a_guesser_waits_and_a_neighbour_still_gets_every_link() {
    let site = Site::start(Store::sqlite());
    let (cached, _) = (site.named("cached"), site.named("cold"));
    site.warm(&cached);
    let timed = |address: &str, path: &str| {
        let start = Instant::now();
        (from(&site.visitor, address).get(path).status, start.elapsed())
    };
    (0..101).for_each(|n| assert_eq!(timed(&format!("2001:db8::{n}"), &format!("/guess{n}")).0, 404));
    for (path, status) in [("/guess", 404), ("/cold", 302)] {
        let (answer, time) = timed("2001:db8::ffff", path);
        assert!(answer == status && time >= Duration::from_secs(1), "{path}: {answer} after {time:?}");
    }
    // Were these held up as well, the quickest of them would take a second too.
    for (address, path) in [("2001:db8::1", "/cached"), ("2001:db8:1::1", "/guess")] {
        assert!((0..20).any(|_| timed(address, path).1 < Duration::from_secs(1)), "{address}");
    }
}
