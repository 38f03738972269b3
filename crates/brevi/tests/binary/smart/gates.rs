use super::*;

on_both_stores![
    a_password_hides_the_destination_until_it_is_right,
    a_limit_is_exact_across_nodes_and_a_crash,
    bots_neither_spend_a_visit_nor_learn_the_destination,
    a_link_that_has_ended_goes_to_its_fallback,
];

#[track_caller]
fn assert_neutral(reply: &Reply, status: u16) {
    assert!(
        reply.status == status
            && !format!("{reply:?}").contains("hidden-place")
            && reply.header("cache-control").contains("no-store"),
        "{reply:?}"
    );
}

fn a_password_hides_the_destination_until_it_is_right(store: Store) {
    let site = Site::start(store);
    let request = json!({"url": to("hidden-place"), "slug": "a", "password": "öpen sesame&", "permanent": true, "forward_query": true});
    let link = site.api.with("idempotency-key", "k").post(LINKS, &request).json(201);
    assert!(link["has_password"] == true && link.get("password").is_none());
    let form = site.visitor.with("referer", "https://news.example/\"><b>").get("/a?x=1");
    assert!(
        form.text.contains("type=\"password\"")
            && form.text.contains("&quot;&gt;&lt;b&gt;")
            && !form.text.contains("<script")
    );
    for reply in [
        form,
        site.visitor_as(BOT).get("/a"),
        site.visitor.send("HEAD", "/a", ""),
        site.visitor.get("/a+"),
        site.visitor.get("/a?password=x"),
    ] {
        assert_neutral(&reply, 200);
    }
    let send = |address: &str, password: &str| {
        site.visitor.with("x-forwarded-for", address).send(
            "POST",
            "/a?x=1",
            format!("referrer=news.example&password={}", escape(password)),
        )
    };
    let statuses = in_parallel(14, |n| send("192.0.2.1", &"x".repeat(n)).status);
    assert_eq!(statuses.iter().filter(|status| **status == 403).count(), 10, "{statuses:?}");
    assert_neutral(&send("192.0.2.1", "öpen sesame&"), 429);
    let opened = send("192.0.2.2", "öpen sesame&");
    assert_eq!(opened.header("cache-control"), "private, no-store");
    assert_eq!(lands(opened), (303, to("hidden-place?x=1")));
    let stats = site.stats(STATS, 1);
    assert_eq!((totals(&stats), by(&stats, "referrer")), ([1, 1, 0], "news.example=1".into()));

    site.patch(&link, json!({"password": "second"})).json(200);
    site.api.send("POST", &format!("{}/history/1/restore", path(&link)), "").json(200);
    assert_eq!([send("192.0.2.2", "öpen sesame&").status, send("192.0.2.2", "second").status], [403, 303]);
    let history = site.api.get(&format!("{}/history", path(&link))).text;
    assert!(
        history.contains("password_set_at") && !history.contains("argon2") && !history.contains("sesame")
    );
    assert_eq!(site.patch(&link, json!({"password": ""})).refusal(400, "INVALID_REQUEST").0, "password");
    site.patch(&link, json!({"password": null})).json(200);
    assert_eq!(site.visit("/a").0, 301);
}

fn a_limit_is_exact_across_nodes_and_a_crash(store: Store) {
    let mut site = Site::start(store);
    let (other, link) =
        (site.instance.serve(), site.create(json!({"url": to("a"), "slug": "a", "max_clicks": 50})));
    let rush = |visitors: [Client; 2], each: usize| {
        in_parallel(10, |n| (0..each).filter(|_| visitors[n % 2].get("/a").status == 302).count())
            .iter()
            .sum::<usize>()
    };
    assert_eq!(rush([site.visitor.clone(), other.visitor()], 2), 20);
    site.server.kill();
    site.serve_again();
    assert_eq!(rush([site.visitor.clone(), other.visitor()], 8), 30);
    let ended = site.read(&link);
    assert_eq!(
        (
            &ended["status"],
            &ended["visits_left"],
            site.list("status=used_up").len(),
            site.list("status=active").len()
        ),
        (&json!("used_up"), &json!(0), 1, 0)
    );
    assert_eq!([site.visit("/a").0, site.visitor_as(BOT).get("/a").status], [410, 410]);
    site.patch(&link, json!({"max_clicks": 53})).json(200);
    assert_eq!(rush([site.visitor.clone(), other.visitor()], 2), 3);
    assert_eq!(site.patch(&link, json!({"max_clicks": 0})).refusal(400, "INVALID_REQUEST").0, "max_clicks");

    let late = site.named("late");
    (0..2).for_each(|_| assert_eq!(site.visit("/late").0, 302));
    site.wait_for_clicks(&late, 2);
    assert_eq!(site.patch(&late, json!({"max_clicks": 3})).json(200)["visits_left"], 1);
}

fn bots_neither_spend_a_visit_nor_learn_the_destination(store: Store) {
    let site = Site::start(store);
    for (slug, most) in [("two", 2), ("once", 1), ("three", 3)] {
        site.create(json!({"url": to("hidden-place"), "slug": slug, "max_clicks": most}));
    }
    for path in ["/two", "/once"] {
        for reply in [
            site.visitor_as(BOT).get(path),
            site.visitor.send("HEAD", path, ""),
            site.visitor.with("sec-purpose", "prefetch").get(path),
            site.visitor.get(&format!("{path}+")),
        ] {
            assert_neutral(&reply, 200);
        }
    }
    assert_eq!([(); 3].map(|()| site.visit("/two").0), [302, 302, 410]);
    let page = site.visitor.get("/once");
    assert_neutral(&page, 200);
    assert!(page.text.contains("<form method=\"post\">") && page.text.contains("<button>Continue"));
    let mut statuses = in_parallel(8, |_| site.visitor.send("POST", "/once", "").status);
    statuses.sort_unstable();
    assert_eq!(statuses, [303, 410, 410, 410, 410, 410, 410, 410]);
    assert_eq!(lands(site.visitor_as(BOT).send("POST", "/three", "")), (303, to("hidden-place")));
    site.create(json!({"url": to("hidden-place"), "slug": "both", "max_clicks": 1, "password": "p"}));
    assert_eq!(
        ["password=q", "password=p", "password=p"]
            .map(|form| site.visitor.send("POST", "/both", form).status),
        [403, 303, 410]
    );
}

fn a_link_that_has_ended_goes_to_its_fallback(store: Store) {
    let (site, soon) = (Site::start(store), || jiff::Timestamp::now() + jiff::SignedDuration::from_secs(3));
    let timed = site.create(
        json!({"url": to("a"), "permanent": true, "expires_at": soon(), "fallback_url": "example.com/after"}),
    );
    let limited = site.create(json!({"url": to("a"), "max_clicks": 2, "fallback_url": to("after")}));
    assert_eq!([(); 3].map(|()| site.follow(&limited).1), [to("a"), to("a"), to("after")]);
    wait_until("the expiry", || site.follow(&timed) == found(&to("after")));
    assert_eq!(
        site.visitor.get(&format!("/{}", text(&timed, "slug"))).header("cache-control"),
        "private, no-store"
    );
    assert_eq!(site.visit(&format!("/{}+", text(&timed, "slug"))).0, 410);
    assert_eq!(
        site.api.post(&format!("{}/explain", path(&limited)), &json!({})).json(200)["url"],
        to("after")
    );
    site.wait_for_clicks(&limited, 2);
    site.patch(&timed, json!({"disabled": true})).json(200);
    assert_eq!(site.follow(&timed).0, 410);
    assert_eq!(
        site.patch(&limited, json!({"fallback_url": "data:,x"})).refusal(400, "INVALID_URL").0,
        "fallback_url"
    );
    site.on_plan("ann", "free")
        .post(LINKS, &json!({"url": to("a"), "expires_at": soon(), "fallback_url": to("for-ever")}))
        .refusal(403, "QUOTA_EXCEEDED");
}
