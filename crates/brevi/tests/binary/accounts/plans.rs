use brevi_testkit::{on_both_stores, wait_until};
use jiff::{SignedDuration, Timestamp};

use super::*;

on_both_stores![
    the_link_quota_holds_across_nodes_workspaces_and_bulk_requests,
    a_plan_imposes_an_expiry_and_an_upgrade_lifts_it,
    clicks_past_the_allowance_are_counted_and_their_detail_withheld_until_an_upgrade,
];

fn time(link: &Value, field: &str) -> Timestamp {
    text(link, field).parse().unwrap()
}

fn the_link_quota_holds_across_nodes_workspaces_and_bulk_requests(store: Store) {
    let site = Site::start(store);
    site.set_plan("small", json!({"links": 30}));
    site.person("ann", &["--plan", "small"]).post("/api/v1/workspaces", &json!({"name": "second"})).json(201);
    let (other, login) = (site.instance.serve(), site.log_in("ann", PASSWORD).json(200));
    let clients = [
        site.server.client(text(&login, "token")),
        other.client(text(&login, "token")).with("x-workspace", "second"),
    ];
    let made = in_parallel(24, |n| match &clients[n % 2] {
        client if n < 4 => client
            .post(BULK, &json!({"links": Vec::from_iter((0..9).map(|m| url(100 * (n + 1) + m)))}))
            .text
            .matches("short_url")
            .count(),
        client => usize::from(client.post(LINKS, &url(n)).status == 201),
    });
    assert_eq!(made.iter().sum::<usize>(), 30);
    assert_eq!(clients[0].get("/api/v1/workspace/usage").json(200)["links"], 30);
    let (ann, link) = clients.iter().find_map(|client| Some((client, items(client, LINKS).pop()?))).unwrap();
    assert!(ann.post(LINKS, &url(999)).refusal(403, "QUOTA_EXCEEDED").1.contains("`small` allows 30 links"));
    ann.post(LINKS, &json!({"url": link["url"]})).json(200);
    assert_eq!([ann.send("DELETE", &path(&link), "").status, ann.post(LINKS, &url(999)).status], [204, 201]);
    ann.send("POST", &format!("{}/restore", path(&link)), "").refusal(403, "QUOTA_EXCEEDED");
    site.set_plan("small", json!({"links": 31}));
    ann.send("POST", &format!("{}/restore", path(&link)), "").json(200);
}

fn a_plan_imposes_an_expiry_and_an_upgrade_lifts_it(store: Store) {
    let site = Site::start(store);
    let (ann, days) = (site.on_plan("ann", "free"), |days: i64| SignedDuration::from_hours(24 * days));
    let imposed = ann.post(LINKS, &url(1)).json(201);
    assert_eq!(time(&imposed, "expires_at"), time(&imposed, "created_at") + days(30));
    assert_eq!(ann.post(LINKS, &url(1)).json(200)["id"], imposed["id"]);
    let chosen =
        ann.post(LINKS, &json!({"url": "example.com", "expires_at": Timestamp::now() + days(29)})).json(201);
    let patch = |link: &Value, change: Value| ann.send("PATCH", &path(link), change.to_string());
    for field in ["expires_at", "starts_at"] {
        assert_eq!(
            ann.post(LINKS, &json!({"url": "example.com", field: Timestamp::now() + days(31)}))
                .refusal(403, "QUOTA_EXCEEDED")
                .0,
            field
        );
    }
    patch(&chosen, json!({"expires_at": Timestamp::now() + days(31)})).refusal(403, "QUOTA_EXCEEDED");
    assert_eq!(patch(&imposed, json!({"expires_at": null})).json(200)["expires_at"], imposed["expires_at"]);
    assert_eq!(
        patch(&imposed, json!({"title": "t", "expires_at": imposed["expires_at"]})).json(200)["expiry_from_plan"],
        true
    );

    site.set_plan("free", json!({"expiry_days": 60, "links": null, "creations": null, "requests": null}));
    let many = ann.post(BULK, &json!({"links": Vec::from_iter((10..260).map(url))})).json(200);
    wait_until("the longer life", || {
        time(&ann.get(&path(&imposed)).json(200), "expires_at") == time(&imposed, "created_at") + days(60)
    });
    assert!(many["results"][249]["link"]["expires_at"].is_string());
    site.update_user("ann", json!({"plan": "premium"})).json(200);
    let expiring = Vec::from_iter(
        items(&ann, &format!("{LINKS}?limit=1000")).into_iter().filter(|link| !link["expires_at"].is_null()),
    );
    assert_eq!(expiring, [chosen]);
    site.update_user("ann", json!({"plan": "free"})).json(200);
    assert!(patch(&imposed, json!({"title": "kept"})).json(200)["expires_at"].is_null());
}

fn clicks_past_the_allowance_are_counted_and_their_detail_withheld_until_an_upgrade(store: Store) {
    let site = Site::start(store);
    let ann = site.on_plan("ann", "free");
    let link = ann.post(LINKS, &json!({"url": "example.com", "slug": "a"})).json(201);
    let row = |month: u32, n: u32| {
        format!(
            "a,2026-{month:02}-{:02}T10:00:{:02}Z,{}\n",
            1 + n / 40,
            n % 40,
            if n < 300 { "DE" } else { "FR" }
        )
    };
    let file = "slug,time,country\n".to_owned()
        + &String::from_iter((0..410).map(|n| row(3, n)).chain((0..5).map(|n| row(4, n))));
    assert_eq!(
        site.instance
            .run_with_input(&["import", "-", "--clicks", "--workspace", "ann"], file.as_bytes())
            .code,
        0
    );
    let stats = ann.get(STATS).json(200);
    assert_eq!((totals(&stats)[0], &stats["withheld"]), (415, &json!(110)));
    assert_eq!((by(&stats, "country"), by(&stats, "slug")), ("DE=305 withheld=110".into(), "a=415".into()));
    assert_eq!(ann.get(&path(&link)).json(200)["clicks"], 415);
    for path in ["/api/v1/stats?from=2026-03-09", "/api/v1/clicks?limit=1000", "/api/v1/clicks/export"] {
        assert!(!ann.get(path).text.contains("FR"), "{path}");
    }
    let filtered = ann.get(&format!("{STATS}?country=FR")).json(200);
    assert_eq!([&filtered["clicks"], &filtered["withheld"]], [0, 110]);
    assert_eq!(ann.get("/api/v1/clicks/export").header("x-clicks-withheld"), "true");
    assert_eq!(
        site.instance.output(&["export", "--clicks", "--workspace", "ann"]).matches(",FR,").count(),
        110
    );

    let early = ann.post(LINKS, &json!({"url": "example.com", "slug": "b"})).json(201);
    let file = b"slug,time,count\nb,2026-04-01T00:00:00Z,300";
    assert_eq!(
        site.instance.run_with_input(&["import", "-", "--clicks", "--workspace", "ann"], file).code,
        0
    );
    assert_eq!(ann.send("DELETE", &format!("{}/clicks", path(&early)), "").status, 204);
    assert_eq!(ann.get(STATS).json(200)["withheld"], 115, "erasing clicks buys no detail");

    site.set_plan("free", json!({"detailed_clicks": 0, "requests": null}));
    assert_eq!(site.follow(&link).0, 302);
    wait_until("the click to count", || ann.get("/api/v1/workspace/usage").json(200)["clicks"] == 1);
    assert_eq!(ann.get(STATS).json(200)["withheld"], 416);
    site.update_user("ann", json!({"plan": "premium"})).json(200);
    assert_eq!(by(&ann.get(STATS).json(200), "country"), "DE=305 FR=110 unknown=1");
}
