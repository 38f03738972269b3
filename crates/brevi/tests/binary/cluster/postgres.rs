use std::process::{Child, Command, Stdio};
use std::time::Duration;

use brevi_testkit::{Balancer, Proxy, ReservedPort};

use super::*;

fn with_replica() -> (Site, Postgres) {
    let store = Store::postgres();
    let replica = store.postgres.as_ref().unwrap().replica();
    let site = Site::of(instance(store).with("BREVI_DATABASE_REPLICA_URLS", replica.url()));
    (site, replica)
}

fn wait_for_replay(site: &Site, replica: &Postgres) {
    let end = "SELECT max(position) FROM changes";
    wait_until("the replica", || replica.run(end) == site.postgres().run(end));
}

/// A session that hangs in the `COPY` that `statements` end with.
fn psql(site: &Site, statements: &str) -> Child {
    let psql =
        Command::new("psql").args([&site.postgres().url(), "-Xqc", statements]).stdin(Stdio::piped()).spawn();
    wait_until("the copy", || site.postgres().run("SELECT count(*) FROM pg_stat_progress_copy") == "1");
    psql.unwrap()
}

#[test]
fn misses_and_statistics_go_to_a_replica_and_to_the_primary_without_it() {
    let (site, replica) = with_replica();
    let links = ["a", "b", "c"].map(|slug| site.named(slug));
    wait_for_replay(&site, &replica);
    let node = site.healthy_node("api");
    assert_eq!((visit(&node, "a"), site.tiers(&node)), (found(&to("a")), [0, 1, 0]));
    site.wait_for_clicks(&links[0], 1);
    let snapshots = "SELECT count(*) FROM pg_stat_activity WHERE query = 'ROLLBACK'";
    wait_until("statistics from the replica", || {
        site.stats(STATS, 1)["clicks"] == 1 && replica.run(snapshots) != "0"
    });

    replica.freeze();
    assert_eq!((visit(&node, "b"), site.tiers(&node)), (found(&to("b")), [0, 1, 1]));
    site.stats(STATS, 2);
    wait_for_health(&node, "replica-1", "down");
    assert_eq!((node.visitor().get("/health").status, &health(&node)["status"]), (200, &json!("degraded")));
    replica.thaw();
    wait_for_health(&node, "status", "ok");
    assert_eq!((visit(&node, "c"), site.tiers(&node)), (found(&to("c")), [0, 2, 1]));
}

#[test]
fn a_lagging_replica_hides_no_link_and_brings_back_no_old_destination() {
    let (site, replica) = with_replica();
    let [edited, deleted, reused, _] =
        ["edited", "deleted", "reused", "untouched"].map(|slug| site.named(slug));
    site.delete(&reused);
    wait_for_replay(&site, &replica);
    let node = site.healthy_node("api");
    wait_for_health(&site.server, "status", "ok");
    replica.run("SELECT pg_wal_replay_pause()");
    wait_until("the pause", || replica.run("SELECT pg_get_wal_replay_pause_state()") == "paused");

    site.patch(&edited, json!({"url": to("new")})).json(200);
    assert_eq!(site.visit("/edited"), found(&to("new")));
    site.delete(&deleted);
    assert_eq!(site.visit("/deleted").0, 410);
    site.create(json!({"url": to("again"), "slug": "reused"}));
    assert_eq!(site.visit("/reused"), found(&to("again")));
    for slug in (0..30).map(|n| format!("new-{n}")) {
        assert_eq!(visit(&node, &slug).0, 404);
        site.named(&slug);
        assert_eq!(visit(&node, &slug), found(&to(&slug)));
    }
    catch_up(&node);
    let new = site.node("redirect");
    wait_for_health(&new, "replica-1", "lagging");
    for node in [&node, &new] {
        assert_eq!([visit(node, "edited"), visit(node, "reused")], [found(&to("new")), found(&to("again"))]);
        assert_eq!(visit(node, "deleted").0, 410);
    }
    wait_for_health(&site.server, "replica-1", "lagging");
    site.stats(STATS, 36);
    let before = site.tiers(&node);
    assert_eq!((visit(&node, "untouched").0, site.tiers(&node)[1]), (302, before[1] + 1));
}

#[test]
fn a_promoted_replica_is_followed_while_the_old_primary_hangs() {
    let store = Store::postgres();
    let primary = store.postgres.as_ref().unwrap();
    let (replica, port) = (primary.synchronous_replica(), primary.port);
    let url = format!("postgres://brevi@127.0.0.1:{},127.0.0.1:{port}/postgres", replica.port);
    let site = Site::of(instance(store).with("BREVI_DATABASE_URL", url));
    let before = site.named("before");
    site.postgres().freeze();
    replica.promote();
    let after = json!({"url": to("after"), "slug": "after"});
    wait_until("a write", || site.api.with("idempotency-key", "k").post(LINKS, &after).status == 201);
    wait_for_health(&site.server, "status", "ok");
    site.postgres().thaw();
    site.named("last");
    assert_eq!([site.follow(&before), site.visit("/after")], [found(&to("before")), found(&to("after"))]);
    site.wait_for_clicks(&before, 1);
    assert_eq!(replica.run("SELECT string_agg(slug, ' ' ORDER BY id) FROM links"), "before after last");
}

#[test]
fn the_breaker_opens_on_a_slow_database_and_closes_when_it_is_quick_again() {
    let store = Store::postgres();
    let proxy = Proxy::to(store.postgres.as_ref().unwrap().port);
    let url = format!("postgres://brevi@127.0.0.1:{}/postgres", proxy.port);
    let site = Site::of(instance(store).with("BREVI_DATABASE_URL", url));
    site.warm(&site.named("cached"));
    site.named("uncached");
    assert_eq!(health(&site.server)["breaker"], "closed");
    proxy.set_delay(Duration::from_millis(1100));
    wait_for_health(&site.server, "breaker", "open");
    // One visit may be the trial, and get its slow answer.
    wait_until("a refusal", || site.visit("/unknown").0 == 503);
    assert_eq!(site.visit("/cached").0, 302);
    proxy.set_delay(Duration::ZERO);
    wait_for_health(&site.server, "status", "ok");
    assert_eq!(site.visit("/uncached").0, 302);
}

#[test]
fn a_writer_that_hangs_in_the_middle_of_a_statement_loses_its_turn() {
    let site = Site::start(Store::postgres());
    let hang = "BEGIN; SELECT pg_advisory_xact_lock(x'627265766901'::bigint); COPY lapses FROM STDIN";
    let mut psql = psql(&site, hang);
    wait_until("a write", || site.api.post(LINKS, &json!({"url": to("a")})).status < 300);
    assert!(!psql.wait().unwrap().success());
}

#[test]
fn a_statement_that_is_given_up_ends_on_the_server_too() {
    let site = Site::start(Store::postgres());
    let waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%FROM slugs s%'";
    let mut psql = psql(&site, "BEGIN; LOCK slugs; COPY lapses FROM STDIN");
    assert_eq!(site.visit("/a").0, 503);
    wait_until("no backend to be left waiting", || site.postgres().run(waiting) == "0");
    psql.kill().and_then(|()| psql.wait()).unwrap();
}

#[test]
fn a_link_is_not_reused_before_a_synchronous_replica_has_it() {
    let store = Store::postgres();
    let replica = store.postgres.as_ref().unwrap().synchronous_replica();
    let site = Site::without_worker(instance(store));
    let (link, waiting) =
        (json!({"url": to("a")}), "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
    for (api, status) in [(site.api.with("idempotency-key", "k"), 201), (site.api.clone(), 200)] {
        api.post(LINKS, &link).json(status);
        replica.freeze();
        std::thread::scope(|scope| {
            let again = scope.spawn(|| api.post(LINKS, &link).status);
            wait_until("a wait for the replica", || site.postgres().run(waiting) != "0");
            assert!(!again.is_finished());
            replica.thaw();
            assert_eq!(again.join().unwrap(), status);
        });
    }
}

#[test]
fn one_node_at_a_time_runs_the_periodic_jobs() {
    let mut site = Site::start(Store::postgres());
    let leads = |api: &Client| api.metric("brevi_leader") == 1;
    wait_until("a leader", || leads(&site.api));
    let mut workers = Vec::from([site.node("worker"), site.node("worker")]);
    let leaders = |workers: &[Server], key: &str| {
        Vec::from_iter(workers.iter().map(|worker| leads(&worker.client(key))))
    };
    assert_eq!(leaders(&workers, &site.key), [false, false]);
    assert_eq!(site.server.stop(), Some(0));
    let next = wait_for("the next", || leaders(&workers, &site.key).iter().position(|leads| *leads));
    assert!(!leaders(&workers, &site.key)[1 - next]);
    workers.remove(next).kill();
    wait_until("the last", || leaders(&workers, &site.key) == [true]);
}

#[test]
fn click_segments_are_spread_over_partitions() {
    let site = Site::start(Store::postgres());
    site.named("a");
    site.import(String::from_iter(
        ["slug,time\n".into()]
            .into_iter()
            .chain((1..29).map(|day| format!("a,2026-02-{day:02}T12:00:00Z\n"))),
    ));
    let used: u32 =
        site.postgres().run("SELECT count(DISTINCT tableoid) FROM click_segments").parse().unwrap();
    assert!(used > 4 && site.stats(STATS, 28)["clicks"] == 28);
}

#[test]
fn without_a_database_clicks_go_to_a_bounded_spool_and_outlast_the_node() {
    let mut site = Site::of(instance(Store::postgres()).with("BREVI_SPOOL_MB", "1"));
    let link = site.named("a");
    site.warm(&link);
    site.instance.postgres().crash();
    wait_for_health(&site.server, "database", "down");
    (0..20).for_each(|_| assert_eq!(site.follow(&link).0, 302));
    assert_eq!(site.server.stop(), Some(0));
    site.instance.postgres().restart();
    site.serve_again();
    site.wait_for_clicks(&link, 21);
    wait_until("an empty spool", || site.api.metric("brevi_spool_batches") == 0);

    site.follow(&link);
    site.instance.postgres().crash();
    let mut visits = 22;
    wait_until("the spool to fill", || {
        let campaign = |part| {
            format!("utm_{part}={}", String::from_iter((0..6).map(|_| rand::random::<u64>().to_string())))
        };
        let visit =
            || site.visit(&format!("/a?{}", ["source", "medium", "campaign"].map(campaign).join("&"))).0;
        visits += (0..500).filter(|_| visit() == 302).count() as u64;
        site.server.log().contains("the spool is full")
    });
    site.instance.postgres().restart();
    wait_for_health(&site.server, "status", "ok");
    site.wait_for_clicks(&link, visits);
}

#[test]
fn a_node_that_is_leaving_serves_on_while_the_balancer_takes_it_out() {
    let site = Site::of(instance(Store::postgres()).with("BREVI_DRAIN_SECS", "600"));
    let (link, other, absent) = (site.named("a"), site.node("api"), ReservedPort::pick());
    let balancer = Balancer::start_with_limits(
        [site.server.address.port(), other.address.port(), absent.port],
        5,
        100_000,
    );
    wait_until("the balancer", || balancer.nodes_up() == [true, true, false]);
    site.server.ask_to_stop();
    wait_until("the balancer", || balancer.nodes_up() == [false, true, false]);
    assert_eq!((site.visit("/health/ready").0, site.follow(&link).0), (503, 302));

    let api = balancer.client(&site.key);
    let refused =
        wait_for("the gateway's limit", || Some(api.get(LINKS)).filter(|reply| reply.status != 200));
    assert!(refused.status == 429 && !refused.header("retry-after").is_empty());
    assert_eq!(balancer.visitor().get("/a").status, 302);
}
