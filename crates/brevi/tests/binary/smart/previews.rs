use super::*;

on_both_stores![
    a_preview_shows_the_destination_and_counts_no_click,
    shared_statistics_can_be_read_until_they_are_revoked
];

fn a_preview_shows_the_destination_and_counts_no_click(store: Store) {
    let site = Site::start(store);
    let preview =
        json!({"title": "<b>\"Sale\"</b>", "description": "Half off", "image_url": "example.com/a.png"});
    let link = site.create(json!({"url": to("a?x=1&y=2"), "slug": "sale/2", "preview": preview}));
    for path in ["/sale/2+", "/SALE/2%2B"] {
        let page = site.visitor.get(path);
        assert!(
            page.status == 200
                && page.text.contains("example.com/a?x=1&amp;y=2")
                && page.text.contains("href=\"./2\""),
            "{page:?}"
        );
    }
    let card = site.visitor_as("Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)").get("/sale/2");
    for tag in [
        r#"og:title" content="&lt;b&gt;&quot;Sale&quot;&lt;/b&gt;""#,
        r#"og:description" content="Half off""#,
        r#"og:image" content="https://example.com/a.png""#,
    ] {
        assert!(card.status == 200 && card.text.contains(tag) && !card.text.contains("<b>"), "{card:?}");
    }
    assert_eq!([site.visit("/sale/2").0, site.visitor_as("curl/8.0").get("/sale/2").status], [302, 302]);
    assert_eq!(totals(&site.stats(STATS, 3)), [1, 1, 2]);
    assert_eq!(
        site.patch(&link, json!({"preview": {"image_url": "javascript:1"}})).refusal(400, "INVALID_URL").0,
        "preview.image_url"
    );
    site.patch(&link, json!({"preview": null})).json(200);
    assert_eq!(site.visitor_as(BOT).get("/sale/2").status, 302);
    for (change, status) in
        [(json!({"starts_at": "2100-01-01T00:00:00Z"}), 404), (json!({"disabled": true}), 410)]
    {
        site.patch(&link, change).json(200);
        let page = site.visitor.get("/sale/2+");
        assert!(page.status == status && !page.text.contains("example.com"));
    }
    assert_eq!([site.visit("/nothing+").0, site.visit("/+").0], [404, 404]);
}

fn shared_statistics_can_be_read_until_they_are_revoked(store: Store) {
    let site = Site::start(store);
    let (link, other) =
        (site.create(json!({"url": to("hidden-place"), "title": "Sale"})), site.named("other"));
    for link in [&link, &other, &other] {
        site.follow(link);
    }
    site.stats(STATS, 3);
    let sparks = site
        .api
        .get(&format!("/api/v1/sparklines?links={},{}", text(&link, "id"), text(&other, "id")))
        .json(200);
    assert_eq!(
        sparks["clicks"][text(&other, "id")].as_array().unwrap().iter().flat_map(Value::as_u64).sum::<u64>(),
        2
    );
    let route = format!("{}/share", path(&link));
    assert!(site.api.get(&route).json(200)["url"].is_null());
    let share = site.api.send("POST", &route, "").json(200);
    assert_eq!(site.api.send("POST", &route, "").json(200), share);
    let shared = format!("/api/v1/shared/{}", token_in(text(&share, "url")));
    assert_eq!(site.visitor.get(&shared).json(200), json!({"short_url": link["short_url"], "title": "Sale"}));
    let stats = site.visitor.get(&format!("{shared}/stats?link={}&tz=Asia/Tokyo", text(&other, "id")));
    assert!(
        stats.json(200)["clicks"] == 1
            && !stats.text.contains("hidden-place")
            && !stats.text.contains(text(&other, "id"))
    );
    site.visitor
        .get(&shared.replace(&text(&link, "id")[4..], &text(&other, "id")[4..]))
        .refusal(404, "NOT_FOUND");
    assert_eq!(site.api.send("DELETE", &route, "").status, 204);
    assert_ne!(site.api.send("POST", &route, "").json(200), share);
    site.visitor.get(&format!("{shared}/stats")).refusal(404, "NOT_FOUND");
}

#[test]
fn shared_statistics_hide_the_utm_values_of_a_link_with_a_password_or_a_limit() {
    let site = Site::start(Store::sqlite());
    let link = site.create(json!({"url": to("a?utm_campaign=surprise")}));
    site.follow(&link);
    site.stats(STATS, 1);
    let share = site.api.send("POST", &format!("{}/share", path(&link)), "").json(200);
    let shared = format!("/api/v1/shared/{}/stats", token_in(text(&share, "url")));
    assert!(site.visitor.get(&shared).text.contains("surprise"));
    for lock in [json!({"password": "sesame"}), json!({"password": null, "max_clicks": 9})] {
        site.patch(&link, lock).json(200);
        let stats = site.visitor.get(&shared);
        assert!(stats.json(200)["clicks"] == 1 && !stats.text.contains("surprise"));
        site.visitor.get(&format!("{shared}?utm_campaign=surprise")).refusal(400, "INVALID_REQUEST");
    }
}
