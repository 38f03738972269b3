use super::*;

on_both_stores![a_link_is_made_read_changed_and_deleted, a_change_is_made_once_under_its_idempotency_key];

fn a_link_is_made_read_changed_and_deleted(store: Store) {
    let site = Site::start(store);
    let api = admin(&site);
    let made = api.call(
        CREATE,
        json!({"original_url": to("a"), "custom_slug": "a", "ttl_seconds": 3600, "is_permanent": true,
               "title": "First", "tags": ["one"], "max_clicks": 9}),
    );
    assert_eq!(made["shortUrl"], site.read(&made)["short_url"]);
    assert!((3599..=3601).contains(&(number(&made, "expiresAt") - number(&made, "createdAt"))), "{made}");
    assert_eq!(site.visit("/a").1, to("a"));
    site.wait_for_clicks(&made, 1);
    let info = api.call(INFO, slug("a"));
    assert_eq!([&info["createdAt"], &info["expiresAt"]], [&made["createdAt"], &made["expiresAt"]]);
    assert_eq!(["slug", "originalUrl", "clickCount"].map(|field| text(&info, field)), ["a", &to("a"), "1"]);
    assert_eq!([&info["isActive"], &info["link"]["isPermanent"]], [true, true]);

    let version = number(&info["link"], "version");
    let change = json!({"slug": "a", "original_url": to("b"), "new_slug": "b", "expires_at": 0, "max_clicks": 0,
                        "is_permanent": false, "if_version": version});
    let link = &api.call(UPDATE, change.clone())["link"];
    assert_eq!(
        ["slug", "title", "expiresAt", "maxClicks"].map(|field| text(link, field)),
        ["b", "First", "0", "0"]
    );
    assert_eq!(link["tags"], json!(["one"]));
    assert_eq!([site.visit("/a"), site.visit("/b")], [found(&to("b")), found(&to("b"))]);
    api.refusal(UPDATE, change, ABORTED, "VERSION_MISMATCH");
    api.call(UPDATE, json!({"slug": "b", "title": "", "tags": {}, "is_disabled": true}));
    let info = api.call(INFO, slug("b"));
    assert_eq!(
        json!([info["isActive"], info["link"]["title"], info["link"]["tags"]]),
        json!([false, "", []])
    );

    api.refusal(DELETE, json!({"slug": "b", "if_version": version}), ABORTED, "VERSION_MISMATCH");
    api.call(DELETE, slug("b"));
    assert_eq!(site.visit("/b").0, 410);
    assert_eq!(api.call(INFO, slug("b"))["link"]["status"], "deleted");
    api.refusal(UPDATE, json!({"slug": "b", "title": "Late"}), FAILED_PRECONDITION, "LINK_DELETED");
}

#[test]
fn a_plain_request_reuses_a_link_unless_it_asks_for_a_new_one() {
    let site = Site::start(Store::sqlite());
    let [first, again, new] = [false, false, true].map(|always_new| {
        admin(&site).call(CREATE, json!({"original_url": to("a"), "always_new": always_new}))
    });
    assert_eq!([&first["isReused"], &again["isReused"], &new["isReused"]], [false, true, false]);
    assert!(first["slug"] == again["slug"] && first["slug"] != new["slug"] && first["expiresAt"] == "0");
}

fn a_change_is_made_once_under_its_idempotency_key(store: Store) {
    let site = Site::start(store);
    let under = |key| admin(&site).with("idempotency-key", key);
    let request = json!({"original_url": to("a"), "ttl_seconds": 3600});
    let made = under("create").call(CREATE, request.clone());
    // The same lifetime now gives another expiry, which must not make it another request.
    wait_until("the next second", || jiff::Timestamp::now().as_second() > number(&made, "createdAt") + 1);
    assert_eq!(admin(&site).with("x-idempotency-key", "create").call(CREATE, request), made);
    let longer = json!({"original_url": to("a"), "ttl_seconds": 7200});
    under("create").refusal(CREATE, longer, FAILED_PRECONDITION, "IDEMPOTENCY_CONFLICT");

    let name = text(&made, "slug");
    for (method, request) in [
        (BATCH, json!({"requests": [named("b"), {"original_url": to("c"), "ttl_seconds": 60}]})),
        (UPDATE, json!({"slug": name, "new_slug": "renamed", "if_version": 1})),
        (DELETE, json!({"slug": name, "if_version": 2})),
    ] {
        assert_eq!(under(method).call(method, request.clone()), under(method).call(method, request));
    }
    site.restore(&made).json(200);
    under(DELETE).call(DELETE, json!({"slug": name, "if_version": 2}));
    assert_eq!(site.list("status=active").len(), 3);
}

#[test]
fn a_refusal_has_its_code_its_reason_and_the_field_as_the_message_names_it() {
    let site = Site::start(Store::sqlite());
    site.named("a");
    site.named("b");
    let bad = |reason| (INVALID_ARGUMENT, reason);
    let (invalid, taken) = (bad("INVALID_REQUEST"), (ALREADY_EXISTS, "SLUG_TAKEN"));
    for (method, request, (code, reason), field) in [
        (CREATE, json!({}), bad("INVALID_URL"), "original_url"),
        (CREATE, json!({"original_url": "javascript:1"}), bad("INVALID_URL"), "original_url"),
        (CREATE, named("a"), taken, "custom_slug"),
        (CREATE, named("api"), bad("SLUG_RESERVED"), "custom_slug"),
        (CREATE, named("a b"), bad("INVALID_SLUG"), "custom_slug"),
        (CREATE, json!({"original_url": to("a"), "ttl_seconds": -1}), invalid, "ttl_seconds"),
        (CREATE, json!({"original_url": to("a"), "domain": "no.example"}), invalid, "domain"),
        (CREATE, json!({"original_url": to(&"a".repeat(300_000))}), (RESOURCE_EXHAUSTED, "TOO_LARGE"), ""),
        (INFO, slug("none"), (NOT_FOUND, "NOT_FOUND"), "slug"),
        (UPDATE, json!({"slug": "a", "new_slug": "b"}), taken, "new_slug"),
        (UPDATE, json!({"slug": "a", "expires_at": i64::MAX.to_string()}), invalid, "expires_at"),
        (REDIRECT, json!({}), invalid, "slug"),
        (USAGE, json!({"time_zone": "Nowhere"}), invalid, "time_zone"),
        (USAGE, json!({"interval": "aeon"}), invalid, "interval"),
        (LIST, json!({"page_size": 1001}), invalid, "page_size"),
        (LIST, json!({"page_token": "?"}), invalid, "page_token"),
        (LIST, json!({"status": "odd"}), invalid, "status"),
    ] {
        let refused = admin(&site).refusal(method, request, code, reason);
        assert!(
            refused.field == field && !refused.request_id.is_empty() && !refused.message.is_empty(),
            "{refused:?}"
        );
    }
}
