use super::*;

on_both_stores![a_list_is_paged_and_filtered, a_batch_refuses_only_its_bad_items];

fn slugs(page: &Value) -> Vec<String> {
    page["links"].as_array().unwrap().iter().map(|link| text(link, "slug").into()).collect()
}

fn a_list_is_paged_and_filtered(store: Store) {
    let site = Site::start(store);
    let (api, links) = (admin(&site), ["ant", "bee", "cat", "dog", "eel"].map(|slug| site.named(slug)));
    let (mut pages, mut token) = (Vec::new(), String::new());
    while pages.is_empty() || (!token.is_empty() && pages.len() < 5) {
        let page = api.call(LIST, json!({"page_size": 2, "page_token": token}));
        pages.push(slugs(&page).join(" "));
        token = text(&page, "nextPageToken").into();
    }
    assert_eq!(pages, ["eel dog", "cat bee", "ant"]);

    site.patch(&links[0], json!({"tags": ["small"]})).json(200);
    site.delete(&links[3]);
    site.follow(&links[1]);
    site.wait_for_clicks(&links[1], 1);
    for (request, wanted) in [
        (json!({"tag": "small"}), "ant"),
        (json!({"query": "cat"}), "cat"),
        (json!({"status": "deleted"}), "dog"),
        (json!({"most_clicked_first": true, "page_size": 1}), "bee"),
    ] {
        assert_eq!(slugs(&api.call(LIST, request)), [wanted]);
    }
}

fn a_batch_refuses_only_its_bad_items(store: Store) {
    let site = Site::start(store);
    let requests = json!([named("a"), {"original_url": "not a url"}, named("a"),
                          {"original_url": to("b"), "ttl_seconds": -1}, named("c")]);
    let reply = admin(&site).call(BATCH, json!({"requests": requests}));
    let outcomes = reply["results"].as_array().unwrap().iter().map(|result| match result.get("error") {
        Some(error) => format!("{} {}", text(error, "reason"), text(error, "field")),
        None => text(&result["link"], "slug").into(),
    });
    assert_eq!(
        Vec::from_iter(outcomes),
        ["a", "INVALID_URL original_url", "SLUG_TAKEN custom_slug", "INVALID_REQUEST ttl_seconds", "c"]
    );
    assert_eq!(site.list(""), ["c", "a"]);
}

#[test]
fn a_batch_has_at_most_ten_thousand_items() {
    let site = Site::start(Store::sqlite());
    let batch = |count| json!({"requests": vec![json!({"original_url": to("a")}); count]});
    admin(&site).refusal(BATCH, batch(10_001), RESOURCE_EXHAUSTED, "TOO_LARGE");
    assert!(site.list("").is_empty());
    assert_eq!(admin(&site).call(BATCH, batch(10_000))["results"].as_array().unwrap().len(), 10_000);
}
