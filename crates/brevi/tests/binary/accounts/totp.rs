use std::process::Command;

use brevi_testkit::on_both_stores;

use super::*;

on_both_stores![a_code_or_a_recovery_code_works_once];

/// From `oathtool`, for this many seconds from now.
pub fn code(secret: &Value, ahead: i64) -> String {
    let now = format!("@{}", jiff::Timestamp::now().as_second() + ahead);
    let output =
        Command::new("oathtool").args(["--totp", "--base32", "--now", &now, text(secret, "secret")]).output();
    String::from_utf8(output.expect("oathtool; scripts/test installs it").stdout).unwrap().trim().to_owned()
}

fn a_code_or_a_recovery_code_works_once(store: Store) {
    let (site, confirmation) = (Site::start(store), json!({"password": PASSWORD}));
    let (ann, elsewhere) = (site.person("ann", &[]), site.bearer(&site.log_in("ann", PASSWORD)));
    let log_in = |password: &str, code: &str| {
        site.visitor.post(LOGIN, &json!({"email": email("ann"), "password": password, "code": code}))
    };
    ann.post("/api/v1/me/totp", &json!({"password": "not the password"})).refusal(403, "FORBIDDEN");
    let secret = ann.post("/api/v1/me/totp", &confirmation).json(200);
    assert!(text(&secret, "url").starts_with("otpauth://totp/localhost:ann%40example.com?"), "{secret}");
    site.log_in("ann", PASSWORD).json(200);
    ann.post("/api/v1/me/totp/enable", &json!({"code": code(&secret, -300)})).refusal(400, "INVALID_REQUEST");
    let first = code(&secret, 0);
    let codes =
        ann.post("/api/v1/me/totp/enable", &json!({"code": first})).json(200)["recovery_codes"].clone();
    elsewhere.get(ME).refusal(401, "UNAUTHORIZED");
    ann.post("/api/v1/me/totp", &confirmation).refusal(409, "CONFLICT");

    site.log_in("ann", PASSWORD).refusal(401, "CODE_REQUIRED");
    log_in(PASSWORD, &first).refusal(401, "WRONG_CREDENTIALS");
    let next = code(&secret, 30);
    log_in("not the password", &next).refusal(401, "WRONG_CREDENTIALS");
    let replies = in_parallel(2, |_| log_in(PASSWORD, &format!("{} {}", &next[..3], &next[3..])).status);
    assert!(replies == [200, 401] || replies == [401, 200], "{replies:?}");

    let recovery = |index: usize| codes[index].as_str().unwrap();
    log_in(PASSWORD, &recovery(0).to_uppercase()).json(200);
    log_in(PASSWORD, recovery(0)).refusal(401, "WRONG_CREDENTIALS");
    ann.post("/api/v1/me/totp/recovery-codes", &confirmation).json(200);
    log_in(PASSWORD, recovery(1)).refusal(401, "WRONG_CREDENTIALS");
    let trail = site.api.get("/api/v1/admin/audit").text;
    assert!(
        trail.contains("auth.recovery_code_used")
            && !trail.contains(recovery(0))
            && !trail.contains(text(&secret, "secret"))
    );
    assert_eq!(ann.post("/api/v1/me/totp/disable", &confirmation).status, 204);
    site.log_in("ann", PASSWORD).json(200);
}
