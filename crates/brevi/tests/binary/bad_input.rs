use brevi_testkit::Store;
use serde_json::json;

use crate::site::*;

#[test]
fn a_bad_body_is_refused_with_its_field_and_changes_nothing() {
    let site = Site::start(Store::sqlite());
    let with = |rest: &str| format!(r#"{{"url": "https://example.com/", {rest}}}"#);
    let nested =
        |depth: usize| with(&format!(r#""metadata": {{"a": {}{}}}"#, "[".repeat(depth), "]".repeat(depth)));
    for (body, field) in [
        (String::new(), ""),
        ("{".into(), ""),
        (r#"["https://example.com/"]"#.into(), ""),
        ("url=https://example.com/".into(), ""),
        (with(r#""title": "a"} {"#), ""),
        ("{}".into(), "url"),
        (r#"{"url": 5}"#.into(), "url"),
        (with(r#""url": "https://example.org/""#), "url"),
        (with(r#""colour": "red""#), "colour"),
        (with(r#""title": "a\u0000b""#), "title"),
        (with(&format!(r#""title": "{}""#, "t".repeat(1001))), "title"),
        (with(r#""notes": "\u001b[2J""#), "notes"),
        (with(r#""tags": ["a", 1]"#), "tags[1]"),
        (with(r#""tags": [" "]"#), "tags[0]"),
        (with(r#""metadata": [1]"#), "metadata"),
        (with(r#""metadata": {"a": "\u0000"}"#), "metadata"),
        (nested(40), "metadata"),
        (nested(100_000), "metadata"),
        (with(r#""expires_at": "2001-01-01T00:00:00Z""#), "expires_at"),
        (with(r#""expires_at": "2999-01-01T00:00:00""#), "expires_at"),
        (with(r#""starts_at": "2999-01-02T00:00:00Z", "expires_at": "2999-01-01T00:00:00Z""#), "starts_at"),
        (with(r#""domain": "other.example""#), "domain"),
        (with(&format!(r#""permanent": "{}""#, "x".repeat(100_000))), "permanent"),
    ] {
        let reply = site.api.send("POST", LINKS, &body);
        assert_eq!(reply.refusal(400, "INVALID_REQUEST").0, field, "{body:.80}");
        assert!(reply.text.len() < 2000);
    }
    site.api.send("POST", LINKS, b"{\"url\": \"https://example.com/\xFF\"}").refusal(400, "INVALID_REQUEST");
    site.api.send("POST", BULK, r#"{"links": [{"url": "example.com"}, {"#).refusal(400, "INVALID_REQUEST");
    assert!(site.list("").is_empty());
    site.api.send("POST", LINKS, "\u{FEFF}\r\n{\"url\": \"example.com\"}\r\n").json(201);
}

#[test]
fn a_bad_query_is_refused_with_its_parameter() {
    let site = Site::start(Store::sqlite());
    site.bulk(["example.com", "example.org"].map(|url| json!({"url": url})));
    let cursor = text(&site.api.get(&format!("{LINKS}?limit=1")).json(200), "next_cursor").to_owned();
    let (cut, misused) =
        (format!("cursor={}", &cursor[..cursor.len() - 1]), format!("cursor={cursor}&sort=clicks"));
    for query in [
        "cursor=x",
        &cut,
        &misused,
        "limit=0",
        "limit=1001",
        "limit=-1",
        "sort=age",
        "status=x",
        "q=%00",
        "tag=%00",
        "page=2",
        "q=a&q=b",
    ] {
        let (field, _) = site.api.get(&format!("{LINKS}?{query}")).refusal(400, "INVALID_REQUEST");
        assert_eq!(field, query.split('=').next().unwrap());
    }
    for path in [
        "/api",
        "/api/v2/links",
        "/api/v1/links/x",
        "/api/v1/links/%FF",
        "/api/v1/links/lnk_0000000000000000",
    ] {
        site.api.get(path).refusal(404, "NOT_FOUND");
    }
    let reply = site.api.send("PUT", LINKS, "{}");
    reply.refusal(405, "METHOD_NOT_ALLOWED");
    assert!(reply.header("allow").contains("POST"));
}

#[test]
fn what_is_too_large_is_refused_and_the_client_hears_why() {
    let site = Site::start(Store::sqlite());
    site.api.send("POST", LINKS, vec![b' '; 257 << 10]).refusal(413, "TOO_LARGE");
    site.api
        .with("transfer-encoding", "chunked")
        .send("POST", LINKS, vec![b' '; 4 << 20])
        .refusal(413, "TOO_LARGE");
    site.api.send("POST", BULK, vec![b' '; 33 << 20]).refusal(413, "TOO_LARGE");
    site.visitor.send("POST", BULK, vec![b' '; 8 << 20]).refusal(401, "UNAUTHORIZED");
    site.api
        .post(BULK, &json!({"links": vec![json!({"url": "example.com"}); 10_001]}))
        .refusal(413, "TOO_LARGE");
    site.api.with("cookie", &"c".repeat(40_000)).get(LINKS).refusal(431, "HEADERS_TOO_LARGE");
    site.api
        .with("idempotency-key", &"k".repeat(256))
        .post(LINKS, &json!({"url": "example.com"}))
        .refusal(400, "INVALID_REQUEST");
    assert_eq!(site.visit(&format!("/{}", "a".repeat(20_000))).0, 404);
    assert!(site.list("").is_empty());
}
