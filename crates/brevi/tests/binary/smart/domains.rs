use brevi_testkit::{Peer, free_port};

use super::*;

on_both_stores![
    each_domain_has_its_own_slugs_root_and_not_found,
    a_claim_blocks_nobody_until_dns_proves_it,
    a_removed_domain_is_a_tombstone_and_its_slugs_never_change_hands
];

fn at(domain: &Value) -> String {
    format!("{DOMAINS}/{}", text(domain, "id"))
}

fn each_domain_has_its_own_slugs_root_and_not_found(store: Store) {
    let site = Site::of(instance(store).with("BREVI_BASE_URL", "https://s.example.com"));
    let (other, domain) = (site.instance.serve(), site.domain(" https://Bücher.example./ "));
    let host = "xn--bcher-kva.example";
    assert_eq!([&domain["host"], &domain["status"]], [host, "active"]);
    let link = |slug: &str| {
        site.api.post(LINKS, &json!({"url": to("added"), "slug": slug, "domain": "bücher.example"}))
    };
    site.named("a");
    assert_eq!(link("a").json(201)["short_url"], format!("https://{host}/a"));
    for slug in ["api/v1/links", "health", "dashboard", "login"] {
        link(slug).json(201);
        assert_eq!(site.visit_at(host, &format!("/{slug}")), found(&to("added")));
    }
    link("Robots.txt").refusal(400, "SLUG_RESERVED");
    for (host, wanted) in [
        (host, "added"),
        ("XN--BCHER-KVA.example.:8080", "added"),
        ("s.example.com", "a"),
        ("anything.example", "a"),
    ] {
        (0..3).for_each(|_| assert_eq!(site.visit_at(host, "/a"), found(&to(wanted)), "{host}"));
    }
    wait_until("the other node to learn", || {
        lands(other.visitor().with("host", host).get("/a")) == found(&to("added"))
    });
    assert_eq!(site.api.with("host", host).get("/api/v1/me").status, 404);

    assert_eq!([site.visit_at(host, "/").0, site.visit_at(host, "/nothing").0], [200, 404]);
    let patch = |domain: &Value, change: Value| site.api.send("PATCH", &at(domain), change.to_string());
    patch(&domain, json!({"root_url": "example.com/root", "not_found_url": to("lost")})).json(200);
    assert_eq!(
        [site.visit_at(host, "/"), site.visit_at(host, "/nothing")],
        [found(&to("root")), found(&to("lost"))]
    );
    assert_eq!(
        [site.visit_at(host, "/robots.txt").0, site.visit("/").0, site.visit("/nothing").0],
        [404, 302, 404]
    );
    let main = items(&site.api, DOMAINS).pop().unwrap();
    for (domain, bad) in [
        (&domain, "ftp://example.com"),
        (&domain, "http://10.0.0.1"),
        (&domain, "bücher.example/x"),
        (&main, "s.example.com"),
    ] {
        assert_eq!(patch(domain, json!({"root_url": bad})).refusal(400, "INVALID_URL").0, "root_url");
    }
    site.user("ann").send("PATCH", &at(&main), "{}").refusal(403, "FORBIDDEN");
    patch(&main, json!({"root_url": to("home")})).json(200);
    assert_eq!(site.visit("/"), found(&to("home")));
    site.api.post(LINKS, &json!({"url": "bücher.example/a"})).refusal(400, "INVALID_URL");

    let plain = |domain: &str| site.api.post(LINKS, &json!({"url": to("plain"), "domain": domain})).status;
    assert_eq!(
        [plain(host), plain("s.example.com"), plain(host), plain("unknown.example")],
        [201, 201, 200, 400]
    );
    assert_eq!(
        [
            site.list(&format!("domain={host}")).len(),
            site.list("slug=a").len(),
            site.list("slug=a&domain=s.example.com").len()
        ],
        [6, 2, 1]
    );
    for bad in ["", "localhost", "192.0.2.1", "a.example:8080", "a.example/x", "*.example.com", "a b.example"]
    {
        assert_eq!(
            site.api.post(DOMAINS, &json!({"host": bad})).refusal(400, "INVALID_REQUEST").0,
            "host",
            "{bad}"
        );
    }
    for taken in ["s.example.com", host] {
        site.api.post(DOMAINS, &json!({"host": taken})).refusal(409, "CONFLICT");
    }
}

fn a_claim_blocks_nobody_until_dns_proves_it(store: Store) {
    let port = free_port();
    let site = Site::of(instance(store).with("BREVI_DNS_SERVER", format!("127.0.0.1:{port}")));
    let (squatter, ann) = (site.user("squatter"), site.on_plan("ann", "free"));
    let [squat, claim] =
        [&squatter, &ann].map(|client| client.post(DOMAINS, &json!({"host": "go.example"})).json(201));
    ann.post(DOMAINS, &json!({"host": "second.example"})).refusal(403, "QUOTA_EXCEEDED");
    let (record, link) =
        (&claim["txt_record"], json!({"url": to("ann"), "slug": "a", "domain": "go.example"}));
    assert!(record["name"] == "_brevi.go.example" && record["value"] != squat["txt_record"]["value"]);
    assert_eq!(ann.post(LINKS, &link).refusal(400, "INVALID_REQUEST").0, "domain");
    let verify = |client: &Client, claim: &Value| client.send("POST", &format!("{}/verify", at(claim)), "");
    let empty = Peer::dns(port, &[]);
    assert!(verify(&ann, &claim).refusal(409, "DOMAIN_UNVERIFIED").1.contains(text(record, "value")));
    drop(empty);
    let _dns =
        Peer::dns(port, &[(text(record, "name"), "v=other"), (text(record, "name"), text(record, "value"))]);
    verify(&squatter, &squat).refusal(409, "DOMAIN_UNVERIFIED");
    verify(&squatter, &claim).refusal(404, "NOT_FOUND");
    assert_eq!(verify(&ann, &claim).json(200)["status"], "active");
    ann.post(LINKS, &link).json(201);
    assert_eq!(site.visit_at("go.example", "/a"), found(&to("ann")));
    squatter.post(LINKS, &link).refusal(400, "INVALID_REQUEST");
    site.api.post(DOMAINS, &json!({"host": "go.example"})).refusal(409, "CONFLICT");
    assert_eq!(squatter.send("DELETE", &at(&squat), "").status, 204);
    assert_eq!((items(&squatter, DOMAINS).len(), site.visit_at("go.example", "/a").0), (1, 302));
}

fn a_removed_domain_is_a_tombstone_and_its_slugs_never_change_hands(store: Store) {
    let mut site = Site::start(store);
    let (domain, link) = (
        site.domain("go.example"),
        |slug: &str| json!({"url": to("added"), "slug": slug, "domain": "go.example"}),
    );
    site.named("a");
    let added = site.create(link("a"));
    (0..3).for_each(|_| assert_eq!(site.visit_at("go.example", "/a").0, 302));
    assert_eq!(site.api.send("DELETE", &at(&domain), "").status, 204);
    assert_eq!(["/a", "/", "/api/v1/links"].map(|path| site.visit_at("go.example", path).0), [410; 3]);
    assert_eq!(
        [&added["domain_removed"], &site.api.get(&path(&added)).json(200)["domain_removed"]],
        [false, true]
    );
    assert_eq!(site.api.post(&format!("{}/explain", path(&added)), &json!({})).json(200)["url"], Value::Null);
    site.server.stop();
    site.serve_again();
    assert_eq!(site.visit_at("go.example", "/a").0, 410);

    let ann = site.user("ann");
    assert_eq!(
        site.api.with("x-workspace", "ann").post(DOMAINS, &json!({"host": "go.example"})).json(201)["id"],
        domain["id"]
    );
    ann.post(LINKS, &link("a")).refusal(409, "SLUG_TAKEN");
    ann.post(LINKS, &link("b")).json(201);
    (0..3).for_each(|_| assert_eq!(["/a", "/b"].map(|path| site.visit_at("go.example", path).0), [410, 302]));
    assert_eq!(ann.send("DELETE", &at(&domain), "").status, 204);
    site.domain("go.example");
    assert_eq!(["/a", "/b"].map(|path| site.visit_at("go.example", path).0), [302, 410]);
}

#[test]
fn the_api_can_be_kept_to_a_host_or_a_port() {
    let settings = instance(Store::sqlite())
        .with("BREVI_BASE_URL", "https://s.example.com/go")
        .with("BREVI_ADMIN_URL", "https://admin.example");
    let site = Site::of(settings);
    let private = site.api.with("host", "admin.example");
    assert_eq!(
        private.post(LINKS, &json!({"url": to("a"), "slug": "a"})).json(201)["short_url"],
        "https://s.example.com/go/a"
    );
    assert!(
        text(
            &private.post("/api/v1/admin/invitations", &json!({"email": "a@example.com"})).json(201),
            "link"
        )
        .starts_with("https://admin.example/dashboard/")
    );
    let public = site.api.with("host", "s.example.com");
    assert_eq!(
        [LINKS, "/go/api/v1/links", "/go/metrics", "/go/dashboard", "/go/health", "/go/a"]
            .map(|path| public.get(path).status),
        [404, 404, 404, 404, 200, 302]
    );
    private.post(DOMAINS, &json!({"host": "go.example"})).json(201);
    private.post(LINKS, &json!({"url": to("b"), "slug": "b", "domain": "go.example"})).json(201);
    assert_eq!(site.visit_at("go.example", "/b").0, 302);

    let address = format!("127.0.0.1:{}", free_port());
    let site = Site::of(instance(Store::sqlite()).with("BREVI_ADMIN_LISTEN", &address));
    let private =
        Client::new(format!("http://{address}")).with("authorization", &format!("Bearer {}", site.key));
    assert_eq!(
        [
            private.get(LINKS).status,
            site.api.get(LINKS).status,
            site.api.with("host", &address).get(LINKS).status
        ],
        [200, 404, 404]
    );
}

#[test]
fn an_alias_cannot_be_the_links_own_destination() {
    let site = Site::start(Store::sqlite());
    let link = site.create(json!({"url": "https://later.example/lp?x=1"}));
    site.domain("later.example");
    let alias = |slug: &str| {
        site.api.post(&format!("{}/aliases", path(&link)), &json!({"slug": slug, "domain": "later.example"}))
    };
    assert!(alias("LP").refusal(400, "INVALID_REQUEST").1.contains("itself"));
}
