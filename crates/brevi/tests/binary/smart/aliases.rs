use super::*;

on_both_stores![
    a_renamed_link_keeps_its_old_slug_until_that_is_removed,
    aliases_share_statistics_that_tell_them_apart,
    a_deleted_link_gets_back_the_aliases_that_are_still_free
];

fn alias(site: &Site, link: &Value, alias: Value) -> Reply {
    site.api.post(&format!("{}/aliases", path(link)), &alias)
}

fn unalias(site: &Site, link: &Value, query: &str) -> Reply {
    site.api.send("DELETE", &format!("{}/aliases?{query}", path(link)), "")
}

fn a_renamed_link_keeps_its_old_slug_until_that_is_removed(store: Store) {
    let site = Site::start(store);
    let (other, link) = (site.instance.serve(), site.named("old"));
    site.named("taken");
    site.warm(&link);
    assert_eq!(site.visit("/new").0, 404);
    let renamed = site.patch(&link, json!({"slug": "new"})).json(200);
    assert_eq!([&renamed["slug"], &renamed["aliases"][0]["slug"]], ["new", "old"]);
    site.patch(&link, json!({"url": to("edited")})).json(200);
    for slug in ["/old", "/new", "/OLD"] {
        assert_eq!(
            [site.visit(slug), lands(other.visitor().get(slug))],
            [found(&to("edited")), found(&to("edited"))]
        );
    }
    assert_eq!((site.list("q=old"), site.list("slug=old")), (vec!["new".to_owned()], vec!["new".to_owned()]));
    for (slug, status) in
        [(json!("TAKEN"), 409), (json!("api"), 400), (json!("a b"), 400), (Value::Null, 400)]
    {
        assert_eq!(site.patch(&link, json!({"slug": slug, "title": "lost"})).status, status);
    }
    let free =
        |slug: &str| site.api.get(&format!("/api/v1/slugs/check?slug={slug}")).json(200)["available"] == true;
    assert_eq!(["Old", "api", "fresh"].map(free), [false, false, true]);

    unalias(&site, &link, "slug=new").refusal(409, "CONFLICT");
    assert_eq!(unalias(&site, &link, "slug=old").json(200)["aliases"], json!([]));
    assert_eq!([site.visit("/old").0, site.visit("/new").0], [410, 302]);
    wait_until("the other node to forget", || other.visitor().get("/old").status == 410);
    site.user("ann").post(LINKS, &json!({"url": to("a"), "slug": "old"})).refusal(409, "SLUG_TAKEN");
    site.patch(&link, json!({"slug": "New"})).json(200);
    assert_eq!(site.visit("/NEW").0, 302);
    let back = site.patch(&link, json!({"slug": "old"})).json(200);
    assert_eq!(
        (back["aliases"].as_array().unwrap().len(), site.visit("/old").0, &back["title"]),
        (2, 302, &Value::Null)
    );
    assert_eq!(
        (0..100)
            .take_while(|n| alias(&site, &link, json!({"slug": format!("more{n}")})).status == 200)
            .count(),
        97
    );
}

fn aliases_share_statistics_that_tell_them_apart(store: Store) {
    let site = Site::start(store);
    site.domain("go.example");
    let link = site.named("a");
    alias(&site, &link, json!({"slug": "b"})).json(200);
    alias(&site, &link, json!({"slug": "a", "domain": "go.example"})).json(200);
    site.create(json!({"url": to("c"), "slug": "c", "domain": "go.example"}));
    site.named("d");
    for (host, slug, times) in [
        ("localhost", "/a", 1),
        ("localhost", "/b", 2),
        ("go.example", "/a", 4),
        ("go.example", "/c", 8),
        ("localhost", "/d", 16),
    ] {
        (0..times).for_each(|_| assert_eq!(site.visit_at(host, slug).0, 302));
    }
    site.stats(STATS, 31);
    site.patch(&link, json!({"slug": "e"})).json(200);
    unalias(&site, &link, "slug=b").json(200);
    let check = || {
        assert_eq!(by(&site.api.get(STATS).json(200), "slug"), "d=16 c=8 a=5 b=2");
        let main = format!("localhost:{}", site.server.address.port());
        let queries = [
            "slug=a",
            "slug=b",
            "slug=e",
            "domain=go.example",
            "slug=a&domain=go.example",
            &format!("domain={main}"),
            &format!("link={}&domain={main}", text(&link, "id")),
        ];
        assert_eq!(
            queries.map(|query| totals(&site.api.get(&format!("{STATS}?{query}")).json(200))[0]),
            [5, 2, 0, 12, 4, 19, 3]
        );
        assert_eq!(site.read(&link)["clicks"], 7);
    };
    check();
    let click = &items(&site.api, "/api/v1/clicks?slug=a&domain=go.example")[0];
    assert_eq!(
        [&click["domain"], &click["slug"], &click["link_id"]],
        [&json!("go.example"), &json!("a"), &link["id"]]
    );
    let file = site.instance.output(&["export", "--clicks"]);
    assert_eq!(site.api.send("DELETE", &format!("{}/clicks", path(&link)), "").status, 204);
    site.import(&file);
    check();
    site.user("ann").get(&format!("{STATS}?domain=go.example")).refusal(400, "INVALID_REQUEST");
}

#[test]
fn a_restored_link_gets_its_slugs_back_beside_ones_that_differ_in_case() {
    let site = Site::start(Store::sqlite());
    let link = site.named("a");
    alias(&site, &link, json!({"slug": "b"})).json(200);
    site.delete(&link);
    site.named("A");
    site.named("B");
    assert_eq!(site.restore(&link).json(200)["aliases"][0]["slug"], "b");
    assert_eq!(["/a", "/b", "/A", "/B"].map(|slug| site.visit(slug).1), ["a", "a", "A", "B"].map(to));
}

fn a_deleted_link_gets_back_the_aliases_that_are_still_free(store: Store) {
    let site = Site::start(store);
    let link = site.named("a");
    for slug in ["b", "c"] {
        alias(&site, &link, json!({"slug": slug})).json(200);
    }
    site.delete(&link);
    assert_eq!(["/a", "/b", "/c"].map(|slug| site.visit(slug).0), [410; 3]);
    site.named("b");
    assert_eq!(site.restore(&link).json(200)["aliases"].as_array().unwrap().len(), 1);
    assert_eq!(["/a", "/b", "/c"].map(|slug| site.visit(slug).1), [to("a"), to("b"), to("a")]);
    assert_eq!(site.api.send("POST", &format!("{}/erase", path(&link)), "").status, 204);
    assert_eq!(["/a", "/b", "/c"].map(|slug| site.visit(slug).0), [410, 302, 410]);
}
