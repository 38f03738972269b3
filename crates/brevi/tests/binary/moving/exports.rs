use super::*;

on_both_stores![every_field_comes_back_in_an_empty_instance];

fn fields(site: &Site) -> Vec<Value> {
    let own = ["id", "version", "created_by", "clicks", "last_click_at"];
    let mut links = site.links();
    links
        .iter_mut()
        .for_each(|link| link.as_object_mut().unwrap().retain(|name, _| !own.contains(&name.as_str())));
    links
}

fn every_field_comes_back_in_an_empty_instance(store: Store) {
    let site = site(store);
    site.api.post("/api/v1/domains", &json!({"host": "go.example.org"})).json(201);
    let whole = site.create(json!({
        "url": "https://example.com/?a=1,2", "slug": "-1", "title": "=cmd|' /C calc'!A0 ", "notes": " two\r\nlines, \"quoted\"",
        "tags": ["a,b", "[c]", "d|e"], "starts_at": "2020-01-01T00:00:00Z", "expires_at": "2099-01-01T00:00:00.5Z", "permanent": true,
        "max_clicks": 5, "password": "open", "forward_query": true, "fallback_url": "example.com/over", "reuse": false,
        "rules": [{"when": {"country": ["DE"]}, "url": "example.de"}, {"split": [{"url": "example.com/a"}, {"url": "example.com/b"}]}],
        "preview": {"title": "+1"},
    }));
    site.api
        .post(&format!("{}/aliases", path(&whole)), &json!({"slug": "東京/x", "domain": "go.example.org"}))
        .json(200);
    assert_eq!(site.visitor.send("POST", "/-1", "password=open").status, 303);
    site.api.send("POST", LINKS, "{\"url\": \"example.com/m\", \"tags\": [\"@x\", \"y z\"], \"metadata\": {\"z\": 1.50, \"a\": 12345678901234567890123}}").json(201);
    site.bulk([
        json!({"url": "example.com/plain"}),
        json!({"url": "example.com", "domain": "go.example.org", "disabled": true, "title": "'=x"}),
    ]);
    site.delete(&site.named("deleted"));
    for format in ["csv", "jsonl"] {
        site.wait_for_clicks(&whole, 1);
        let (file, copy) =
            (site.instance.run(&["export", "--format", format]).stdout, super::site(Store::sqlite()));
        assert_eq!(site.api.get(&format!("{LINKS}/export?format={format}")).text, file);
        assert!(
            format != "csv"
                || file.starts_with('\u{feff}')
                    && !["\n-", ",=", ",\"=", ",@", ",\"@"].iter().any(|start| file.contains(start)),
            "{file}"
        );
        assert_eq!(counts(&copy.bring(&file, &[])), (0, vec![4, 0, 0, 0, 0]));
        copy.leads(&format!("/{}", text(&site.links()[2], "slug")), "https://example.com/plain");
        wait_for("the domain", || (fields(&copy)[3]["domain_removed"] == false).then_some(()));
        assert_eq!(fields(&copy), fields(&site));
        assert!(copy.api.get(LINKS).text.contains(r#"{"z": 1.50, "a": 12345678901234567890123}"#));
        assert_eq!(
            copy.import(site.instance.output(&["export", "--clicks"])).split(',').next(),
            Some("1 clicks added")
        );
        assert_eq!(copy.visitor.send("POST", "/-1", "password=open").status, 303);
        assert_eq!((counts(&site.bring(&file, &[])), site.all_clicks("")), ((0, vec![0, 4, 0, 0, 0]), 1));
    }
    let reader =
        site.api.post("/api/v1/keys", &json!({"name": "reader", "scopes": ["links:read"]})).json(201);
    let file = site.server.client(text(&reader, "key")).get(&format!("{LINKS}/export")).text;
    assert!(!file.contains("argon2"));
    assert_eq!(counts(&super::site(Store::sqlite()).bring(file, &[])), (1, vec![3, 0, 0, 0, 1]));
}
