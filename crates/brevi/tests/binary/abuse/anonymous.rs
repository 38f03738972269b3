use sha2::{Digest, Sha256};

use super::*;

on_both_stores![a_stranger_shortens_with_a_proof_of_work_and_manages_with_a_secret];

const CAPTCHA: &str = "/api/v1/public/captcha";
const PUBLIC: &str = "/api/v1/public/links";

fn switch(admin: &Client, enabled: bool) {
    admin.send("PUT", "/api/v1/admin/anonymous", json!({"enabled": enabled}).to_string()).json(200);
}

/// Every solution of `challenge`, or everything that is not one. The tests ask for 8 bits.
fn attempts(challenge: &str, solved: bool) -> impl Iterator<Item = String> {
    (0..).map(move |n| format!("{challenge}{n}")).filter(move |text| (Sha256::digest(text)[0] == 0) == solved)
}

fn solve(client: &Client) -> String {
    attempts(text(&client.get(CAPTCHA).json(200)["work"], "challenge"), true).next().unwrap()
}

fn a_stranger_shortens_with_a_proof_of_work_and_manages_with_a_secret(store: Store) {
    let site = Site::of(instance(store).with("BREVI_CAPTCHA_BITS", "8"));
    let (ann, bob) = (
        from(&site.visitor, "203.0.113.1").with("idempotency-key", "k"),
        from(&site.visitor, "203.0.113.2").with("idempotency-key", "k"),
    );
    let send =
        |who: &Client, url: &str, captcha: &str| who.post(PUBLIC, &json!({"url": url, "captcha": captcha}));
    let shorten = |who: &Client, url: &str| send(who, url, &solve(who));
    ann.get(CAPTCHA).refusal(403, "FORBIDDEN");
    send(&ann, "example.com", "x").refusal(403, "FORBIDDEN");
    switch(&site.api, true);
    assert!(site.visit("/").1.ends_with("/dashboard/public/shorten"));

    let work = &ann.get(CAPTCHA).json(200)["work"];
    let (challenge, forged) = (text(work, "challenge"), format!("f{}", text(work, "challenge")));
    for wrong in
        [String::new(), attempts(challenge, false).next().unwrap(), attempts(&forged, true).next().unwrap()]
    {
        send(&ann, "example.com", &wrong).refusal(400, "CAPTCHA_FAILED");
    }
    let solutions = Vec::from_iter(attempts(challenge, true).take(8));
    send(&ann, "not a url", &solutions[0]).refusal(400, "INVALID_URL");
    let mut replies = in_parallel(8, |n| send(&ann, "example.com", &solutions[n / 2]));
    replies.sort_by_key(|reply| reply.status);
    replies[1].refusal(400, "CAPTCHA_FAILED");
    let (hers, his) = (replies[0].json(201), shorten(&bob, "example.com").json(201));
    assert!(
        hers["short_url"] != his["short_url"]
            && hers["expires_at"].is_string()
            && site.follow(&hers).0 == 302
    );
    assert!(
        text(&hers, "manage_url")
            .ends_with(&format!("/dashboard/public/manage#token={}", text(&hers, "token")))
    );

    let own = format!("{PUBLIC}/{}", text(&hers, "token"));
    wait_until("her click", || ann.get(&own).json(200)["clicks"] == 1);
    let mixed = format!("{PUBLIC}/{}{}", &text(&his, "token")[..16], &text(&hers, "token")[16..]);
    ann.send("DELETE", &mixed, "").refusal(404, "NOT_FOUND");
    site.enter("block", "host", "bad.example");
    shorten(&bob, "bad.example").refusal(400, "DESTINATION_BLOCKED");
    ann.send("PATCH", &own, r#"{"url": "bad.example"}"#).refusal(400, "DESTINATION_BLOCKED");
    ann.send("PATCH", &own, r#"{"url": "example.org"}"#).json(200);
    assert_eq!(site.follow(&hers), found("https://example.org/"));

    site.set_plan("anonymous", json!({"creations": {"count": 2, "seconds": 3600}, "links": 5}));
    assert_eq!(
        [&ann, &ann, &ann, &bob, &bob].map(|who| shorten(who, "example.com").status),
        [201, 201, 429, 201, 403]
    );
    assert_eq!((items(&site.api, "/api/v1/admin/links").len(), site.list("").len()), (5, 0));
    assert!(site.instance.store.postgres.is_some() || !stored_bytes(&site.instance).contains("203.0.113"));

    switch(&site.api, false);
    assert_eq!(
        (site.follow(&hers).0, ann.send("DELETE", &own, "").status, site.follow(&hers).0),
        (302, 204, 410)
    );
}

#[test]
fn turnstile_has_to_vouch_for_this_site_and_this_form() {
    let cloudflare = Website::start(1, |asked| {
        let request: Value = serde_json::from_str(&asked.body).unwrap();
        let passed = |hostname, action| json!({"success": true, "hostname": hostname, "action": action, "error-codes": []});
        let reply = match (text(&request, "secret"), text(&request, "response")) {
            ("s3cret", "good") => passed("localhost", "shorten"),
            ("s3cret", "elsewhere") => passed("other.example", "shorten"),
            ("s3cret", "login") => passed("localhost", "login"),
            ("s3cret", "down") => json!({"success": false, "error-codes": ["internal-error"]}),
            _ => json!({"success": false, "error-codes": ["timeout-or-duplicate"]}),
        };
        page(200, reply.to_string())
    });
    let instance = instance(Store::sqlite())
        .with("BREVI_TURNSTILE_SITE_KEY", "site")
        .with("BREVI_TURNSTILE_SECRET", "s3cret");
    let site =
        Site::of(instance.with("BREVI_TURNSTILE_URL", format!("http://127.0.0.1:{}/", cloudflare.port)));
    switch(&site.api, true);
    assert_eq!(site.visitor.get(CAPTCHA).json(200), json!({"work": null, "turnstile": "site"}));
    let status = |token| site.visitor.post(PUBLIC, &json!({"url": "example.com", "captcha": token})).status;
    assert_eq!(["good", "elsewhere", "login", "used", "down"].map(status), [201, 400, 400, 400, 503]);
    let admits_cloudflare =
        |path| site.visitor.get(path).header("content-security-policy").contains("cloudflare");
    assert_eq!(["/dashboard/public/shorten", "/dashboard/login"].map(admits_cloudflare), [true, false]);
}

#[test]
fn the_form_is_public_though_the_dashboard_is_not() {
    let site = Site::of(
        instance(Store::sqlite())
            .with("BREVI_ADMIN_URL", "http://admin.example")
            .with("BREVI_CAPTCHA_BITS", "8"),
    );
    let statuses = || {
        ["/dashboard/public/shorten", CAPTCHA, "/dashboard/login", "/api/v1/auth"]
            .map(|path| site.visit(path).0)
    };
    assert_eq!(statuses(), [200, 403, 404, 404]);
    switch(&site.api.with("host", "admin.example"), true);
    assert_eq!(statuses(), [200, 200, 404, 404]);
    site.visitor.post(PUBLIC, &json!({"url": "example.com", "captcha": solve(&site.visitor)})).json(201);
}
