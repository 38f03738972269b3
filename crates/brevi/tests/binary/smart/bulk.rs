use super::*;

on_both_stores![one_call_changes_many_links_and_reports_on_each, tags_can_be_renamed_merged_and_removed];

fn seed(site: &Site, count: usize, tags: impl Fn(usize) -> Value) -> Vec<Value> {
    let made =
        site.bulk((0..count).map(|n| json!({"url": to("a"), "slug": format!("s{n}"), "tags": tags(n)})));
    made.iter().map(|result| result["link"]["id"].clone()).collect()
}

fn one_call_changes_many_links_and_reports_on_each(store: Store) {
    let site = Site::start(store);
    let (ids, ann) = (seed(&site, 250, |_| json!(["old", "kept"])), site.user("ann"));
    let edit = |client: &Client, ids: &[Value], mut change: Value| {
        change["ids"] = ids.into();
        client.send("PATCH", BULK, change.to_string())
    };
    let codes = |reply: Reply| {
        Vec::from_iter(
            reply.json(200)["results"]
                .as_array()
                .unwrap()
                .iter()
                .map(|result| result["error"]["code"].as_str().unwrap_or("").to_owned()),
        )
    };
    assert_eq!(site.visit("/s249").0, 302);
    let change = json!({"add_tags": [" new "], "remove_tags": ["old"], "disabled": true, "expires_at": "2100-01-01T00:00:00Z"});
    let last = &edit(&site.api, &ids, change).json(200)["results"][249]["link"];
    assert_eq!(
        (&last["tags"], &last["expires_at"], site.visit("/s249").0),
        (&json!(["kept", "new"]), &json!("2100-01-01T00:00:00Z"), 410)
    );
    let once = site.api.with("idempotency-key", "k");
    assert_eq!(codes(edit(&once, &ids[..2], json!({"deleted": true}))), ["", ""]);
    let mixed = [ids[0].clone(), json!("nonsense"), ids[2].clone(), ids[2].clone()];
    assert_eq!(
        codes(edit(&site.api, &mixed, json!({"disabled": false, "expires_at": null}))),
        ["LINK_DELETED", "NOT_FOUND", "", ""]
    );
    assert_eq!(codes(edit(&ann, &ids[2..3], json!({"deleted": true}))), ["NOT_FOUND"]);
    site.named("s1");
    assert_eq!(codes(edit(&site.api, &ids[..2], json!({"deleted": false}))), ["", "SLUG_TAKEN"]);
    assert_eq!(codes(edit(&once, &ids[..2], json!({"deleted": true}))), ["", ""]);
    assert_eq!((site.list("status=deleted").len(), site.list("status=active").len()), (1, 2));
    for bad in [json!({}), json!({"deleted": true, "disabled": true}), json!({"add_tags": [""]})] {
        edit(&site.api, &ids, bad).refusal(400, "INVALID_REQUEST");
    }
    edit(&site.api, &vec![ids[0].clone(); 10_001], json!({"deleted": true})).refusal(413, "TOO_LARGE");
}

fn tags_can_be_renamed_merged_and_removed(store: Store) {
    let site = Site::start(store);
    let ids = seed(&site, 240, |n| [json!(["a"]), json!(["b", "x"]), json!(["a", "b", "c"])][n % 3].clone());
    site.delete(&json!({"id": ids[0]}));
    let ann = site.user("ann");
    ann.post(LINKS, &json!({"url": to("a"), "tags": ["a"]})).json(201);
    let tags = |client: &Client| {
        Vec::from_iter(
            items(client, "/api/v1/tags").iter().map(|tag| format!("{}={}", text(tag, "name"), tag["links"])),
        )
        .join(" ")
    };
    let rename = |from: Value, to: Value| {
        site.api.post("/api/v1/tags/rename", &json!({"from": from, "to": to})).json(200)["links"].clone()
    };
    assert_eq!(tags(&site.api), "a=159 b=160 c=80 x=80");
    assert_eq!([rename(json!(["a", "b", "c"]), json!("c")), rename(json!(["x"]), json!("y"))], [240, 80]);
    assert_eq!((tags(&site.api), tags(&ann)), ("c=239 y=80".into(), "a=1".into()));
    assert_eq!(site.restore(&json!({"id": ids[0]})).json(200)["tags"], json!(["c"]));
    rename(json!(["c"]), Value::Null);
    assert_eq!(tags(&site.api), "y=80");
    assert_eq!(
        site.api.post("/api/v1/tags/rename", &json!({"from": ["y"]})).refusal(400, "INVALID_REQUEST").0,
        "to"
    );
}
