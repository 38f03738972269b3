use std::sync::Arc;
use std::sync::atomic::AtomicU16;
use std::sync::atomic::Ordering::SeqCst;

use super::*;

on_both_stores![
    events_and_clicks_arrive_signed_and_erased_links_leave_the_log,
    a_failed_delivery_is_tried_again_and_can_be_replayed
];

const WEBHOOKS: &str = "/api/v1/webhooks";
const LINK_EVENTS: [&str; 4] = ["url.created", "url.updated", "url.deleted", "url.expired"];

impl Web {
    /// The webhook's path in the API, and its secret.
    fn hook(&self, url: String, events: &[&str]) -> (String, String) {
        let made = self.site.api.post(WEBHOOKS, &json!({"url": url, "events": events})).json(201);
        (format!("{WEBHOOKS}/{}", text(&made["webhook"], "id")), text(&made, "secret").into())
    }

    /// What has come to `path`, once the specification's own library has checked it.
    fn received(&self, path: &str, secret: &str) -> Vec<Value> {
        let verifier = standardwebhooks::Webhook::new(secret).unwrap();
        let read = |asked: Asked| {
            verifier.verify(asked.body.as_bytes(), &asked.headers).unwrap();
            serde_json::from_str(&asked.body).unwrap()
        };
        self.public.asked(path).into_iter().map(read).collect()
    }

    fn log(&self, hook: &str, state: &str) -> Vec<Value> {
        items(&self.site.api, &format!("{hook}/deliveries?state={state}"))
    }
}

fn delivery_path(delivery: &Value) -> String {
    format!("/api/v1/deliveries/{}", text(delivery, "id"))
}

fn events_and_clicks_arrive_signed_and_erased_links_leave_the_log(store: Store) {
    let web @ Web { site, .. } = &Web::start(store, |_| Page::empty(204));
    let kept = site.named("before");
    let (links, secret) = web.hook(web.url("/links?token=hush"), &LINK_EVENTS);
    let (clicks, click_secret) = web.hook(web.url("/clicks"), &["url.clicked"]);
    let bo = site.user("bo");
    site.follow(&bo.post(LINKS, &json!({"url": "example.com"})).json(201));
    let link = site.create(json!({"url": "https://example.com/ü", "slug": "größe", "max_clicks": 2}));
    [&link, &link].into_iter().chain([&kept; 300]).for_each(|link| assert_eq!(site.follow(link).0, 302));
    site.patch(&link, json!({"title": "New"})).json(200);
    site.delete(&link);

    let mut events =
        wait_for("events", || Some(web.received("/links", &secret)).filter(|events| events.len() == 4));
    events.sort_by_key(|event| event["data"]["sequence"].as_i64());
    assert_eq!(
        Vec::from_iter(events.iter().map(|event| text(event, "type"))),
        ["url.created", "url.expired", "url.updated", "url.deleted"]
    );
    assert!(
        events
            .iter()
            .all(|event| event["data"]["link"]["url"] == link["url"] && event["timestamp"].is_string())
    );
    let count = |batches: &[Value], link: &Value| {
        let clicks = batches.iter().flat_map(|batch| batch["data"]["clicks"].as_array().unwrap());
        clicks.filter(|click| click["link_id"] == link["id"] && click["browser"] == "Firefox").count()
    };
    wait_until("clicks", || {
        count(&web.received("/clicks", &click_secret), &kept) == 300 && web.log(&clicks, "pending").is_empty()
    });
    let batches = web.received("/clicks", &click_secret);
    assert_eq!(
        (
            count(&batches, &link),
            batches.iter().map(|batch| batch["data"]["clicks"].as_array().unwrap().len()).sum()
        ),
        (2, 302)
    );

    let shown = [WEBHOOKS, "/api/v1/workspace/audit"].map(|path| site.api.get(path).text);
    assert!(
        !shown.concat().contains(&secret)
            && !shown[1].contains("hush")
            && shown[1].contains("webhook.created")
    );
    let delivery = delivery_path(&web.log(&clicks, "delivered")[0]);
    assert_eq!(
        [
            bo.get(&delivery).status,
            bo.get(&format!("{links}/deliveries")).status,
            bo.send("DELETE", &links, "").status
        ],
        [404; 3]
    );

    assert_eq!(site.api.send("POST", &format!("{}/erase", path(&link)), "").status, 204);
    let payloads = |hook| {
        Vec::from_iter(
            web.log(hook, "delivered")
                .iter()
                .map(|delivery| site.api.get(&delivery_path(delivery)).json(200)["payload"].take()),
        )
    };
    assert_eq!([count(&payloads(&clicks), &link), count(&payloads(&clicks), &kept)], [0, 300]);
    assert!(payloads(&links).iter().all(|payload| payload["data"]["link"].is_null()));
    assert_eq!([site.api.send("DELETE", &clicks, "").status, site.api.get(&delivery).status], [204, 404]);
}

fn a_failed_delivery_is_tried_again_and_can_be_replayed(store: Store) {
    let status = Arc::new(AtomicU16::new(302));
    let answer = status.clone();
    let mut web = Web::start(store, move |_| Page::empty(answer.load(SeqCst)).with("location", "/elsewhere"));
    let (hook, secret) = web.hook(web.url("/hook"), &["url.created"]);
    web.site.named("a");
    let failed =
        wait_for("a try", || web.log(&hook, "pending").pop().filter(|delivery| delivery["attempts"] == 1));
    assert!(failed["status"] == 302 && text(&failed, "next_attempt_at") > text(&failed, "last_attempt_at"));
    status.store(200, SeqCst);
    web.site.server.stop();
    web.site.serve_again();
    let delivered = wait_for("the next try", || web.log(&hook, "delivered").pop());
    let replay =
        |delivery: &Value| web.site.api.send("POST", &format!("{}/replay", delivery_path(delivery)), "");
    assert_eq!(
        (&delivered["attempts"], &replay(&delivered).json(200)["state"]),
        (&json!(2), &json!("pending"))
    );
    wait_until("the replay", || {
        web.received("/hook", &secret).len() == 3 && web.log(&hook, "pending").is_empty()
    });
    assert!(
        web.public
            .asked("/")
            .iter()
            .all(|asked| asked.headers["webhook-id"] == text(&failed, "id") && asked.path == "/hook")
    );

    status.store(410, SeqCst);
    web.site.named("b");
    let gone = wait_for("it to give up", || web.log(&hook, "failed").pop());
    assert!(
        text(&items(&web.site.api, WEBHOOKS)[0], "disabled_reason").contains("410")
            && web.notices("webhooks").len() == 1
    );
    replay(&gone).refusal(409, "CONFLICT");
    web.site.named("while-off");
    status.store(200, SeqCst);
    assert!(web.site.api.send("PATCH", &hook, r#"{"enabled": true}"#).json(200)["disabled_reason"].is_null());
    replay(&gone).json(200);
    web.site.named("c");
    wait_until("the rest", || web.log(&hook, "delivered").len() == 4);
    assert!(web.public.asked("/").iter().any(|asked| asked.body.contains("while-off")));
}

#[test]
fn a_webhook_reaches_no_private_host_and_a_slow_one_holds_up_no_other() {
    let private = Website::start(2, |_| Page::empty(200));
    let web = Web::start(Store::sqlite(), |asked| match &*asked.path {
        "/slow" => Page::empty(200 + std::io::Read::read(&mut Silence, &mut []).unwrap() as u16),
        "/later" => Page::empty(429).with("retry-after", "7200"),
        _ => Page::empty(200),
    });
    for (url, events, field) in [
        (format!("http://127.0.0.2:{}/", private.port), json!(["url.created"]), "url"),
        ("http://ann:secret@public.example/".into(), json!(["url.created"]), "url"),
        (web.url("/"), json!([]), "events"),
    ] {
        assert_eq!(
            web.site.api.post(WEBHOOKS, &json!({"url": url, "events": events})).json(400)["error"]["details"]
                [0]["field"],
            field
        );
    }
    let hook = |url| web.hook(url, &["url.created"]).0;
    let (inward, later) =
        (hook(format!("http://private.example:{}/", private.port)), hook(web.url("/later")));
    let (_slow, quick) = (hook(web.url("/slow")), hook(web.url("/quick")));
    web.site.named("first");
    let tried = |hook: &str| {
        wait_for("a try", || web.log(hook, "pending").pop().filter(|delivery| delivery["attempts"] != 0))
    };
    assert!(tried(&inward)["error"] == "the endpoint has no public address" && private.asked("/").is_empty());
    let put_off = tried(&later);
    let [last, next] = ["last_attempt_at", "next_attempt_at"]
        .map(|field| text(&put_off, field).parse::<jiff::Timestamp>().unwrap());
    assert_eq!(next.duration_since(last).as_secs(), 7200);

    web.site.bulk((0..1200).map(|n| json!({"url": format!("https://example.com/{n}")})));
    wait_until("every event", || {
        web.public.asked("/quick").len() == 1201 && web.log(&quick, "pending").is_empty()
    });
    assert_eq!(items(&web.site.api, &format!("{quick}/deliveries?limit=1000")).len(), 200);
}
