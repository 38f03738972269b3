use super::*;

on_both_stores![
    the_first_rule_whose_conditions_all_hold_decides,
    a_split_follows_its_weights_and_keeps_each_visitor
];

const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1";

fn explain(site: &Site, link: &Value, visitor: Value) -> Value {
    site.api.post(&format!("{}/explain", path(link)), &visitor).json(200)
}

fn the_first_rule_whose_conditions_all_hold_decides(store: Store) {
    let site = Site::of(instance(store).with("BREVI_COUNTRY_HEADER", "x-country"));
    let link = site.create(json!({"url": to("rest"), "slug": "a", "permanent": true, "rules": [
        {"when": {"country": ["de", "AT"], "os": ["ios"]}, "url": to("app?utm_source=rule"), "name": "App"},
        {"when": {"query": {"v": ["a b"], "skip": {"not": ["*"]}}}, "url": to("query")},
        {"when": {"referrer": ["https://News.example/x"]}, "url": to("news")},
        {"when": {"language": ["pt-BR", "fr"]}, "url": to("language")},
        {"when": {"device": ["mobile"], "browser": {"not": ["chrome"]}}, "url": to("mobile")},
        {"when": {"country": ["US"]}, "url": to("us")},
    ]}));
    assert_eq!(link["rules"][0]["when"], json!({"country": ["DE", "AT"], "os": ["iOS"]}));
    site.warm(&link);
    let visits: [(&[_], _, _); 12] = [
        (
            &[("x-country", "DE"), ("user-agent", IPHONE), ("accept-language", "fr")],
            "",
            "app?utm_source=rule",
        ),
        (&[("x-country", "DE")], "", "rest"),
        (&[("x-country", "GB"), ("user-agent", IPHONE)], "", "mobile"),
        (&[], "?v=x&v=a+b", "query"),
        (&[], "?v=a%20b&skip", "rest"),
        (&[("referer", "https://www.news.example/story")], "", "news"),
        (&[("referer", "https://fakenews.example/")], "", "rest"),
        (&[("accept-language", "pt-br,en;q=0.5")], "", "language"),
        (&[("accept-language", "fr-CA")], "", "language"),
        (&[("accept-language", "pt-PT,fr;q=0.5")], "", "rest"),
        (&[("accept-language", "fry")], "", "rest"),
        (&[("x-forwarded-for", "8.8.8.8")], "", "us"),
    ];
    for (headers, query, wanted) in visits {
        let reply = headers
            .iter()
            .fold(site.visitor.clone(), |client, (name, value)| client.with(name, value))
            .get(&format!("/a{query}"));
        assert_eq!(
            [reply.header("location"), reply.header("cache-control")],
            [&to(wanted), "private, no-store"],
            "{headers:?}"
        );
    }
    let stats = site.stats(&format!("{}/stats", path(&link)), 13);
    assert_eq!(
        (by(&stats, "rule"), by(&stats, "utm_source")),
        ("default=6 4=2 2=1 3=1 5=1 6=1 App=1".into(), "unknown=12 rule=1".into())
    );

    let told = explain(
        &site,
        &link,
        json!({"country": "de", "os": "Android", "query": "?v=a+b&skip=1", "language": "fr-FR"}),
    );
    assert_eq!(
        (&told["url"], &told["rule"], &told["asks_first"]),
        (&json!(to("language")), &json!(3), &json!(false))
    );
    assert_eq!(
        Vec::from_iter(told["skipped"].as_array().unwrap().iter().map(|rule| text(rule, "condition"))),
        ["os", "query.skip", "referrer"]
    );
    assert_eq!(explain(&site, &link, json!({"user_agent": IPHONE}))["url"], to("mobile"));
    site.patch(&link, json!({"rules": null})).json(200);
    assert_eq!(site.visitor_as(IPHONE).get("/a").header("cache-control"), "private, max-age=90");
}

fn a_split_follows_its_weights_and_keeps_each_visitor(store: Store) {
    let site = Site::start(store);
    let split = json!([{"url": to("off"), "weight": 0}, {"url": to("b"), "weight": 3}, {"url": to("c"), "name": "Short"}, {"url": to("off"), "weight": 0}]);
    let link = site.create(json!({"url": to("rest"), "slug": "a", "rules": [{"when": {"query": {"x": ["1"]}}, "split": split}, {"split": split}]}));
    let (other, address) = (site.instance.serve(), |n: u32| format!("2001:db8:{n:x}::1"));
    let round = |visitor: Client| {
        Vec::from_iter((0..400).map(|n| {
            lands(visitor.with("user-agent", IPHONE).with("x-forwarded-for", &address(n)).get("/a")).1
        }))
    };
    let first = round(site.visitor.clone());
    assert_eq!(first, round(other.visitor()));
    let larger = first.iter().filter(|url| **url == to("b")).count();
    assert!((250..350).contains(&larger) && first.iter().all(|url| !url.ends_with("off")), "{larger}");
    let stats = site.stats(STATS, 800);
    assert_eq!(
        (by(&stats, "variant"), by(&stats, "rule")),
        (format!("B={} Short={}", 2 * larger, 800 - 2 * larger), "2=800".into())
    );
    for n in 0..10 {
        assert_eq!(
            explain(&site, &link, json!({"user_agent": IPHONE, "address": address(n).replace("::1", "::2")}))
                ["url"],
            first[n as usize]
        );
    }
}

#[test]
fn a_window_is_cut_in_its_own_time_zone() {
    let site = Site::start(Store::sqlite());
    let is_within = |time: &Value, at: &str| {
        let link = json!({"url": to("out"), "rules": [{"when": {"time": time}, "url": to("in")}]});
        site.api.post("/api/v1/links/explain", &json!({"link": link, "visitor": {"time": at}})).json(200)["url"]
            == to("in")
    };
    let night = json!({"days": ["Fri"], "start": "22:00", "end": "02:00", "tz": "America/New_York"});
    let times = [
        "2026-03-07T02:59:59Z",
        "2026-03-07T03:00:00Z",
        "2026-03-07T06:59:59Z",
        "2026-03-07T07:00:00Z",
        "2026-03-06T06:00:00Z",
        "2026-03-14T02:00:00Z",
    ];
    assert_eq!(times.map(|at| is_within(&night, at)), [false, true, true, false, false, true]);
    assert_eq!(
        times.map(|at| is_within(&json!({"not": night}), at)),
        [true, false, false, true, true, false]
    );
    assert_eq!(
        times.map(|at| is_within(&json!({"from": times[1], "to": times[3]}), at)),
        [false, true, true, false, false, false]
    );
    assert_eq!(
        times.map(|at| is_within(&json!({"days": ["sat"]}), at)),
        [true, true, true, true, false, true]
    );
    let link = site.create(json!({"url": to("out"), "rules": [{"when": {"time": {"from": "2020-01-01T00:00:00+02:00"}}, "url": to("in")}]}));
    assert_eq!(site.follow(&link), found(&to("in")));
}

#[test]
fn a_bad_rule_is_named_by_its_position_and_field() {
    let site = Site::start(Store::sqlite());
    let when = |when: Value| json!({"when": when, "url": "example.com"});
    let split = |second: Value| json!({"split": [{"url": "example.com"}, second]});
    for (rule, field) in [
        (when(json!({"country": ["Germany"]})), "when.country"),
        (when(json!({"country": ["UK"]})), "when.country"),
        (when(json!({"country": "DE"})), "when.country"),
        (when(json!({"country": {"not": []}})), "when.country"),
        (when(json!({"os": ["iPhone"]})), "when.os"),
        (when(json!({"planet": ["Mars"]})), "when.planet"),
        (when(json!({"query": {"a": ["x\ny"]}})), "when.query.a"),
        (when(json!({"time": {}})), "when.time"),
        (when(json!({"time": {"until": "x"}})), "when.time"),
        (when(json!({"time": {"not": {"start": "9am"}}})), "when.time.start"),
        (when(json!({"time": {"days": ["mon"], "tz": "Berlin"}})), "when.time.tz"),
        (json!({"url": "javascript:alert(1)"}), "url"),
        (json!({"when": {}}), "url"),
        (json!({"url": "example.com", "name": "default"}), "name"),
        (json!({"split": [{"url": "example.com"}]}), "split"),
        (split(json!({"url": "http://localhost/"})), "split[1].url"),
        (split(json!({"url": "example.com", "weight": -1})), "split[1].weight"),
    ] {
        let error = &site
            .api
            .post(LINKS, &json!({"url": "example.com", "rules": [{"url": "example.com"}, rule]}))
            .json(400)["error"];
        assert!(
            error["details"][0]["field"] == format!("rules[1].{field}")
                && text(error, "message").contains("rules[1]"),
            "{error}"
        );
    }
    let many = |count: usize| {
        site.api
            .post(LINKS, &json!({"url": "example.com", "rules": vec![json!({"url": "example.com"}); count]}))
            .status
    };
    assert_eq!([many(50), many(51)], [201, 400]);
}

#[test]
fn a_rule_or_variant_that_moves_keeps_its_label() {
    let site = Site::of(instance(Store::sqlite()));
    let rule = |os: &str| json!({"when": {"os": [os]}, "url": to(os)});
    let split =
        |ways: &[&str]| json!({"split": Vec::from_iter(ways.iter().map(|way| json!({"url": to(way)})))});
    let link = site.create(json!({"url": to("rest"), "rules": [rule("Windows"), split(&["a", "b", "c"])]}));
    let names =
        |items: &Value| Value::from_iter(items.as_array().unwrap().iter().map(|item| item["name"].clone()));
    let set =
        |rules: Value| site.api.send("PATCH", &path(&link), json!({"rules": rules}).to_string()).json(200);
    let wanted = json!([rule("iOS"), rule("Windows"), split(&["b", "c", "d"])]);
    let moved = set(wanted.clone());
    assert_eq!(names(&moved["rules"]), json!(["3", "1", "2"]));
    assert_eq!(names(&moved["rules"][2]["split"]), json!(["B", "C", "D"]));
    assert_eq!([set(wanted), set(moved["rules"].clone())], [moved.clone(), moved]);
    assert_eq!(names(&set(json!([rule("Windows"), rule("iOS")]))["rules"]), json!([null, "3"]));
}
