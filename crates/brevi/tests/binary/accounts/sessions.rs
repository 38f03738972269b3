use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use brevi_testkit::{on_both_stores, wait_until};

use super::*;

on_both_stores![
    a_jwt_has_the_usual_claims_and_outlives_its_signing_key,
    lost_access_holds_at_once_here_and_soon_on_another_node,
    a_cookie_needs_its_csrf_token_to_change_anything,
    failed_logins_look_alike_and_are_throttled_and_reported,
    a_live_stream_ends_with_its_key,
];

fn part(token: &str, index: usize) -> Value {
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(index).unwrap()).unwrap())
        .unwrap()
}

fn a_jwt_has_the_usual_claims_and_outlives_its_signing_key(store: Store) {
    let site = Site::start(store);
    site.person("ann", &[]);
    let login = site.log_in("ann", PASSWORD).json(200);
    let (token, claims) = (text(&login, "token"), part(text(&login, "token"), 1));
    assert_eq!(claims["iss"], format!("http://localhost:{}", site.server.address.port()));
    assert_eq!((&claims["aud"], &claims["sub"]), (&json!("brevi-api"), &login["user"]["id"]));
    assert_eq!(claims["exp"].as_u64().unwrap() - claims["iat"].as_u64().unwrap(), 900);
    assert!(claims["permissions"].as_array().unwrap().contains(&json!("links:write")));
    for _ in 0..2 {
        assert_eq!(site.api.post("/api/v1/admin/signing-keys", &json!({})).status, 204);
    }
    assert_ne!(part(text(&site.log_in("ann", PASSWORD).json(200), "token"), 0)["kid"], part(token, 0)["kid"]);
    site.server.client(token).post(LINKS, &url(1)).json(201);

    let [head, body, signature] = token.split('.').collect::<Vec<_>>()[..] else { panic!() };
    let encode = |json: Value| BASE64_URL_SAFE_NO_PAD.encode(json.to_string());
    let (mut longer, unsigned) =
        (claims.clone(), encode(json!({"alg": "none", "kid": part(token, 0)["kid"]})));
    longer["exp"] = u32::MAX.into();
    for altered in [
        format!("{head}.{}.{signature}", encode(longer)),
        format!("{unsigned}.{body}."),
        format!("{head}.{body}"),
        "..".into(),
    ] {
        site.server.client(&altered).get(ME).refusal(401, "UNAUTHORIZED");
    }
}

fn lost_access_holds_at_once_here_and_soon_on_another_node(store: Store) {
    let (site, new) = (Site::start(store), "a newer password");
    let (other, ann) = (site.instance.serve(), site.person("ann", &[]));
    let ends = |token: &str, end: &dyn Fn(&Client) -> Reply| {
        let (here, there) = (site.server.client(token), other.client(token));
        assert_eq!([here.get(LINKS).status, there.get(LINKS).status], [200, 200]);
        assert!(end(&here).status < 300);
        here.get(LINKS).refusal(401, "UNAUTHORIZED");
        wait_until("the other node to refuse", || there.get(LINKS).status == 401);
    };
    let jwt = |password| text(&site.log_in("ann", password).json(200), "token").to_owned();
    let key = |ann: &Client| ann.post(KEYS, &json!({"name": "k"})).json(201);
    ends(&jwt(PASSWORD), &|session| session.send("POST", "/api/v1/auth/logout", ""));
    ends(&jwt(PASSWORD), &|_| {
        ann.send(
            "DELETE",
            &format!("/api/v1/me/sessions/{}", column(&ann, "/api/v1/me/sessions", "id")[0]),
            "",
        )
    });
    let (revoked, kept) = (key(&ann), key(&ann));
    ends(text(&revoked, "key"), &|_| ann.send("DELETE", &format!("{KEYS}/{}", text(&revoked, "id")), ""));
    ann.post("/api/v1/me/password", &json!({"password": "not the password", "new_password": new}))
        .refusal(403, "FORBIDDEN");
    ends(&jwt(PASSWORD), &|_| {
        ann.post("/api/v1/me/password", &json!({"password": PASSWORD, "new_password": new}))
    });
    site.log_in("ann", PASSWORD).refusal(401, "WRONG_CREDENTIALS");
    ends(&jwt(new), &|_| site.update_user("ann", json!({"banned": true})));
    site.log_in("ann", new).refusal(403, "FORBIDDEN");
    site.update_user("ann", json!({"banned": false})).json(200);
    wait_until("the key to work again", || other.client(text(&kept, "key")).get(LINKS).status == 200);
    ends(text(&kept, "key"), &|_| site.update_user("ann", json!({"banned": true})));
}

fn a_cookie_needs_its_csrf_token_to_change_anything(store: Store) {
    let site = Site::start(store);
    site.person("ann", &[]);
    let (login, second) = (site.log_in("ann", PASSWORD), site.log_in("ann", PASSWORD));
    assert!(login.header("set-cookie").contains("HttpOnly; SameSite=Lax; Path=/;"), "{login:?}");
    let browser = site.browser(&login);
    assert_eq!(browser.get(ME).json(200)["csrf_token"], login.json(200)["csrf_token"]);
    for token in ["", "wrong", text(&second.json(200), "csrf_token")] {
        browser.with("x-csrf-token", token).post(LINKS, &url(1)).refusal(403, "FORBIDDEN");
    }
    // A proxy in front may ask for a password of its own.
    browser.with("authorization", "Basic eDp5").post(LINKS, &url(1)).json(201);
    site.server
        .client(login.header("set-cookie").split(['=', ';']).nth(1).unwrap())
        .get(ME)
        .refusal(401, "UNAUTHORIZED");

    let credentials = json!({"email": email("ann"), "password": PASSWORD});
    for (name, value) in [
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
        ("origin", "https://example.net"),
        ("origin", "null"),
    ] {
        site.visitor.with(name, value).post(LOGIN, &credentials).refusal(403, "FORBIDDEN");
    }
    site.visitor
        .with("origin", &format!("http://{}", site.server.address))
        .post(LOGIN, &credentials)
        .json(200);
    assert!(browser.send("POST", "/api/v1/auth/logout", "").header("set-cookie").contains("Max-Age=0"));
    for client in [browser, site.bearer(&login)] {
        client.get(ME).refusal(401, "UNAUTHORIZED");
    }
    site.browser(&second).get(ME).json(200);
}

fn failed_logins_look_alike_and_are_throttled_and_reported(store: Store) {
    let site = Site::start(store);
    site.person("ann", &[]);
    let attempt = |address: &str, name: &str, password: &str| {
        site.visitor
            .with("x-forwarded-for", address)
            .post(LOGIN, &json!({"email": email(name), "password": password}))
    };
    let refusals = ["ann", "admin", "nobody"]
        .map(|name| attempt("192.0.2.9", name, "a wrong guess").refusal(401, "WRONG_CREDENTIALS"));
    assert!(refusals.iter().all(|refusal| *refusal == refusals[0]));
    let failures = |replies: Vec<Reply>| replies.iter().filter(|reply| reply.status != 429).count();
    for name in ["ann", "ghost"] {
        assert_eq!(
            failures(in_parallel(12, |n| attempt(&format!("2001:db8::{n}"), name, "a wrong guess"))),
            8
        );
        let refused = attempt("2001:db8::99", name, PASSWORD);
        assert!(refused.status == 429 && refused.header("retry-after").parse::<u32>().unwrap() > 60);
    }
    attempt("198.51.100.1", "ann", PASSWORD).json(200);
    assert_eq!(
        failures(in_parallel(20, |n| attempt(&format!("198.51.100.{n}"), "ann", "a wrong guess"))),
        11
    );
    assert_eq!(
        failures(in_parallel(45, |n| attempt("203.0.113.1", &format!("name{n}"), "a wrong guess"))),
        40
    );
    wait_until("admins to be told", || {
        column(&site.api, "/api/v1/me/notices", "topic") == ["failed_sign_ins"]
    });
    let logged = items(&site.api, "/api/v1/admin/audit?kind=auth.failed&limit=1000");
    assert_eq!(logged.len(), 3 + 16 + 11 + 40);
    assert!(logged.iter().all(|entry| entry["address"].is_null() && !entry.to_string().contains("ghost")));
}

fn a_live_stream_ends_with_its_key(store: Store) {
    let site = Site::start(store);
    let key = site.api.post(KEYS, &json!({"name": "stream"})).json(201);
    let client = site.server.client(text(&key, "key"));
    let stream = std::thread::spawn(move || client.get("/api/v1/clicks/live"));
    wait_until("the key to be used", || items(&site.api, KEYS)[0]["last_used_at"].is_string());
    assert_eq!(site.api.send("DELETE", &format!("{KEYS}/{}", text(&key, "id")), "").status, 204);
    wait_until("the stream to end", || stream.is_finished());
    assert_eq!(stream.join().unwrap().status, 200);
}

#[test]
fn a_password_is_the_same_however_its_accents_are_composed_and_no_secret_is_stored() {
    let mut site = Site::start(Store::sqlite());
    let ann = site.person("ann", &[]);
    ann.post("/api/v1/me/password", &json!({"password": PASSWORD, "new_password": "cre\u{300}me brûlée 1"}))
        .json(200);
    let login = site.log_in("ann", "crème bru\u{302}lée 1");
    let invitation = site.api.post("/api/v1/admin/invitations", &json!({"email": email("bo")})).json(201);
    site.server.stop();
    let stored = stored_bytes(&site.instance) + &site.server.log();
    assert!(stored.contains("$argon2id$v=19$m=19456,t=2,p=1$"));
    let cookie = login.header("set-cookie").split(['=', ';']).nth(1).unwrap();
    for secret in
        [PASSWORD, "brûlée", cookie, text(&login.json(200), "token"), &token_in(text(&invitation, "link"))]
    {
        assert!(!stored.contains(secret), "{secret}");
    }
}
