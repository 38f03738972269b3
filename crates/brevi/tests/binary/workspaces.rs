use brevi_testkit::{Store, on_both_stores};
use serde_json::json;

use crate::site::*;

on_both_stores![workspaces_never_learn_of_each_others_links];

fn workspaces_never_learn_of_each_others_links(store: Store) {
    let site = Site::start(store);
    let request = json!({"url": "https://example.com/secret"});
    let (link, other) = (site.create(request.clone()), site.user("other"));
    site.follow(&link);
    site.wait_for_clicks(&link, 1);
    for query in
        ["", "q=secret", "sort=clicks", "url=example.com/secret", &format!("slug={}", text(&link, "slug"))]
    {
        assert_eq!(other.get(&format!("{LINKS}?{query}")).json(200)["items"], json!([]), "{query}");
    }
    for (method, end) in [("GET", ""), ("PATCH", ""), ("DELETE", ""), ("POST", "/restore")] {
        other.send(method, &(path(&link) + end), "{}").refusal(404, "NOT_FOUND");
    }
    assert_ne!(other.post(LINKS, &request).json(201)["slug"], link["slug"]);
    assert_eq!(site.read(&link)["version"], 1);
    assert_eq!([other.get("/metrics").status, site.visitor.get("/metrics").status], [403, 401]);
}

#[test]
fn a_key_is_stored_only_as_a_hash() {
    let mut site = Site::start(Store::sqlite());
    site.named("findable");
    site.server.stop();
    let stored = stored_bytes(&site.instance);
    assert!(
        stored.contains("findable")
            && !stored.contains(&site.key[4..])
            && !site.server.log().contains(&site.key)
    );
}
