use brevi_testkit::tools::{in_repository, output, python};

use super::*;

on_both_stores![pyourls3_and_signatures_work];

const API: &str = "/yourls-api.php";

fn pyourls3_and_signatures_work(store: Store) {
    let site = site(store);
    let timed = site.api.post("/api/v1/keys", &json!({"name": "timed", "timed_signatures": true})).json(201);
    let script = in_repository("crates/brevi/tests/binary/moving/yourls_client.py");
    let printed = output(python().arg(script).args([
        &format!("http://{}", site.server.address),
        &site.key,
        text(&timed, "key"),
    ]));
    assert_eq!(
        Vec::from_iter(printed.lines()),
        [
            "https://s.example.com/guide Café",
            "https://example.com/a?b=1&c=2",
            "Pyourls3URLAlreadyExistsError",
            "Pyourls3APIError",
            "Pyourls3APIError",
            "1 0",
            "https://s.example.com/form",
            "[200, 200, 200, 200, 403, 403, 403]",
        ]
    );
    assert!(!site.server.log().contains(&site.key));
}

#[test]
fn a_key_keeps_its_limits_and_text_stays_text() {
    let site = site(Store::sqlite());
    let call = |key: &str, query: &str| site.visitor.get(&format!("{API}?signature={key}&{query}"));
    let key = |scope| {
        text(&site.api.post("/api/v1/keys", &json!({"name": "k", "scopes": [scope]})).json(201), "key")
            .to_owned()
    };
    let shorten = "action=shorturl&url=example.com&title=%3Cb%3E%26&keyword=a";
    assert_eq!(call(&key("links:read"), shorten).status, 403);
    assert!(call(&key("links:write"), shorten).text.contains("<title>&lt;b&gt;&amp;</title>"));
    assert_eq!(call(&site.instance.key("ann@example.com", "user"), "action=expand&shorturl=a").status, 404);
    let script = call(&site.key, "action=version&format=jsonp&callback=alert(1)");
    assert!(script.status == 400 && !script.text.contains("alert"));
    site.bring("url,slug,clicks,created\nexample.com/b,b,5,2020-01-01\nexample.com/c,c,2,2021-01-01\n", &[]);
    for (filter, wanted) in [("top", "b c"), ("bottom", "a c"), ("last", "a c"), ("last&start=2", "b")] {
        let reply = call(&site.key, &format!("action=stats&format=json&limit=2&filter={filter}")).json(200);
        let slugs = reply["links"]
            .as_object()
            .unwrap()
            .values()
            .map(|link| text(link, "shorturl").rsplit('/').next().unwrap());
        assert_eq!(
            (Vec::from_iter(slugs).join(" "), &reply["stats"]),
            (wanted.into(), &json!({"total_links": 3, "total_clicks": 7}))
        );
    }
}
