use brevi_testkit::on_both_stores;

use super::*;

on_both_stores![an_entry_says_who_changed_what_and_from_where, any_version_of_a_link_can_be_restored];

fn an_entry_says_who_changed_what_and_from_where(store: Store) {
    let site = Site::start(store);
    let ann = site.person("ann", &[]);
    let bo = site
        .join(&ann, "bo", "editor")
        .with("x-forwarded-for", "203.0.113.7")
        .with("user-agent", "an editor's script");
    let link = bo.post(LINKS, &url(1)).json(201);
    let edit = bo.send("PATCH", &path(&link), r#"{"url": "example.com/2", "title": "<b>"}"#);
    let [updated, created] =
        &items(&site.api, "/api/v1/admin/audit?actor=bo@example.com&workspace=wsp_0000000000000003&limit=2")
            [..]
    else {
        panic!()
    };
    let wanted = json!({
        "kind": "link.updated", "actor_email": "bo@example.com", "link_id": link["id"], "slug": link["slug"],
        "request_id": edit.header("x-request-id"), "address": "203.0.113.7", "agent": "an editor's script", "time": edit.json(200)["updated_at"],
        "old": {"version": 1, "url": "https://example.com/1", "title": null}, "new": {"version": 2, "url": "https://example.com/2", "title": "<b>"},
    });
    wanted
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(field, value)| assert_eq!(&updated[field], value, "{field}"));
    assert_eq!([&created["new"]["url"], &created["address"]], ["https://example.com/1", "203.0.113.7"]);

    let trail = "/api/v1/workspace/audit";
    let kinds = [
        "link.updated",
        "link.created",
        "member.added",
        "invitation.created",
        "key.created",
        "member.added",
        "workspace.created",
    ];
    assert_eq!(column(&ann, trail, "kind"), kinds);
    assert!(
        !ann.get(trail).text.contains("203.0.113.7")
            && bo.get(&format!("{}/history", path(&link))).text.contains("203.0.113.7")
    );
    assert_eq!(column(&ann, &format!("{trail}?workspace=wsp_0000000000000001"), "kind"), kinds);
    site.update_user("ann", json!({"plan": "premium"})).json(200);
    let own = items(&ann, "/api/v1/me/audit");
    assert_eq!(
        (&own[0]["old"], &own[0]["new"]),
        (&json!({"plan": "unlimited"}), &json!({"plan": "premium"}))
    );
    assert!(
        own[0]["key_id"].is_string()
            && own[1]["kind"] == "auth.logged_in"
            && own[2]["kind"] == "auth.password_reset"
    );
    let refused = ann.get(USERS);
    assert_eq!(refused.json(403)["error"]["request_id"], refused.header("x-request-id"));
}

fn any_version_of_a_link_can_be_restored(store: Store) {
    let site = Site::start(store);
    let first = site.create(json!({"url": "https://example.com/1", "tags": ["a"], "metadata": {"n": 1}}));
    site.patch(&first, json!({"url": "https://example.com/2", "tags": ["b"], "metadata": null})).json(200);
    assert_eq!(site.api.send("DELETE", &format!("{}/clicks", path(&first)), "").status, 204);
    site.patch(&first, json!({"url": "https://example.com/3", "permanent": true})).json(200);
    site.delete(&first);
    let history = format!("{}/history", path(&first));
    assert_eq!(
        column(&site.api, &history, "kind"),
        ["link.deleted", "link.updated", "link.clicks_erased", "link.updated", "link.created"]
    );
    let restore = |version: &str| site.api.send("POST", &format!("{history}/{version}/restore"), "");
    assert_eq!(restore("2").json(200)["version"], 5);
    assert_eq!((site.follow(&first), site.list("tag=b").len()), (found("https://example.com/2"), 1));
    let back = restore("1").json(200);
    assert_eq!(
        [&back["url"], &back["tags"], &back["metadata"]],
        [&first["url"], &first["tags"], &first["metadata"]]
    );
    assert_eq!((restore("4").json(200)["version"].as_u64(), site.follow(&first).0), (Some(7), 301));
    assert_eq!(["0", "-1", "8", "x"].map(|version| restore(version).status), [404; 4]);
}
