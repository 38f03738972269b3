use brevi_testkit::{Store, on_both_stores};
use serde_json::json;

use crate::site::*;

on_both_stores![
    a_link_is_read_back_as_it_was_written,
    a_patch_keeps_absent_fields_and_clears_null_ones,
    a_stale_version_changes_nothing,
    of_parallel_edits_to_one_version_one_wins,
    a_deleted_link_is_gone_until_it_is_restored,
    a_batch_has_a_result_for_each_item_in_order,
];

fn a_link_is_read_back_as_it_was_written(store: Store) {
    let site = Site::start(store);
    let metadata = r#"{"z":1,"a":[123456789012345678901234567890,{"b":null}]}"#;
    let body = format!(
        r#"{{"url":"https://example.com/a","slug":"OpenDay","title":"'; DROP TABLE links --","notes":"one\ntwo",
        "tags":[" red ","blue","red"],"metadata":{metadata},"expires_at":"2999-01-01T02:00:00+02:00","permanent":true}}"#
    );
    let reply = site.api.send("POST", LINKS, body);
    let link = reply.json(201);
    assert_eq!((reply.header("location"), reply.header("etag")), (path(&link).as_str(), "\"1\""));
    assert_eq!(link["short_url"], format!("http://localhost:{}/OpenDay", site.server.address.port()));
    for (field, value) in [
        ("slug", json!("OpenDay")),
        ("title", json!("'; DROP TABLE links --")),
        ("notes", json!("one\ntwo")),
        ("tags", json!(["red", "blue"])),
        ("expires_at", json!("2999-01-01T00:00:00Z")),
        ("status", json!("active")),
        ("clicks", json!(0)),
        ("last_click_at", json!(null)),
        ("version", json!(1)),
    ] {
        assert_eq!(link[field], value, "{field}");
    }
    assert_eq!(site.read(&link), link);
    assert!(site.api.get(&path(&link)).text.contains(metadata));
}

fn a_patch_keeps_absent_fields_and_clears_null_ones(store: Store) {
    let site = Site::start(store);
    let link = site.create(
        json!({"url": "example.com", "title": "T", "notes": "N", "tags": ["a"], "metadata": {"k": 1}}),
    );
    let edited = site.patch(&link, json!({"title": null, "tags": ["b"], "metadata": null})).json(200);
    let fields = ["title", "notes", "tags", "metadata", "version"].map(|field| edited[field].clone());
    assert_eq!(json!(fields), json!([null, "N", ["b"], null, 2]));
    assert_eq!(site.patch(&link, json!({"notes": "N"})).json(200)["version"], 2);
    assert_eq!(site.patch(&link, json!({"url": null})).refusal(400, "INVALID_REQUEST").0, "url");
    site.patch(&link, json!({"title": "X", "url": "ftp://example.com/"})).refusal(400, "INVALID_URL");
    assert_eq!(site.read(&link), edited);
}

fn a_stale_version_changes_nothing(store: Store) {
    let site = Site::start(store);
    let link = site.named("a");
    let edit = |version: &str| {
        site.api.with("if-match", version).send("PATCH", &path(&link), json!({"title": version}).to_string())
    };
    for (version, next) in
        [("\"1\"", 2), ("2", 3), ("W/\"3\"", 4), ("\"9\", \"4\"", 5), ("*", 6), ("\"6-gzip\"", 7)]
    {
        assert_eq!(edit(version).json(200)["version"], next);
    }
    edit("\"5\"").refusal(412, "VERSION_MISMATCH");
    edit("soon").refusal(400, "INVALID_REQUEST");
    site.api.with("if-match", "1").send("DELETE", &path(&link), "").refusal(412, "VERSION_MISMATCH");
    assert_eq!(site.read(&link)["version"], 7);
}

fn of_parallel_edits_to_one_version_one_wins(store: Store) {
    let site = Site::start(store);
    let (link, api) = (site.named("a"), site.api.with("if-match", "1"));
    let mut statuses =
        in_parallel(20, |n| api.send("PATCH", &path(&link), format!(r#"{{"title":"{n}"}}"#)).status);
    statuses.sort();
    assert_eq!(statuses, [vec![200], vec![412; 19]].concat());
}

fn a_deleted_link_is_gone_until_it_is_restored(store: Store) {
    let site = Site::start(store);
    let link = site.named("a");
    site.follow(&link);
    site.delete(&link);
    site.delete(&link);
    assert_eq!((site.follow(&link).0, site.list("").len()), (410, 0));
    assert_eq!(site.read(&link)["status"], "deleted");
    site.patch(&link, json!({"title": "x"})).refusal(409, "LINK_DELETED");
    assert_eq!(site.restore(&link).json(200)["status"], "active");
    assert_eq!(site.follow(&link), found("https://example.com/a"));
    site.wait_for_clicks(&link, 2);
}

fn a_batch_has_a_result_for_each_item_in_order(store: Store) {
    let site = Site::start(store);
    let results = site.bulk([
        json!({"url": "https://example.com/1"}),
        json!({"url": "not a url"}),
        json!({"url": "https://example.com/2", "slug": "two"}),
        json!({"url": "https://example.com/3", "slug": "TWO"}),
        json!({"url": "https://example.com/4", "colour": "red"}),
        json!(["https://example.com/5"]),
        json!({"url": "https://example.com/1"}),
    ]);
    let codes: Vec<_> =
        results.iter().map(|result| result["error"]["code"].as_str().unwrap_or("ok")).collect();
    assert_eq!(codes, ["ok", "INVALID_URL", "ok", "SLUG_TAKEN", "INVALID_REQUEST", "INVALID_REQUEST", "ok"]);
    assert_eq!(results[4]["error"]["details"][0]["field"], "colour");
    assert_eq!(results[0], results[6]);
    assert_eq!(site.list("").len(), 2);

    let results = site.bulk((0..10_000).map(|n| json!({"url": format!("https://example.org/{n}")})));
    for n in [0, 4321, 9999] {
        assert_eq!(site.follow(&results[n]["link"]), found(&format!("https://example.org/{n}")));
    }
    assert!(site.bulk([]).is_empty());
}
