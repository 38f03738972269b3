use brevi_testkit::{Rabbit, Valkey};

use super::broker::dead_letters;
use super::*;

#[test]
fn a_deferred_link_redirects_at_once_and_is_stored_once() {
    let (rabbit, mut valkey) = (Rabbit::start(), Valkey::start());
    let services = instance(Store::postgres()).with("BREVI_AMQP_URL", rabbit.url());
    let site = Site::without_worker(services.with("BREVI_REDIS_URL", valkey.url()));
    let (other, links_queue) = (site.healthy_node("redirect"), queue(&site, "links"));
    let soon =
        |client: &Client, link: Value| client.with("prefer", "wait=1, Respond-Async").post(LINKS, &link);

    let older = site.create(json!({"url": to("same")}));
    let reply = soon(
        &site.api,
        json!({"url": to("same"), "tags": ["t"], "rules": [{"when": {"os": ["Linux"]}, "url": to("linux")}]}),
    );
    let (link, slug) = (reply.json(202), text(&reply.json(202), "slug").to_owned());
    assert_eq!((reply.header("preference-applied"), &link["reuse"]), ("respond-async", &json!(false)));
    assert_eq!(
        [visit(&other, &slug), visit(&site.server, &slug)],
        [found(&to("linux")), found(&to("linux"))]
    );
    assert_eq!(site.api.get(&path(&link)).status, 404);
    site.user("bo").post(LINKS, &json!({"url": to("theirs"), "slug": slug})).refusal(409, "SLUG_TAKEN");
    assert_ne!(soon(&site.api, json!({"url": to("same")})).json(202)["id"], older["id"]);

    let other_case = String::from_iter(
        slug.chars().map(|c| if c.is_lowercase() { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() }),
    );
    site.api.post(LINKS, &json!({"url": to("other-case"), "slug": other_case}));
    assert_eq!(visit(&other, &slug), found(&to("linux")));
    valkey.freeze();
    assert_eq!([visit(&other, &slug).0, visit(&other, "unknown").0], [503, 404]);
    valkey.thaw();
    [&site.server, &other].into_iter().for_each(|node| wait_for_health(node, "valkey", "up"));

    // What only SQL can decide is not deferred.
    for (client, link) in [
        (site.api.clone(), json!({"url": to("same"), "slug": "custom"})),
        (site.api.clone(), json!({"url": to("same"), "max_clicks": 2})),
        (site.api.with("idempotency-key", "k"), json!({"url": to("same")})),
        (site.on_plan("ann", "free"), json!({"url": to("same")})),
    ] {
        assert_eq!(soon(&client, link).status, 201);
    }
    soon(&site.api, json!({"url": "javascript:alert(1)"})).refusal(400, "INVALID_URL");

    // Links that are stored meanwhile get later ids, and fill search blocks of their own.
    let many = in_parallel(4, |n| {
        Vec::from_iter(
            (0..75).map(|m| soon(&site.api, json!({"url": to(&format!("late-{n}-{m}"))})).json(202)),
        )
    });
    site.bulk((0..600).map(|n| json!({"url": to(&format!("prompt-{n}"))})));
    let messages = rabbit.take(&links_queue);
    messages.iter().rev().chain(&messages[..5]).for_each(|(_, body)| rabbit.publish(&links_queue, body));
    let _worker = site.node("worker");
    wait_until("the links to be stored", || {
        site.list("q=late-").len() == 300 && site.api.get(&path(&link)).status == 200
    });
    assert_eq!([site.list("q=prompt-").len(), site.list("tag=t").len()], [600, 1]);
    many.iter().flatten().for_each(|link| assert_eq!(site.read(link), *link));
    site.wait_for_clicks(&link, 3);
    let history = items(&site.api, &format!("{}/history", path(&link)));
    assert_eq!((history.len(), &history[0]["actor_id"]), (1, &link["created_by"]));

    site.patch(&link, json!({"rules": null})).json(200);
    wait_until("the edit", || visit(&other, &slug) == found(&to("same")));
    assert_eq!(site.api.send("POST", &format!("{}/erase", path(&link)), "").status, 204);
    rabbit.publish(&links_queue, &messages[0].1);
    let last = soon(&site.api, json!({"url": to("last")})).json(202);
    wait_until("the last link", || site.api.get(&path(&last)).status == 200);
    assert_eq!((site.api.get(&path(&link)).status, site.visit(&format!("/{slug}")).0), (404, 410));

    // It is stored here after all, and the message that arrives late changes nothing.
    rabbit.freeze();
    let unconfirmed = soon(&site.api, json!({"url": to("unconfirmed")})).json(201);
    assert_eq!(site.read(&unconfirmed), unconfirmed);
    assert_eq!(soon(&site.api, json!({"url": to("no-broker")})).status, 201);
    rabbit.thaw();
    wait_for_health(&site.server, "rabbitmq", "up");
    valkey.crash();
    assert_eq!(
        site.follow(&soon(&site.api, json!({"url": to("no-valkey")})).json(201)),
        found(&to("no-valkey"))
    );
    assert_eq!((site.list("q=unconfirmed").len(), dead_letters(&site, &["list"]).len()), (1, 0));
    let counted = "SELECT sum(links) = (SELECT count(*) FROM links) FROM workspaces";
    assert_eq!(site.postgres().run(counted), "t");
}
