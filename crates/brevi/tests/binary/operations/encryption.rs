use brevi_testkit::{Rabbit, Valkey};

use super::*;

on_both_stores![keys_are_brought_in_rotated_and_taken_out_while_links_work];

const KEYS: &str = "BREVI_ENCRYPTION_KEYS";

fn key(digit: &str) -> String {
    digit.repeat(64)
}

/// Puts a destination in each place that can have one. Returns a link, and the texts that must not be found.
fn fill(site: &Site, hook: &Website) -> (Value, Vec<String>) {
    let webhook =
        json!({"url": format!("http://127.0.0.1:{}/hidden-hook", hook.port), "events": ["url.created"]});
    let secret = text(&site.api.post("/api/v1/webhooks", &webhook).json(201), "secret").to_owned();
    let rules = json!([{"when": {"os": ["iOS"]}, "url": "example.com/hidden-rule"}]);
    let link = json!({"url": "example.com/hidden-first", "title": "Visible", "rules": rules, "fallback_url": "example.com/hidden-fallback"});
    let link = site.api.with("idempotency-key", "k").post(LINKS, &link).json(201);
    site.patch(&link, json!({"url": "example.com/hidden-second"})).json(200);
    site.create(json!({"url": "example.com/hidden-plain"}));
    let domain = format!("/api/v1/domains/{}", column(&site.api, "/api/v1/domains", "id")[0]);
    site.api.send("PATCH", &domain, r#"{"root_url": "example.com/hidden-root"}"#).json(200);
    site.enter("allow", "url", "example.com/hidden-entry");
    site.visitor.post(
        "/api/v1/public/reports",
        &json!({"short_url": link["short_url"], "reason": "spam", "note": "hidden-note"}),
    );
    let totp = site
        .person("ann", &[])
        .post("/api/v1/me/totp", &json!({"password": crate::accounts::PASSWORD}))
        .json(200);
    wait_until("the webhook", || hook.asked("/").iter().any(|asked| asked.body.contains("hidden-plain")));
    (link, vec!["hidden-".into(), secret["whsec_".len()..].into(), text(&totp, "secret").into()])
}

fn database(site: &Site) -> String {
    site.instance
        .store
        .postgres
        .as_ref()
        .map_or_else(|| stored_bytes(&site.instance), |postgres| postgres.dump())
}

#[test]
fn no_store_queue_or_backup_holds_the_plain_text() {
    let (rabbit, valkey, hook) = (Rabbit::start(), Valkey::start(), Website::start(1, |_| Page::empty(200)));
    rabbit.bind("mine", "brevi.events", "url.*");
    let instance = instance(Store::postgres())
        .with("BREVI_AMQP_URL", rabbit.url())
        .with("BREVI_REDIS_URL", valkey.url());
    let site = Site::without_worker(instance.with(KEYS, key("a")).with("BREVI_FETCH_NETWORKS", "127.0.0.1"));
    let deferred = site
        .api
        .with("prefer", "respond-async")
        .post(LINKS, &json!({"url": "example.com/hidden-deferred"}))
        .json(202);
    assert_eq!(site.follow(&deferred), found("https://example.com/hidden-deferred"));
    let queue = crate::cluster::queue(&site, "links");
    let (queued, waiting) = (rabbit.take(&queue).remove(0).1, valkey.dump());
    rabbit.publish(&queue, &queued);

    let worker = Server::start(site.instance.command(&[], &["serve", "--role", "worker"]));
    let (link, secrets) = fill(&site, &hook);
    site.warm(&link);
    wait_until("the copy in Valkey", || holds(&valkey.dump(), text(&link, "slug")));
    wait_until("the deferred link", || site.api.get(&path(&deferred)).text.contains("hidden-deferred"));
    let mut events = Vec::new();
    wait_until("the events", || {
        events.extend(rabbit.take("mine").into_iter().flat_map(|(_, body)| body));
        holds(&events, "url.updated")
    });
    site.instance.output(&["backup", "b"]);
    let (backup, logs) = (unpacked(&site.instance.folder().join("b")), site.server.log() + &worker.log());
    assert!(
        holds(&backup, "Visible") && holds(&events, "Visible") && holds(&waiting, text(&deferred, "slug"))
    );
    let places = [database(&site).into(), backup, events, queued, waiting, valkey.dump(), logs.into()];
    for (index, place) in places.iter().enumerate() {
        secrets.iter().for_each(|secret| assert!(!holds(place, secret), "{secret} is in place {index}"));
    }
    let leak = "SELECT count(*) FROM instance, signing_keys k WHERE ascii(instance.secret) <> 1 OR ascii(k.secret) <> 1";
    assert_eq!(site.instance.store.postgres.as_ref().unwrap().run(leak), "0");
}

fn keys_are_brought_in_rotated_and_taken_out_while_links_work(store: Store) {
    let hook = Website::start(1, |_| Page::empty(200));
    let mut site = Site::of(instance(store).with("BREVI_FETCH_NETWORKS", "127.0.0.1"));
    let (link, secrets) = fill(&site, &hook);
    let is_plain = |site: &Site| Vec::from_iter(secrets.iter().map(|secret| database(site).contains(secret)));
    let check = |site: &Site| {
        assert_eq!(site.follow(&link), found("https://example.com/hidden-second"));
        assert_eq!(site.visit("/"), found("https://example.com/hidden-root"));
        site.api.post(LINKS, &json!({"url": "example.com/hidden-plain"})).json(200);
        assert_eq!(
            items(&site.api, &format!("{}/history", path(&link)))[0]["old"]["url"],
            "https://example.com/hidden-first"
        );
        let found = ["url=example.com/hidden-second", "q=https://example.com/hidden-second", "q=visib"]
            .map(|query| site.list(query).len());
        assert_eq!(
            (found, items(&site.api, "/api/v1/admin/reports")[0]["reports"][0]["note"].as_str()),
            ([1; 3], Some("hidden-note"))
        );
    };
    let restart = |mut site: Site, keys: &[&str]| {
        site.server.stop();
        site.instance = site.instance.with(KEYS, keys.join(","));
        site.serve_again();
        check(&site);
        site
    };
    let settle =
        |site: &Site| wait_until("the rotation", || site.server.log().contains("needs only the first"));
    assert_eq!(is_plain(&site), [true; 3]);

    site = restart(site, &[&key("a")]);
    settle(&site);
    assert_eq!((is_plain(&site), site.list("q=hidden").len()), (vec![false; 3], 0));
    for wrong in ["", &key("b")] {
        let outcome = site
            .instance
            .command(&[], &["serve", "--listen", "127.0.0.1:0"])
            .env(KEYS, wrong)
            .output()
            .unwrap();
        assert!(
            !outcome.status.success() && holds(&outcome.stderr, "BREVI_ENCRYPTION_KEYS does not hold"),
            "{outcome:?}"
        );
    }

    // A node that still encrypts with the old key keeps that from being retired.
    let mut behind = site.instance.command(&[], &["serve", "--role", "api"]);
    behind.env(KEYS, [key("a"), key("b")].join(","));
    let mut behind = Server::start(behind);
    site = restart(site, &[&key("b"), &key("a")]);
    let late = behind.client(&site.key).post(LINKS, &json!({"url": "example.com/hidden-late"})).json(201);
    assert!(site.instance.run(&["doctor"]).stdout.contains("not all data is under the first key"));
    behind.stop();
    settle(&site);
    site = restart(site, &[&key("b")]);
    assert_eq!(site.follow(&late), found("https://example.com/hidden-late"));

    site = restart(site, &["none", &key("b")]);
    settle(&site);
    site = restart(site, &[]);
    assert!(
        site.list("q=hidden").len() == 3
            && (site.instance.store.postgres.is_none() || !database(&site).contains('\u{1}'))
    );
}
