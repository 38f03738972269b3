use super::*;

#[test]
fn pages_and_replies_are_guarded_and_cors_is_closed() {
    let site = Site::start(Store::sqlite());
    let api = site.api.with("origin", "https://app.example.com");
    for reply in [
        api.get(LINKS),
        api.get("/api/v1/nothing"),
        api.get("/dashboard"),
        api.get("/nothing"),
        api.get("/health"),
        api.send("OPTIONS", LINKS, ""),
    ] {
        assert_eq!(
            [reply.header("x-content-type-options"), reply.header("x-frame-options")],
            ["nosniff", "DENY"]
        );
        assert!(
            reply.header("content-security-policy").starts_with("default-src 'none';")
                && reply.header("cache-control").contains("no-store")
        );
        assert_eq!(
            [reply.header("strict-transport-security"), reply.header("access-control-allow-origin")],
            ["", ""]
        );
    }
    site.named("a");
    assert_eq!(site.visitor.get("/a").header("referrer-policy"), "");
}

#[test]
fn https_brings_hsts_and_listed_origins_may_call() {
    let settings = instance(Store::sqlite())
        .with("BREVI_BASE_URL", "https://s.example.com")
        .with("BREVI_CORS_ORIGINS", "https://App.example.com/");
    let site = Site::of(settings);
    site.person("ann", &[]);
    let from = |origin: &str| site.visitor.with("origin", origin).with("sec-fetch-site", "cross-site");
    let ask = |origin| {
        from(origin)
            .with("access-control-request-method", "PATCH")
            .with("access-control-request-headers", "authorization")
            .send("OPTIONS", LINKS, "")
    };
    let allowed = ask("https://app.example.com");
    assert_eq!(
        ["origin", "methods", "headers", "credentials"]
            .map(|name| allowed.header(&format!("access-control-allow-{name}"))),
        ["https://app.example.com", "PATCH", "authorization", ""]
    );
    assert_eq!(ask("https://example.net").header("access-control-allow-origin"), "");
    let login =
        from("https://app.example.com").post(LOGIN, &json!({"email": email("ann"), "password": PASSWORD}));
    assert!(
        login.header("set-cookie").starts_with("__Host-") && login.header("set-cookie").contains("Secure")
    );
    for reply in [login, site.visitor.get("/nothing")] {
        assert_eq!(reply.header("strict-transport-security"), "max-age=31536000");
    }
    assert!(site.instance.run(&["serve", "--cors-origins", "*"]).stderr.contains("cors-origins"));
}
