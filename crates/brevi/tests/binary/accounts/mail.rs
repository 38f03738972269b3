use brevi_testkit::{on_both_stores, wait_until};

use super::*;

on_both_stores![
    a_public_sign_up_is_confirmed_by_mail_and_reveals_no_account,
    mail_outlasts_a_crash_and_a_mail_server_that_is_down,
    owners_are_told_once_before_links_expire
];

fn a_public_sign_up_is_confirmed_by_mail_and_reveals_no_account(store: Store) {
    let (site, smtp) = with_mail(store);
    let sign_up = |name: &str| {
        site.visitor.post("/api/v1/auth/signup", &json!({"email": email(name), "password": PASSWORD}))
    };
    sign_up("ann").refusal(403, "FORBIDDEN");
    site.api.send("PUT", "/api/v1/admin/settings", r#"{"signup": true}"#).json(200);
    let forget = |name: &str| site.visitor.post("/api/v1/auth/reset", &json!({"email": email(name)}));
    for reply in [sign_up("ann"), sign_up("admin"), forget("nobody"), forget("admin")] {
        assert_eq!((reply.status, reply.text.as_str()), (202, ""));
    }
    assert!(!smtp.wait_for("admin@example.com", "already").text.contains("token"));
    site.log_in("ann", PASSWORD).refusal(401, "WRONG_CREDENTIALS");
    let token = token_in(&smtp.wait_for("ann@example.com", "Confirm").text);
    let confirm = |password: &str| {
        site.visitor.post("/api/v1/auth/signup/confirm", &json!({"token": token, "password": password}))
    };
    confirm("the owner's own password").refusal(401, "WRONG_CREDENTIALS");
    site.visitor
        .post("/api/v1/auth/reset/confirm", &json!({"token": token, "password": PASSWORD}))
        .refusal(400, "INVALID_TOKEN");
    assert_eq!(confirm(PASSWORD).json(200)["user"]["plan"], "free");
    confirm(PASSWORD).refusal(400, "INVALID_TOKEN");

    assert_eq!([(); 3].map(|()| forget("ann").status), [202, 202, 429]);
    let reset = json!({"token": token_in(&smtp.wait_for("ann@example.com", "Reset").text), "password": "another password"});
    assert_eq!(site.visitor.post("/api/v1/auth/reset/confirm", &reset).status, 204);
    site.log_in("ann", "another password").json(200);
    smtp.wait_for("ann@example.com", "was changed");
    assert!(smtp.received("nobody@example.com", "").is_empty());
    for address in [
        "ann",
        "a@example.com\r\nBcc: b@example.com",
        "a@example.com, b@example.com",
        "A <a@example.com>",
        "a\0@example.com",
    ] {
        assert_eq!(
            site.visitor
                .post("/api/v1/auth/reset", &json!({"email": address}))
                .refusal(400, "INVALID_REQUEST")
                .0,
            "email"
        );
    }
}

fn mail_outlasts_a_crash_and_a_mail_server_that_is_down(store: Store) {
    let smtp = Smtp::reserve();
    let (url, certificate) =
        (format!("smtp://localhost:{}?tls=required", smtp.port), smtp.folder.path().join("cert.pem"));
    let settings = instance(store)
        .with("BREVI_SMTP_URL", url)
        .with("BREVI_MAIL_FROM", "Liens d’été <links@example.org>");
    let mut site = Site::of(settings.with("SSL_CERT_FILE", certificate.to_str().unwrap()));
    assert!(
        site.api.post("/api/v1/admin/invitations", &json!({"email": email("ann")})).json(201)["link"]
            .is_null()
    );
    wait_until("a second attempt", || site.server.log().matches("will be tried again").count() > 1);
    // The next attempt is planned a moment after the failure is logged.
    site.named("written-after");
    assert_eq!(site.api.get("/api/v1/admin/totals").json(200)["waiting_mail"], 1);
    site.server.kill();
    let smtp = smtp.start_with_tls();
    site.serve_again();
    let mail = smtp.wait_for("ann@example.com", "invitation");
    assert_eq!(mail.from, "links@example.org");
    site.visitor
        .post("/api/v1/auth/invitation", &json!({"token": token_in(&mail.text), "password": PASSWORD}))
        .json(200);
    wait_until("the outbox to empty", || site.api.get("/api/v1/admin/totals").json(200)["waiting_mail"] == 0);
    assert_eq!(smtp.received("ann@example.com", "").len(), 1);
}

fn owners_are_told_once_before_links_expire(store: Store) {
    let (site, smtp) = with_mail(store);
    let link = |slug: &str, seconds: i64| json!({"url": "https://example.com/", "slug": slug, "expires_at": jiff::Timestamp::now() + jiff::SignedDuration::from_secs(seconds)});
    let made =
        site.bulk([link("soon", 8), link("tonight", 3600), link("gone", 3600), link("later", 10 * 86_400)]);
    site.delete(&made[2]["link"]);
    let text = smtp.wait_for("admin@example.com", "about to expire").text;
    assert_eq!(
        ["/soon", "/tonight", "/gone", "/later"].map(|slug| text.contains(slug)),
        [true, true, false, false],
        "{text}"
    );
    site.create(link("next", 3));
    wait_until("the link to expire", || site.visit("/next").0 == 410);
    assert_eq!(column(&site.api, "/api/v1/me/notices", "topic"), ["expiry"]);
}
