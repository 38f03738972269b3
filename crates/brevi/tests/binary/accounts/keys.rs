use brevi_testkit::{on_both_stores, wait_until};

use super::*;

on_both_stores![a_key_is_shown_once_and_can_do_no_more_than_its_maker, commands_manage_keys_and_users];

fn a_key_is_shown_once_and_can_do_no_more_than_its_maker(store: Store) {
    let site = Site::start(store);
    let (ann, soon) = (site.person("ann", &[]), jiff::Timestamp::now() + jiff::SignedDuration::from_secs(5));
    let (once, request) = (
        ann.with("idempotency-key", "1"),
        json!({"name": "CI", "scopes": ["links:read", "account:manage"], "expires_at": soon}),
    );
    let made = once.post(KEYS, &request).json(201);
    once.post(KEYS, &request).refusal(409, "IDEMPOTENCY_CONFLICT");
    let key = site.server.client(text(&made, "key"));
    assert_eq!(column(&key, KEYS, "name"), ["CI", "command line"]);
    assert!(!ann.get(KEYS).text.contains(&text(&made, "key")[8..]));
    assert!(key.post(LINKS, &url(1)).refusal(403, "FORBIDDEN").1.contains("links:write"));
    key.get(STATS).refusal(403, "FORBIDDEN");
    key.post(KEYS, &json!({"name": "more", "scopes": ["links:write"]})).refusal(403, "FORBIDDEN");
    key.post(KEYS, &json!({"name": "longer", "expires_at": "2100-01-01T00:00:00Z"}))
        .refusal(400, "INVALID_REQUEST");
    let child = key.post(KEYS, &json!({"name": "child"})).json(201);
    assert_eq!((&child["scopes"], &child["expires_at"]), (&json!(["links:read"]), &made["expires_at"]));
    ann.post(KEYS, &json!({"name": "up", "scopes": ["instance:admin"]})).refusal(403, "FORBIDDEN");
    for (field, bad) in [
        ("name", json!({"name": " "})),
        ("scopes", json!({"name": "k", "scopes": []})),
        ("scopes[0]", json!({"name": "k", "scopes": ["all"]})),
    ] {
        assert_eq!(ann.post(KEYS, &bad).refusal(400, "INVALID_REQUEST").0, field);
    }
    site.user("bo").send("DELETE", &format!("{KEYS}/{}", text(&made, "id")), "").refusal(404, "NOT_FOUND");

    let (theirs, usual) =
        (ann.post(LINKS, &url(2)).json(201), site.api.post(KEYS, &json!({"name": "usual"})).json(201));
    let usual = site.server.client(text(&usual, "key"));
    usual.get(&path(&theirs)).refusal(404, "NOT_FOUND");
    usual.with("x-workspace", "ann").get(LINKS).refusal(403, "FORBIDDEN");
    let reader = site
        .api
        .post(KEYS, &json!({"name": "reader", "scopes": ["links:read", "links:write", "instance:read"]}))
        .json(201);
    let reader = site.server.client(text(&reader, "key"));
    assert_eq!(
        [reader.get(&path(&theirs)).status, reader.send("DELETE", &path(&theirs), "").status],
        [200, 403]
    );
    let parent =
        ann.post(KEYS, &json!({"name": "parent", "scopes": ["links:read", "account:manage"]})).json(201);
    let orphan = site.server.client(text(&parent, "key")).post(KEYS, &json!({"name": "orphan"})).json(201);
    assert_eq!(ann.send("DELETE", &format!("{KEYS}/{}", text(&parent, "id")), "").status, 204);
    site.server.client(text(&orphan, "key")).get(LINKS).refusal(401, "UNAUTHORIZED");
    wait_until("the key to expire", || key.get(LINKS).status == 401);
    assert!(jiff::Timestamp::now() >= soon);
}

fn commands_manage_keys_and_users(store: Store) {
    let site = Site::start(store);
    let run = |line: &str| site.instance.output(&Vec::from_iter(line.split(' ')));
    let key = site
        .server
        .client(&run("key create --email ann@example.com --name report --scopes stats:read --days 7"));
    assert_eq!([key.get(STATS).status, key.get(LINKS).status], [200, 403]);
    let listed: Value = serde_json::from_str(&run("key list --email ann@example.com")).unwrap();
    assert!(listed["name"] == "report" && listed["expires_at"].is_string());
    run(&format!("key revoke {}", text(&listed, "id")));
    wait_until("the revocation to hold", || key.get(STATS).status == 401);
    let token = token_in(&run("user invite --email bo@example.com --role analytics"));
    assert_eq!(
        site.visitor
            .post("/api/v1/auth/invitation", &json!({"token": token, "password": PASSWORD}))
            .json(200)["user"]["role"],
        "analytics"
    );
    assert!(
        run("user update --email bo@example.com --plan premium --banned true").contains(r#""banned":true"#)
    );
    assert!(
        run(r#"plan set team {"links":5}"#).contains(r#""links":5"#) && run("plan list").lines().count() == 5
    );
    run("key create --email bo@example.com --workspace ann");
    assert_eq!(site.instance.run(&["user", "erase", "--email", "ann@example.com"]).code, 1);
    run("workspace member --workspace ann --email bo@example.com --role owner");
    assert!(
        run("workspace members --workspace ann").matches("owner").count() == 2
            && run("audit --email bo@example.com").contains("member.updated")
    );
    run("user erase --email ann@example.com");
    assert!(!run("workspace list").contains("ann"));
    assert_eq!((run("user list").lines().count(), run("user list BO@").lines().count()), (2, 1));
    assert_eq!(site.instance.run(&["user", "erase", "--email", "admin@example.com"]).code, 1);
}
