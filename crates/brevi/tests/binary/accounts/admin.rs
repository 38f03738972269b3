use brevi_testkit::on_both_stores;

use super::*;

on_both_stores![an_admin_sees_and_changes_everything, plans_are_data, the_last_admin_stays];

fn an_admin_sees_and_changes_everything(store: Store) {
    let site = Site::of(instance(store).with("BREVI_NODE_NAME", "one"));
    let links = ["ann", "a_n", "bo"]
        .map(|name| site.user(name).post(LINKS, &json!({"url": format!("example.com/{name}")})).json(201));
    site.instance.output(&["shorten", "example.com/own"]);
    site.follow(&links[0]);
    site.wait_for_clicks(&links[0], 1);
    site.update_user("bo", json!({"banned": true, "plan": "free"})).json(200);
    assert_eq!(site.follow(&links[2]).0, 302);
    let totals =
        json!({"users": 4, "banned_users": 1, "workspaces": 4, "links": 4, "clicks": 1, "waiting_mail": 0});
    assert_eq!(site.api.get("/api/v1/admin/totals").json(200), totals);
    for (query, names) in [
        ("q=A_N", &["a_n"][..]),
        ("q=%25", &[]),
        ("banned=true", &["bo"]),
        ("plan=free", &["bo"]),
        ("role=user&banned=false", &["a_n", "ann"]),
    ] {
        assert_eq!(
            column(&site.api, &format!("{USERS}?{query}"), "email"),
            Vec::from_iter(names.iter().map(|name| email(name))),
            "{query}"
        );
    }
    let first = site.api.get(&format!("{USERS}?limit=3")).json(200);
    assert_eq!(
        column(&site.api, &format!("{USERS}?limit=3&cursor={}", text(&first, "next_cursor")), "email"),
        ["admin@example.com"]
    );
    for query in [
        "q=ANN",
        "created_by=ann@example.com",
        "url=example.com/ann",
        &format!("slug={}", text(&links[0], "slug")),
    ] {
        assert_eq!(
            items(&site.api, &format!("/api/v1/admin/links?{query}")),
            [site.read(&links[0])],
            "{query}"
        );
    }
    assert_eq!(site.api.get(&format!("{}/stats", path(&links[0]))).json(200)["clicks"], 1);
    site.patch(&links[0], json!({"disabled": true})).json(200);
    assert_eq!(column(&site.api.with("x-workspace", "ann"), LINKS, "status"), ["disabled"]);

    let pool = site.api.get("/api/v1/admin/code-pool").json(200);
    let number = |value: &Value, field: &str| value[field].as_u64().unwrap();
    let nodes = pool["nodes"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(nodes.iter().map(|node| (text(node, "node"), number(node, "used")))),
        [("command line", 1), ("one", 3)]
    );
    assert_eq!(number(&nodes[1], "remaining"), number(&nodes[1], "leased") - 3);
    assert_eq!(
        (number(&pool, "used"), number(&pool, "remaining") + number(&pool, "leased")),
        (4, number(&pool, "size"))
    );
}

fn plans_are_data(store: Store) {
    let (site, plans) = (Site::start(store), "/api/v1/admin/plans");
    let shipped = items(&site.api, plans).split_off(1);
    let rate = |count: u32, seconds: u32| json!({"count": count, "seconds": seconds});
    let free = json!({"links": 30, "detailed_clicks": 300, "domains": 1, "requests": rate(100, 3600), "creations": rate(20, 1800), "expiry_days": 30, "verify": false});
    assert_eq!((&shipped[0]["limits"], &shipped[1]["limits"]["requests"]), (&free, &rate(200, 3600)));
    assert!(
        shipped[2]["name"] == "unlimited"
            && shipped[2]["limits"]
                .as_object()
                .unwrap()
                .values()
                .all(|limit| limit.is_null() || *limit == false)
    );
    for (field, bad) in [
        ("requests", rate(0, 1)),
        ("creations", rate(1, 0)),
        ("links", json!(-1)),
        ("expiry_days", json!(0)),
        ("seats", json!(1)),
    ] {
        assert_eq!(
            site.api
                .send("PATCH", &format!("{plans}/x"), json!({field: bad}).to_string())
                .refusal(400, "INVALID_REQUEST")
                .0,
            field
        );
    }
    site.set_plan("free", json!({"links": 50}));
    assert_eq!(items(&site.api, plans)[0]["limits"]["expiry_days"], 30);
    site.on_plan("ann", "premium");
    let delete = |name: &str| site.api.send("DELETE", &format!("{plans}/{name}"), "").status;
    assert_eq!(["free", "premium", "x"].map(delete), [409, 409, 404]);
    assert_eq!(site.update_user("ann", json!({"plan": "gold"})).refusal(400, "INVALID_REQUEST").0, "plan");
    site.update_user("ann", json!({"plan": "free"})).json(200);
    assert_eq!(delete("premium"), 204);
}

fn the_last_admin_stays(store: Store) {
    let site = Site::start(store);
    for change in [json!({"banned": true}), json!({"role": "user"})] {
        site.update_user("admin", change).refusal(409, "CONFLICT");
    }
    let ann = site.person("ann", &["--plan", "free"]);
    assert_eq!(site.update_user("ann", json!({"role": "admin"})).json(200)["plan"], "unlimited");
    assert_eq!(ann.with("x-workspace", "default").get(ME).json(200)["workspace"]["role"], "owner");
    let bans = in_parallel(2, |n| {
        [&site.api, &ann][n]
            .send("PATCH", &format!("{USERS}/{}", email(["ann", "admin"][n])), r#"{"banned": true}"#)
            .status
    });
    assert_eq!(bans.iter().filter(|status| **status == 200).count(), 1, "{bans:?}");
}
