use std::io::Read;

use super::*;

on_both_stores![a_destination_is_verified_only_when_someone_asks];

/// `/404` answers 404, and `/to/URL` redirects there.
fn by_path(asked: &Asked) -> Page {
    match asked.path.strip_prefix("/to/") {
        Some(next) => Page::empty(302).with("location", next),
        None if asked.path == "/loop" => Page::empty(307).with("location", "loop"),
        None if asked.path == "/endless" => Page::new(200, std::io::repeat(b'a')),
        None if asked.path == "/slow" => Page::empty(200 + Silence.read(&mut []).unwrap() as u16),
        None => Page::empty(asked.path[1..4].parse().unwrap()),
    }
}

fn a_destination_is_verified_only_when_someone_asks(store: Store) {
    let web @ Web { site, public, .. } = &Web::start(store, by_path);
    let unasked = site.create(json!({"url": web.url("/404")}));
    site.patch(&unasked, json!({"url": web.url("/410")})).json(200);
    assert_eq!((public.asked("/").len(), &unasked["verify"]), (0, &json!(false)));

    for path in ["/200", "/403", "/429", "/endless", "/to//204"] {
        assert_eq!(site.create(json!({"url": web.url(path), "verify": true}))["verify"], true, "{path}");
    }
    assert!(public.asked("/200")[0].headers["user-agent"].to_str().unwrap().starts_with("BreviBot/"));
    let refusal = |link: Value| site.api.post(LINKS, &link).refusal(400, "DESTINATION_UNREACHABLE");
    let (field, message) = refusal(json!({"url": web.url("/to//404"), "verify": true}));
    assert!(field == "url" && message.ends_with("answered with the status 404"), "{message}");
    let rules = json!([{"when": {"os": ["iOS"]}, "url": web.url("/503")}]);
    assert_eq!(refusal(json!({"url": web.url("/200"), "rules": rules, "verify": true})).0, "rules");
    let outcomes =
        site.bulk(["/200a", "/404", "/200a"].map(|path| json!({"url": web.url(path), "verify": true})));
    assert_eq!(
        (outcomes[1]["error"]["code"].as_str(), public.asked("/200a").len()),
        (Some("DESTINATION_UNREACHABLE"), 1)
    );
    let many = (0..101).map(|n| json!({"url": web.url(&format!("/200/{n}")), "verify": true}));
    site.api.post(BULK, &json!({"links": Vec::from_iter(many)})).refusal(413, "TOO_LARGE");

    let (again, once) =
        (site.api.with("idempotency-key", "k"), json!({"url": web.url("/200-once"), "verify": true}));
    assert_eq!(again.post(LINKS, &once).json(201), again.post(LINKS, &once).json(201));
    assert_eq!(public.asked("/200-once").len(), 1);

    let link = &outcomes[2]["link"];
    site.patch(link, json!({"url": web.url("/404")})).refusal(400, "DESTINATION_UNREACHABLE");
    site.patch(link, json!({"url": link["url"], "fallback_url": web.url("/200b")})).json(200);
    assert_eq!([public.asked("/200a").len(), public.asked("/200b").len()], [1, 1]);
    site.patch(&unasked, json!({"verify": true})).refusal(400, "DESTINATION_UNREACHABLE");
    site.patch(link, json!({"url": web.url("/404"), "verify": false})).json(200);

    site.set_plan("careful", json!({"verify": true}));
    let ann = site.on_plan("ann", "careful");
    ann.post(LINKS, &json!({"url": web.url("/404"), "verify": false}))
        .refusal(400, "DESTINATION_UNREACHABLE");
    let hers = ann.post(LINKS, &json!({"url": web.url("/200")})).json(201);
    assert_eq!(ann.send("PATCH", &path(&hers), json!({"url": web.url("/500")}).to_string()).status, 400);
    let file = String::from_iter((0..101).map(|n| web.url_on(&format!("h{n}"), "/200") + "\n"));
    let started = ann.send("POST", "/api/v1/imports", file);
    let job = wait_for("the import", || {
        Some(ann.get(started.header("location")).json(200)).filter(|job| job["state"] != "running")
    });
    assert_eq!(job["report"]["added"], 101, "{job}");
}

#[test]
fn no_name_literal_or_redirect_reaches_a_private_host() {
    let (web, private) = (Web::start(Store::sqlite(), by_path), Website::start(2, |_| Page::empty(200)));
    let why = |url: &str| {
        let reply = web.site.api.post(LINKS, &json!({"url": url, "verify": true}));
        reply.refusal(400, "DESTINATION_UNREACHABLE").1[url.len() + 1..].to_owned()
    };
    let names = ["private.example", "mapped.example", "unknown.example"];
    let literals = ["127.0.0.2", "2130706434", "0x7f.0.0.2", "[::ffff:127.0.0.2]"];
    for host in names {
        assert_eq!(why(&format!("http://{host}:{}/", private.port)), "has no public address", "{host}");
    }
    for host in names.iter().chain(&literals) {
        let twice = web.url(&format!("/to/{}", web.url(&format!("/to/http://{host}:{}/", private.port))));
        assert_eq!(why(&twice), "has no public address", "{host}");
    }
    assert!(private.asked("/").is_empty());

    assert!(why(&web.url("/to/file:///etc/hostname")).starts_with("redirects"));
    assert!(why(&web.url("/loop")).starts_with("redirects") && web.public.asked("/loop").len() == 6);
    assert_eq!(why(&web.url("/slow")), "did not answer in time");
    let closed = ReservedPort::pick();
    assert!(why(&format!("http://public.example:{}/", closed.port)).starts_with("did not take a connection"));
}
