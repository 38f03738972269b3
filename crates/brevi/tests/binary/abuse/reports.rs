use super::*;

on_both_stores![reports_wait_for_an_admin];

const REPORT: &str = "/api/v1/public/reports";
const QUEUE: &str = "/api/v1/admin/reports";

fn reports_wait_for_an_admin(store: Store) {
    let site = Site::start(store);
    let [one, two, erased] = ["one", "two", "erased"].map(|slug| site.named(slug));
    let report = |address: &str, link: &Value, note: &str| {
        from(&site.visitor, address)
            .post(REPORT, &json!({"short_url": link["short_url"], "reason": "phishing", "note": note}))
    };
    assert!(site.visitor.get("/one+").text.contains("Report this link"));
    let by_form =
        from(&site.visitor, "203.0.113.1").send("POST", "/one+", "report=malware&note=%3Cb%3E%0D%0Ahi");
    assert!(by_form.status == 200 && by_form.text.contains("Thank you"), "{by_form:?}");
    assert_eq!(
        [report("203.0.113.1", &one, "again").status, report("203.0.113.1", &erased, "").status],
        [204; 2]
    );
    (0..25).for_each(|n| assert_eq!(report(&format!("198.51.100.{n}"), &two, "").status, 204));
    assert_eq!(site.api.send("POST", &format!("{}/erase", path(&erased)), "").status, 204);
    report("203.0.113.2", &one, &"a".repeat(1001)).refusal(400, "INVALID_REQUEST");
    for url in [text(&one, "short_url").replace("one", "none"), "https://elsewhere.example/one".into()] {
        report("203.0.113.2", &json!({"short_url": url}), "").refusal(404, "NOT_FOUND");
    }
    (0..20).for_each(|_| assert_eq!(report("203.0.113.3", &two, "").status, 204));
    report("203.0.113.3", &two, "").refusal(429, "RATE_LIMITED");

    let queue = items(&site.api, QUEUE);
    assert_eq!(
        (queue.len(), &queue[0]["link"]["slug"], queue[0]["reports"].as_array().unwrap().len()),
        (2, &json!("two"), 20)
    );
    assert_eq!([&queue[1]["reports"][0]["note"], &queue[1]["reports"][1]], [&json!("<b>\nhi"), &Value::Null]);
    assert_eq!(
        (site.follow(&two).0, column(&site.api, "/api/v1/me/notices", "topic")),
        (302, vec!["reports".into()])
    );
    assert!(site.instance.store.postgres.is_some() || !stored_bytes(&site.instance).contains("203.0.113"));

    site.rule(&one, "dismiss");
    site.rule(&two, "block");
    assert_eq!(report("203.0.113.4", &two, "").status, 204);
    assert_eq!((items(&site.api, QUEUE).len(), site.follow(&one).0, site.follow(&two).0), (0, 302, 410));
    site.rule(&two, "warn");
    assert_eq!(site.follow(&two).0, 200);
}
