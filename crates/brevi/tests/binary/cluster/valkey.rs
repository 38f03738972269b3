use brevi_testkit::{Instance, Sentinel, Valkey, ValkeyCluster};

use super::*;

fn with_valkey(url: String) -> Instance {
    instance(Store::postgres()).with("BREVI_REDIS_URL", url)
}

fn start(instance: Instance) -> Site {
    let site = Site::of(instance);
    wait_for_health(&site.server, "status", "ok");
    site
}

fn key_of(valkey: &Valkey, slug: &str) -> String {
    valkey.run(&["KEYS", &format!("*:link:1:{slug}")])
}

/// Makes a link, and has the site's node put it in Valkey.
fn share(site: &Site, valkey: &Valkey, link: Value) -> Value {
    let link = site.create(link);
    catch_up(&site.server);
    site.follow(&link);
    wait_until("the link to be shared", || !key_of(valkey, text(&link, "slug")).is_empty());
    link
}

fn evictions(site: &Site) -> Option<u64> {
    let text = site.api.get("/metrics").text;
    text.split_once(r#"brevi_cache_evictions_total{tier="valkey"} "#)?.1.lines().next()?.parse().ok()
}

/// Checks the shared cache and the shared limits, whatever kind of server holds them.
fn assert_shared(site: &Site, round: &str) {
    let other = site.healthy_node("api");
    wait_for_health(&site.server, "valkey", "up");
    let mut slugs = (0..).map(|n| format!("{round}-{n}"));
    wait_until("a link from Valkey", || {
        let slug = slugs.next().unwrap();
        site.named(&slug);
        [&site.server, &other].into_iter().for_each(catch_up);
        let before = site.tiers(&other)[0];
        assert_eq!(
            [visit(&site.server, &slug), visit(&other, &slug)],
            [found(&to(&slug)), found(&to(&slug))]
        );
        site.tiers(&other)[0] > before
    });
    let key = site.instance.output(&[
        "key",
        "create",
        "--email",
        &format!("{round}@example.com"),
        "--plan",
        "free",
    ]);
    let left = [&site.server, &other, &site.server]
        .map(|node| node.client(&key).get(LINKS).header("ratelimit-remaining").to_owned());
    assert_eq!(left, ["99", "98", "97"]);
}

#[test]
fn a_cold_hot_link_costs_one_read_and_a_new_node_finds_it_in_valkey() {
    let valkey = Valkey::start();
    let site = start(with_valkey(valkey.url()));
    site.named("hot");
    let node = site.healthy_node("api");
    in_parallel(32, |_| assert_eq!(visit(&node, "hot"), found(&to("hot"))));
    assert_eq!(site.tiers(&node), [0, 0, 1]);
    wait_until("the link to be shared", || !key_of(&valkey, "hot").is_empty());
    site.named("later");
    let new = site.healthy_node("api");
    catch_up(&new);
    let before = site.tiers(&new);
    assert_eq!((visit(&new, "hot"), site.tiers(&new)), (found(&to("hot")), [before[0] + 1, 0, before[2]]));
    valkey.run(&["CONFIG", "SET", "maxmemory-policy", "allkeys-lru", "maxmemory", "1"]);
    wait_until("evictions", || evictions(&site) > Some(0));
}

#[test]
fn entries_have_jittered_lifetimes_that_end_with_their_link() {
    let valkey = Valkey::start();
    let site = start(with_valkey(valkey.url()));
    let lifetime = |slug: &str| valkey.run(&["TTL", &key_of(&valkey, slug)]).parse::<i64>().unwrap();
    let links = Vec::from_iter((0..10).map(|n| share(&site, &valkey, json!({"url": to(&n.to_string())}))));
    let lifetimes = Vec::from_iter(links.iter().map(|link| lifetime(text(link, "slug"))));
    let (least, most) = (*lifetimes.iter().min().unwrap(), *lifetimes.iter().max().unwrap());
    assert!(2600 < least && least + 100 < most && most <= 3600, "{lifetimes:?}");
    let end = jiff::Timestamp::now() + std::time::Duration::from_secs(200);
    share(&site, &valkey, json!({"url": to("brief"), "slug": "brief", "expires_at": end}));
    assert!((100..=200).contains(&lifetime("brief")));

    let other = site.healthy_node("api");
    let mut slugs = (0..).map(|n| format!("unknown-{n}"));
    let slug = wait_for("an unknown slug from Valkey", || {
        let slug = slugs.next().unwrap();
        assert_eq!([visit(&site.server, &slug).0, visit(&other, &slug).0], [404, 404]);
        (site.tiers(&other)[0] > 0 && (0..=5).contains(&lifetime(&slug))).then_some(slug)
    });
    site.named(&slug);
    assert_eq!([visit(&other, &slug).0, visit(&site.server, &slug).0], [302, 302]);

    wait_until("a leader", || site.api.metric("brevi_leader") == 1);
    assert_eq!(site.api.send("POST", &format!("{}/erase", path(&links[0])), "").status, 204);
    let before = site.tiers(&site.server)[2];
    (0..20).for_each(|_| assert_eq!(site.follow(&links[0]).0, 410));
    assert_eq!(site.tiers(&site.server)[2], before + 1);
    wait_until("the erased link to leave", || key_of(&valkey, text(&links[0], "slug")).is_empty());
}

#[test]
fn it_serves_nothing_stale_when_it_comes_back_with_old_data() {
    let mut valkey = Valkey::start();
    let site = start(with_valkey(valkey.url()));
    let [edited, deleted, _] = ["edited", "deleted", "kept"]
        .map(|slug| share(&site, &valkey, json!({"url": to(slug), "slug": slug})));
    valkey.run(&["SAVE"]);
    valkey.crash();
    site.patch(&edited, json!({"url": to("new")})).json(200);
    site.delete(&deleted);
    let started_without = site.node("api");
    assert_eq!(
        (visit(&started_without, "kept").0, &health(&started_without)["valkey"]),
        (302, &json!("down"))
    );
    wait_until("the log to be read", || visit(&site.server, "no-such-slug").0 == 404);
    valkey.restart();
    assert!(!key_of(&valkey, "edited").is_empty());
    let new = site.node("api");
    for node in [&site.server, &started_without, &new] {
        wait_for_health(node, "valkey", "up");
        assert_eq!((visit(node, "edited"), visit(node, "deleted").0), (found(&to("new")), 410));
    }
    let before = site.tiers(&new)[0];
    assert_eq!((visit(&new, "kept").0, site.tiers(&new)[0]), (302, before + 1));
}

#[test]
fn what_it_holds_of_a_database_that_was_rewound_is_ignored() {
    let valkey = Valkey::start();
    let mut site = start(with_valkey(valkey.url()));
    site.instance.postgres().snapshot();
    wait_until("the database", || {
        site.api.get(LINKS).status == 200 && health(&site.server)["status"] == "ok"
    });
    share(&site, &valkey, json!({"url": to("lost"), "slug": "lost"}));
    site.instance.postgres().rewind();
    wait_until("the cache to be emptied", || {
        site.server.log().contains("rewound") && health(&site.server)["status"] == "ok"
    });
    site.bulk((0..10).map(|n| json!({"url": to(&n.to_string())})));
    assert_eq!([visit(&site.healthy_node("api"), "lost").0, site.visit("/lost").0], [404, 404]);
}

#[test]
fn limits_are_shared_and_go_on_for_each_node_without_it() {
    let valkey = Valkey::start();
    let site = start(with_valkey(valkey.url()));
    site.set_plan(
        "tight",
        json!({"requests": {"count": 40, "seconds": 360_000}, "creations": {"count": 9, "seconds": 360_000}}),
    );
    let other = site.healthy_node("api");
    let key = site.instance.output(&["key", "create", "--email", "ann@example.com", "--plan", "tight"]);
    let ann = [site.server.client(&key), other.client(&key)];
    let bulk = |n: usize| json!({"links": [{"url": "bad url"}, {"url": to(&format!("{n}a"))}, {"url": to(&format!("{n}b"))}]});
    in_parallel(8, |n| ann[n % 2].post(BULK, &bulk(n)).json(200));
    assert_eq!(items(&ann[0], LINKS).len(), 9);
    let passed = in_parallel(6, |n| (0..10).filter(|_| ann[n % 2].get(LINKS).status == 200).count());
    assert_eq!(passed.iter().sum::<usize>(), 31);
    let log_in = |node: &Server| {
        node.visitor().post("/api/v1/auth/login", &json!({"email": "ann@example.com", "password": "wrong"}))
    };
    let statuses = Vec::from_iter((0..9).map(|n| log_in([&site.server, &other][n % 2]).status));
    assert_eq!(statuses, [[401; 8].as_slice(), &[429]].concat());

    valkey.freeze();
    assert_eq!(ann.each_ref().map(|ann| ann.get(LINKS).status), [429, 429]);
    assert_eq!(site.on_plan("bo", "tight").get(LINKS).header("ratelimit-remaining"), "39");
    valkey.thaw();
    valkey.run(&["FLUSHALL"]);
    wait_for_health(&other, "valkey", "up");
    assert_eq!(ann[1].get(LINKS).status, 429);
}

#[test]
fn it_works_over_tls_with_a_password_and_beside_sqlite() {
    let (valkey, authority) = Valkey::start_with_tls();
    let doubting = Site::of(instance(Store::sqlite()).with("BREVI_REDIS_URL", valkey.url()));
    wait_until("a refusal", || doubting.server.log().contains("certificate"));
    assert_eq!(doubting.follow(&doubting.named("a")).0, 302);
    assert_shared(
        &start(with_valkey(valkey.url()).with("SSL_CERT_FILE", authority.to_str().unwrap())),
        "tls",
    );
    let beside = start(doubting.instance.with("SSL_CERT_FILE", authority.to_str().unwrap()));
    assert_eq!(beside.visit("/b").0, 404);
    assert_eq!(beside.follow(&beside.named("b")).0, 302);
}

#[test]
fn it_follows_sentinel_to_a_new_primary() {
    let mut group = Sentinel::start();
    let site = start(with_valkey(group.url()));
    assert_shared(&site, "before");
    group.primary.crash();
    wait_until("the nodes to listen at the new primary", || {
        group.replica.run(&["PUBSUB", "CHANNELS", "brevi*"]).contains("changes")
    });
    assert_shared(&site, "after");
}

#[test]
fn it_works_on_a_cluster() {
    let cluster = ValkeyCluster::start();
    let site = start(with_valkey(cluster.url()));
    assert_shared(&site, "cluster");
    assert_eq!(wait_for("the shards' evictions", || evictions(&site)), 0);
    wait_until("links on every shard", || {
        site.follow(&site.create(json!({"url": to("a"), "reuse": false})));
        site.visit(&format!("/{}", rand::random::<u32>()));
        cluster.nodes.iter().all(|node| !node.run(&["KEYS", "*:link:*"]).is_empty())
    });
    assert!(cluster.nodes.iter().any(|node| node.run(&["INFO", "commandstats"]).contains("cmdstat_publish")));
}
