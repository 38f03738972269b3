use brevi_testkit::on_both_stores;

use super::*;

on_both_stores![
    only_the_printed_link_makes_the_first_admin,
    a_command_lets_a_locked_out_admin_back_in,
    without_mail_an_admin_passes_links_on
];

fn only_the_printed_link_makes_the_first_admin(store: Store) {
    let instance = instance(store);
    let [first, second] = [instance.serve(), instance.serve()];
    let [token, other] = [&first, &second].map(|server| {
        brevi_testkit::wait_for("the link", || {
            server.log().contains("#token=").then(|| token_in(&server.log()))
        })
    });
    let visitor = first.visitor();
    let set_up = |token: &str, name: &str, password: &str| {
        visitor
            .post("/api/v1/auth/setup", &json!({"token": token, "email": email(name), "password": password}))
    };
    assert_eq!(
        visitor.get("/api/v1/auth").json(200),
        json!({"needs_setup": true, "signup": false, "oidc": false, "mail": false})
    );
    visitor
        .post("/api/v1/auth/signup", &json!({"email": email("early"), "password": PASSWORD}))
        .refusal(403, "FORBIDDEN");
    for guess in ["", "guess", &token[1..]] {
        set_up(guess, "early", PASSWORD).refusal(400, "INVALID_TOKEN");
    }
    assert_eq!(set_up(&token, "root", "short").refusal(400, "INVALID_REQUEST").0, "password");
    let replies = in_parallel(4, |n| set_up([&token, &other][n % 2], &format!("root{n}"), PASSWORD));
    let [won] = &Vec::from_iter(replies.iter().filter(|reply| reply.status == 200))[..] else {
        panic!("{replies:?}")
    };
    let me = second.client(text(&won.json(200), "token")).get(ME).json(200);
    assert_eq!(
        [&me["user"]["role"], &me["workspace"]["name"], &me["workspace"]["role"]],
        ["admin", "default", "owner"]
    );
    let mut later = instance.serve();
    assert_eq!(later.visitor().get("/api/v1/auth").json(200)["needs_setup"], false);
    later.stop();
    assert!(!later.log().contains("#token="));
}

fn a_command_lets_a_locked_out_admin_back_in(store: Store) {
    let site = Site::start(store);
    let old = site.person("root", &["--role", "admin"]);
    let secret = old.post("/api/v1/me/totp", &json!({"password": PASSWORD})).json(200);
    old.post("/api/v1/me/totp/enable", &json!({"code": super::totp::code(&secret, 0)})).json(200);
    site.update_user("root", json!({"banned": true})).json(200);
    while site.log_in("root", "a wrong guess").status != 429 {}
    let reset = json!({"token": token_in(&site.instance.output(&["user", "reset", "--email", " Root@Example.com"])), "password": "a new password"});
    assert_eq!(site.visitor.post("/api/v1/auth/reset/confirm", &reset).status, 204);
    site.visitor.post("/api/v1/auth/reset/confirm", &reset).refusal(400, "INVALID_TOKEN");
    assert_eq!(site.bearer(&site.log_in("root", "a new password")).get(USERS).status, 200);
    assert_eq!(site.instance.run(&["user", "reset", "--email", "nobody@example.com"]).code, 1);
}

fn without_mail_an_admin_passes_links_on(store: Store) {
    let site = Site::start(store);
    let invitation =
        site.api.post("/api/v1/admin/invitations", &json!({"email": "Guest@example.com"})).json(201);
    let token = token_in(text(&invitation, "link"));
    let preview = site.visitor.post("/api/v1/auth/invitation/preview", &json!({"token": token})).json(200);
    assert_eq!(preview, json!({"email": "guest@example.com", "workspace": null, "makes_account": true}));
    let accept =
        || site.visitor.post("/api/v1/auth/invitation", &json!({"token": token, "password": PASSWORD}));
    let guest = site.bearer(&accept());
    accept().refusal(400, "INVALID_TOKEN");
    let me = guest.get(ME).json(200);
    assert_eq!([&me["user"]["plan"], &me["workspace"]["name"]], ["unlimited", "guest"]);

    assert_eq!(site.visitor.post("/api/v1/auth/reset", &json!({"email": email("guest")})).status, 202);
    let notice = brevi_testkit::wait_for("the notice", || items(&site.api, "/api/v1/me/notices").pop());
    assert!(text(&notice, "text").contains("guest@example.com") && !text(&notice, "text").contains("token"));
    let reset = site.api.post(&format!("{USERS}/guest@example.com/reset"), &json!({})).json(200);
    let confirm = json!({"token": token_in(text(&reset, "link")), "password": "another password"});
    assert_eq!(site.visitor.post("/api/v1/auth/reset/confirm", &confirm).status, 204);
    guest.get(ME).refusal(401, "UNAUTHORIZED");
    site.log_in("guest", "another password").json(200);
    let open = site.api.send("PUT", "/api/v1/admin/settings", r#"{"signup": true}"#);
    assert!(open.refusal(400, "INVALID_REQUEST").1.contains("BREVI_SMTP_URL"));
}
