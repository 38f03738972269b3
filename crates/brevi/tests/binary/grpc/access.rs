use super::*;

on_both_stores![another_workspaces_slug_is_not_found];

#[test]
fn every_method_but_redirect_needs_a_valid_token() {
    let site = Site::start(Store::sqlite());
    for method in [CREATE, INFO, UPDATE, DELETE, USAGE, LIST, BATCH, STREAM] {
        stranger(&site).refusal(method, json!({}), UNAUTHENTICATED, "UNAUTHORIZED");
    }
    stranger(&site).bearer("wrong").refusal(LIST, json!({}), UNAUTHENTICATED, "UNAUTHORIZED");
}

#[test]
fn a_jwt_serves_until_its_session_ends_and_a_cookie_does_not() {
    let site = Site::start(Store::sqlite());
    let (email, password) = ("admin@example.com", "correct horse battery");
    let token = token_in(&site.instance.output(&["user", "reset", "--email", email]));
    site.visitor.post("/api/v1/auth/reset/confirm", &json!({"token": token, "password": password}));
    let login = site.visitor.post("/api/v1/auth/login", &json!({"email": email, "password": password}));
    let jwt = text(&login.json(200), "token").to_owned();
    let api = stranger(&site).bearer(&jwt);
    api.with("x-workspace", "default").call(CREATE, named("a"));
    assert_eq!(api.call(INFO, slug("a"))["originalUrl"], to("a"));
    let cookie = login.header("set-cookie").split(';').next().unwrap();
    stranger(&site).with("cookie", cookie).refusal(LIST, json!({}), UNAUTHENTICATED, "UNAUTHORIZED");
    assert_eq!(site.server.client(&jwt).send("POST", "/api/v1/auth/logout", "").status, 204);
    api.refusal(INFO, slug("a"), UNAUTHENTICATED, "UNAUTHORIZED");
}

#[test]
fn a_key_does_only_what_its_scopes_allow() {
    let site = Site::start(Store::sqlite());
    site.named("a");
    let key =
        site.instance.output(&["key", "create", "--email", "admin@example.com", "--scopes", "links:read"]);
    let reader = stranger(&site).bearer(&key);
    assert_eq!(reader.call(INFO, slug("a"))["slug"], "a");
    for (method, request) in [
        (CREATE, named("b")),
        (BATCH, json!({"requests": [named("b")]})),
        (UPDATE, slug("a")),
        (DELETE, slug("a")),
        (USAGE, slug("a")),
        (STREAM, slug("a")),
    ] {
        reader.refusal(method, request, PERMISSION_DENIED, "FORBIDDEN");
    }
}

fn another_workspaces_slug_is_not_found(store: Store) {
    let site = Site::start(store);
    let link = site.named("a");
    let ann = stranger(&site).bearer(&site.instance.key("ann@example.com", "user"));
    for method in [INFO, UPDATE, DELETE, USAGE, STREAM] {
        ann.refusal(method, slug("a"), NOT_FOUND, "NOT_FOUND");
    }
    ann.refusal(CREATE, named("a"), ALREADY_EXISTS, "SLUG_TAKEN");
    assert_eq!(ann.call(LIST, json!({}))["links"], json!([]));
    assert_eq!(site.read(&link), link);
}

#[test]
fn calls_share_their_limits_with_rest_and_visits_have_none() {
    let site = Site::start(Store::sqlite());
    let key = site.instance.output(&["key", "create", "--email", "ann@example.com", "--plan", "free"]);
    let (ann, rest) = (stranger(&site).bearer(&key), site.server.client(&key));
    let printed = String::from_utf8(ann.flags(&["-v"]).run(CREATE, named("ann-0")).stdout).unwrap();
    assert!(printed.contains("ratelimit-remaining: 99"), "{printed}");

    let batch = json!({"requests": Vec::from_iter((1..=20).map(|n| named(&format!("ann-{n}"))))});
    assert_eq!(ann.call(BATCH, batch)["results"][19]["error"]["reason"], "RATE_LIMITED");
    ann.refusal(CREATE, named("ann-21"), RESOURCE_EXHAUSTED, "RATE_LIMITED");

    assert!((0..100).any(|_| rest.get(LINKS).status == 429));
    let delay = ann.refusal(LIST, json!({}), RESOURCE_EXHAUSTED, "RATE_LIMITED").retry_delay;
    assert!((1..=36).contains(&delay.trim_end_matches('s').parse().unwrap()), "{delay}");
    assert_eq!(ann.call(REDIRECT, slug("ann-0"))["originalUrl"], to("ann-0"));
}
