//! The limits in docs/links.md, each at its value and one past it.

use brevi_testkit::Store;
use serde_json::{Value, json};

use crate::site::*;

#[test]
fn each_limit_admits_its_value_and_refuses_one_more() {
    let site = Site::start(Store::sqlite());
    let with = |field: &str, value: Value| {
        let mut link = json!({"url": "example.com", "reuse": false});
        link[field] = value;
        site.api.post(LINKS, &link).status
    };
    let padded = |body: &str, size: usize| body.to_owned() + &" ".repeat(size - body.len());
    let bulk = format!("{LINKS}/bulk");
    type Status<'a> = &'a dyn Fn(usize) -> u16;
    let limits: [(&str, usize, Status<'_>); 13] = [
        ("destination", 32 << 10, &|n| {
            with("url", json!(format!("https://example.com/{}", "a".repeat(n - 20))))
        }),
        ("slug", 128, &|n| with("slug", json!("é".repeat(n)))),
        ("title", 1000, &|n| with("title", json!("é".repeat(n)))),
        ("notes", 10_000, &|n| with("notes", json!("é".repeat(n)))),
        ("tags", 50, &|n| with("tags", Value::from_iter((0..n).map(|tag| tag.to_string())))),
        ("tag", 100, &|n| with("tags", json!(["é".repeat(n)]))),
        ("metadata", 16 << 10, &|n| with("metadata", json!({"a": "a".repeat(n - 8)}))),
        ("depth", 32, &|n| with("metadata", (0..n).fold(json!(1), |inner, _| json!({"a": inner})))),
        ("date", 30, &|n| with("expires_at", json!(format!("9999-12-{n}T12:00:00Z")))),
        ("page", 1000, &|n| site.api.get(&format!("{LINKS}?limit={n}")).status),
        ("body", 256 << 10, &|n| site.api.send("POST", LINKS, padded(r#"{"url": "example.com"}"#, n)).status),
        ("bulk body", 32 << 20, &|n| {
            site.api.send("POST", &bulk, padded(r#"{"links": [{"url": "example.com"}]}"#, n)).status
        }),
        ("bulk", 10_000, &|n| {
            site.api.post(&bulk, &json!({"links": vec![json!({"url": "example.com"}); n]})).status
        }),
    ];
    for (name, limit, status) in limits {
        assert_eq!([status(limit) / 100, status(limit + 1) / 100], [2, 4], "{name}");
    }
}
