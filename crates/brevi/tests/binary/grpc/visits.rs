use super::*;

on_both_stores![a_redirect_needs_no_credentials_and_counts_a_person, a_link_that_has_ended_says_why];

fn a_redirect_needs_no_credentials_and_counts_a_person(store: Store) {
    let site = Site::start(store);
    let rules = json!([{"when": {"os": ["iOS"]}, "url": to("ios")}]);
    site.create(json!({"url": to("a"), "slug": "café/menu", "forward_query": true, "rules": rules}));
    let iphone =
        "Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X) Version/17.0 Mobile/15E148 Safari/604.1";
    for (mut request, wanted) in [
        (json!({}), "a"),
        (json!({"query": "?q=x y", "referrer": "https://news.example/"}), "a?q=x%20y"),
        (json!({"user_agent": iphone}), "ios"),
        (json!({"user_agent": "Googlebot/2.1"}), "a"),
    ] {
        request["slug"] = "café/menu".into();
        let visitor = stranger(&site).with("x-forwarded-for", "81.2.69.142");
        assert_eq!(visitor.call(REDIRECT, request)["originalUrl"], to(wanted));
    }
    let stats = site.stats(STATS, 4);
    assert_eq!([&stats["clicks"], &stats["bots"]], [3, 1]);
    assert_eq!([by(&stats, "country"), by(&stats, "referrer")], ["GB=3", "direct=2 news.example=1"]);
}

fn a_link_that_has_ended_says_why(store: Store) {
    let site = Site::start(store);
    let visitor = stranger(&site);
    site.create(json!({"url": to("a"), "slug": "once", "max_clicks": 1}));
    site.create(json!({"url": to("a"), "slug": "off", "disabled": true}));
    site.create(json!({"url": to("a"), "slug": "later", "starts_at": "2099-01-01T00:00:00Z"}));
    site.delete(&site.named("gone"));
    admin(&site).call(CREATE, json!({"original_url": to("a"), "custom_slug": "brief", "ttl_seconds": 1}));
    site.create(json!({"url": "https://bad.example/", "slug": "bad"}));
    site.enter("block", "host", "bad.example");
    assert_eq!(visitor.call(REDIRECT, slug("once"))["originalUrl"], to("a"));
    wait_until("the links to end", || ["/brief", "/bad"].iter().all(|path| site.visit(path).0 == 410));
    for (name, code, reason) in [
        ("once", FAILED_PRECONDITION, "LINK_USED_UP"),
        ("off", FAILED_PRECONDITION, "LINK_DISABLED"),
        ("brief", FAILED_PRECONDITION, "LINK_EXPIRED"),
        ("bad", FAILED_PRECONDITION, "LINK_BLOCKED"),
        ("gone", NOT_FOUND, "LINK_DELETED"),
        ("later", NOT_FOUND, "NOT_FOUND"),
        ("never", NOT_FOUND, "NOT_FOUND"),
    ] {
        visitor.refusal(REDIRECT, json!({"slug": name, "accept_warning": true}), code, reason);
    }
    admin(&site).refusal(
        CREATE,
        json!({"original_url": "bad.example/b"}),
        INVALID_ARGUMENT,
        "DESTINATION_BLOCKED",
    );
}

#[test]
fn a_password_is_needed_and_wrong_ones_are_throttled() {
    let site = Site::start(Store::sqlite());
    let link =
        admin(&site).call(CREATE, json!({"original_url": to("a"), "custom_slug": "a", "password": "sesame"}));
    let (visitor, with) = (stranger(&site), |password| json!({"slug": "a", "password": password}));
    visitor.refusal(REDIRECT, slug("a"), UNAUTHENTICATED, "PASSWORD_REQUIRED");
    visitor.refusal(REDIRECT, with("barley"), PERMISSION_DENIED, "WRONG_CREDENTIALS");
    assert_eq!(visitor.call(REDIRECT, with("sesame"))["originalUrl"], to("a"));
    let mut refusals = (0..30).map(|_| visitor.try_call(REDIRECT, with("barley")).unwrap_err());
    let throttled = refusals.find(|refused| refused.code != PERMISSION_DENIED).unwrap();
    assert!(throttled.code == RESOURCE_EXHAUSTED && !throttled.retry_delay.is_empty(), "{throttled:?}");
    site.wait_for_clicks(&link, 1);
}

#[test]
fn a_suspect_link_leads_on_only_once_its_warning_is_accepted() {
    let site = Site::start(Store::sqlite());
    site.enter("warn", "host", "odd.example");
    let url = "https://odd.example/";
    let open = site.create(json!({"url": url, "slug": "open"}));
    let locked = site.create(json!({"url": url, "slug": "locked", "password": "sesame"}));
    let visitor = stranger(&site);
    for request in [slug("open"), json!({"slug": "locked", "password": "sesame"})] {
        visitor.refusal(REDIRECT, request, FAILED_PRECONDITION, "LINK_SUSPECTED");
    }
    let accept = |slug, password| json!({"slug": slug, "password": password, "accept_warning": true});
    visitor.refusal(REDIRECT, accept("locked", ""), UNAUTHENTICATED, "PASSWORD_REQUIRED");
    visitor.refusal(REDIRECT, accept("locked", "barley"), PERMISSION_DENIED, "WRONG_CREDENTIALS");
    for (link, request) in [(open, accept("open", "")), (locked, accept("locked", "sesame"))] {
        assert_eq!(visitor.call(REDIRECT, request)["originalUrl"], url);
        site.wait_for_clicks(&link, 1);
    }
}

#[test]
fn a_domain_has_its_own_slugs_and_its_own_page_for_unknown_ones() {
    let site = Site::start(Store::sqlite());
    let domain = site.api.post("/api/v1/domains", &json!({"host": "go.example.org"})).json(201);
    let landing = json!({"not_found_url": to("lost")}).to_string();
    site.api.send("PATCH", &format!("/api/v1/domains/{}", text(&domain, "id")), landing).json(200);
    site.named("a");
    admin(&site)
        .call(CREATE, json!({"original_url": to("added"), "custom_slug": "a", "domain": "go.example.org"}));
    let at = |domain, slug| json!({"domain": domain, "slug": slug});
    for method in [REDIRECT, INFO] {
        assert_eq!(admin(&site).call(method, at("go.example.org", "a"))["originalUrl"], to("added"));
        assert_eq!(admin(&site).call(method, slug("a"))["originalUrl"], to("a"));
    }
    stranger(&site).refusal(REDIRECT, at("other.example", "a"), NOT_FOUND, "NOT_FOUND");
    assert_eq!(stranger(&site).call(REDIRECT, at("go.example.org", "never"))["originalUrl"], to("lost"));
}
