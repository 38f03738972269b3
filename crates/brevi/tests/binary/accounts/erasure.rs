use brevi_testkit::{on_both_stores, wait_until};

use super::*;

on_both_stores![
    an_erased_link_leaves_only_a_tombstone,
    an_erased_account_takes_its_own_links_and_leaves_shared_ones
];

/// All that the store holds: the files themselves on SQLite, and every row on PostgreSQL.
fn everything(site: &Site) -> String {
    let Some(server) = &site.instance.store.postgres else { return stored_bytes(&site.instance) };
    let tables = server.run("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
    server.run(
        &Vec::from_iter(tables.lines().map(|table| format!("SELECT t::text FROM {table} t")))
            .join(" UNION ALL "),
    )
}

fn an_erased_link_leaves_only_a_tombstone(store: Store) {
    let site = Site::start(store);
    let (other, long) = (site.instance.serve(), format!("https://example.com/{}", "hush".repeat(3000)));
    let request = json!({"links": [{"url": "https://example.com/hush", "slug": "gone", "title": "hush", "tags": ["hush"]}, {"url": "example.com/kept"}]});
    let create = || site.api.with("idempotency-key", "k").post(BULK, &request);
    let [link, kept] = [0, 1].map(|index| create().json(200)["results"][index]["link"].clone());
    site.patch(&link, json!({"url": long, "notes": "hush"})).json(200);
    site.warm(&link);
    assert_eq!([other.visitor().get("/gone").status, site.follow(&kept).0], [302, 302]);
    site.wait_for_clicks(&link, 2);
    let before = site.stats(STATS, 4)["clicks"].as_u64().unwrap();
    assert!(everything(&site).contains("hush"));

    assert_eq!(site.api.send("POST", &format!("{}/erase", path(&link)), "").status, 204);
    assert!(!everything(&site).contains("hush"));
    assert_eq!(site.api.get(STATS).json(200)["clicks"], before - 2);
    assert_eq!([site.visit("/gone").0, site.visit("/GONE").0], [410, 410]);
    wait_until("the other node to forget", || other.visitor().get("/gone").status == 410);
    for (method, end) in
        [("GET", ""), ("GET", "/history"), ("GET", "/stats"), ("POST", "/restore"), ("POST", "/erase")]
    {
        site.api.send(method, &(path(&link) + end), "").refusal(404, "NOT_FOUND");
    }
    create().refusal(409, "IDEMPOTENCY_CONFLICT");
    assert_eq!((site.list("q=kept").len(), site.list("status=deleted").len()), (1, 0));
    assert_eq!(
        column(&site.api, &format!("/api/v1/admin/audit?link={}", text(&link, "id")), "kind"),
        ["link.erased", "link.updated", "link.created"]
    );
    site.user("other").post(LINKS, &json!({"url": "example.com", "slug": "gone"})).refusal(409, "SLUG_TAKEN");
    assert_eq!(site.follow(&site.named("gone")).0, 302);
}

fn an_erased_account_takes_its_own_links_and_leaves_shared_ones(store: Store) {
    let site = Site::start(store);
    let shared = site.join(&site.api, "hush", "editor").with("x-forwarded-for", "203.0.113.7");
    let (own, kept) = (shared.with("x-workspace", "hush"), shared.post(LINKS, &url(1)).json(201));
    let links = own.post(BULK, &json!({"links": Vec::from_iter((0..450).map(|n| json!({"url": format!("example.com/hush{n}"), "slug": format!("s{n}")})))}));
    site.follow(&links.json(200)["results"][0]["link"]);
    site.api
        .with("idempotency-key", "k")
        .send("PATCH", &format!("{USERS}/hush@example.com"), r#"{"plan": "premium"}"#)
        .json(200);
    site.visitor.post("/api/v1/auth/reset", &json!({"email": email("hush")}));
    let (guest, erase) = (site.join(&own, "guest", "viewer"), |password: &str| {
        own.post("/api/v1/me/erase", &json!({"password": password}))
    });
    erase("not the password").refusal(403, "FORBIDDEN");
    erase(PASSWORD).refusal(409, "CONFLICT");
    assert_eq!(guest.send("DELETE", &format!("{MEMBERS}/{}", email("guest")), "").status, 204);
    assert_eq!(erase(PASSWORD).status, 204);

    let stored = everything(&site);
    assert!(
        !stored.contains("hush") && !stored.contains("203.0.113.7"),
        "{:?}",
        stored.split_once("hush").map(|(_, rest)| format!("{rest:.80}"))
    );
    own.get(ME).refusal(401, "UNAUTHORIZED");
    assert_eq!([site.visit("/s0").0, site.visit("/s449").0, site.follow(&kept).0], [410, 410, 302]);
    let totals = site.api.get("/api/v1/admin/totals").json(200);
    assert_eq!([&totals["users"], &totals["workspaces"], &totals["links"]], [2, 2, 1]);
    site.user("hush").post(LINKS, &json!({"url": "example.com", "slug": "s0"})).refusal(409, "SLUG_TAKEN");
}

#[test]
fn an_erased_account_leaves_alone_the_workspaces_that_were_not_made_for_it() {
    let site = Site::start(Store::sqlite());
    let team = site.person("ann", &[]);
    team.send("PATCH", "/api/v1/workspace", r#"{"name": "acme-events"}"#).json(200);
    site.api.send("PUT", "/api/v1/admin/anonymous", r#"{"enabled": true}"#).json(200);
    let anonymous = site.api.with("x-workspace", "wsp_0000000000000002");
    for (host, guest) in [(&team, "acme"), (&anonymous, "moderator")] {
        let name = || host.get("/api/v1/workspace").json(200)["name"].clone();
        let (before, guest) = (name(), site.join(host, guest, "viewer"));
        assert_eq!(guest.post("/api/v1/me/erase", &json!({"password": PASSWORD})).status, 204);
        assert_eq!(name(), before);
    }
}

#[test]
fn what_a_long_read_keeps_in_sqlites_log_is_removed_when_it_ends() {
    let site = Site::start(Store::sqlite());
    let link = site.create(json!({"url": "https://example.com/hush"}));
    let reader = rusqlite::Connection::open(site.instance.folder().join("brevi-data/links.db")).unwrap();
    reader.execute_batch("BEGIN; SELECT count(*) FROM links").unwrap();
    assert_eq!(site.api.send("POST", &format!("{}/erase", path(&link)), "").status, 204);
    assert_eq!(reader.query_one("SELECT count(*) FROM links", [], |row| row.get::<_, i64>(0)), Ok(1));
    drop(reader);
    wait_until("the sweep", || !everything(&site).contains("hush"));
}
