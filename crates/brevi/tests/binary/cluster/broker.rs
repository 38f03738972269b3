use brevi_testkit::Rabbit;

use super::*;

pub fn queue(site: &Site, name: &str) -> String {
    format!(
        "{}.{name}",
        site.server.log().split_once("the queues are ").unwrap().1.split_once(".*").unwrap().0
    )
}

pub(super) fn dead_letters(site: &Site, command: &[&str]) -> Vec<Value> {
    let lines = site.instance.output(&[&["dead-letters"], command].concat());
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn click(site: &Site, times: u64) {
    (0..times).for_each(|_| assert_eq!(site.visit("/a").0, 302));
}

fn wait_for_delivery(site: &Site) {
    wait_until("the clicks to leave", || site.api.metric("brevi_clicks_buffered") == 0);
}

/// Makes the journal refuse each batch with this SQL state.
fn fail_with(site: &Site, state: &str) {
    site.postgres().run(&format!(
        "CREATE SEQUENCE IF NOT EXISTS tries;
         CREATE OR REPLACE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS
         $$ BEGIN PERFORM nextval('tries'); RAISE 'not now' USING ERRCODE = '{state}'; END $$;
         CREATE TRIGGER fail BEFORE INSERT ON click_journal EXECUTE FUNCTION fail()"
    ));
}

fn mend(site: &Site) {
    site.postgres().run("DROP TRIGGER fail ON click_journal");
}

#[test]
fn clicks_count_once_by_the_queue_by_sql_and_by_the_spool() {
    let mut rabbit = Rabbit::start();
    let tls = instance(Store::postgres()).with("SSL_CERT_FILE", rabbit.authority().to_str().unwrap());
    let mut site = Site::without_worker(tls.with("BREVI_AMQP_URL", rabbit.tls_url()));
    let (link, clicks) = (site.named("a"), queue(&site, "clicks"));
    catch_up(&site.server);
    click(&site, 10);
    wait_for_delivery(&site);
    assert_eq!(site.read(&link)["clicks"], 0);
    let batches = rabbit.take(&clicks);
    batches.iter().chain(&batches).for_each(|(_, batch)| rabbit.publish(&clicks, batch));
    let workers = [site.node("worker"), site.node("worker")];
    site.wait_for_clicks(&link, 10);

    rabbit.freeze();
    click(&site, 10);
    site.wait_for_clicks(&link, 20);
    rabbit.crash();
    assert_eq!(health(&site.node("redirect"))["rabbitmq"], "down");
    site.instance.postgres().crash();
    click(&site, 10);
    wait_until("the spool", || site.instance.folder().join("brevi-data/spool.db").exists());
    rabbit.restart();
    wait_for_health(&site.server, "rabbitmq", "up");
    wait_until("the spool to be sent", || rabbit.depth(&clicks) > 0);
    site.instance.postgres().restart();
    workers.iter().chain([&site.server]).for_each(|node| wait_for_health(node, "status", "ok"));
    batches.iter().for_each(|(_, batch)| rabbit.publish(&clicks, batch));
    click(&site, 1);
    wait_until("the queue to be empty", || rabbit.depth(&clicks) == 0);
    site.wait_for_clicks(&link, 31);
    assert_eq!(site.postgres().run("SELECT count(*) FROM click_receipts"), "1");
}

#[test]
fn a_message_that_keeps_failing_is_a_dead_letter_and_an_outage_makes_none() {
    let rabbit = Rabbit::start();
    let site = Site::without_worker(instance(Store::postgres()).with("BREVI_AMQP_URL", rabbit.url()));
    let (link, clicks, worker) = (site.named("a"), queue(&site, "clicks"), site.node("worker"));
    fail_with(&site, "disk_full");
    click(&site, 1);
    wait_until("many tries", || site.postgres().run("SELECT last_value > 5 FROM tries") == "t");
    assert!(worker.log().contains("the clicks queue is paused"));
    assert_eq!((rabbit.depth(&clicks), dead_letters(&site, &["list"]).len()), (1, 0));
    mend(&site);
    site.wait_for_clicks(&link, 1);
    wait_until("the queue to be empty", || rabbit.depth(&clicks) == 0);

    fail_with(&site, "check_violation");
    click(&site, 1);
    rabbit.publish(&clicks, b"not a batch");
    let letters = wait_for("dead letters", || {
        Some(dead_letters(&site, &["list"])).filter(|letters| letters.len() == 2)
    });
    assert!(
        letters.iter().all(|letter| letter["failures"] == 3 && letter["queue"] == "clicks"),
        "{letters:?}"
    );
    let sound = letters.iter().find(|letter| text(letter, "reason").contains("not now")).unwrap();
    mend(&site);
    click(&site, 1);
    site.wait_for_clicks(&link, 2);
    assert_eq!(site.instance.run(&["dead-letters", "replay", "--id", "other"]).code, 1);
    assert_eq!(dead_letters(&site, &["replay", "--id", text(sound, "id")]), std::slice::from_ref(sound));
    site.wait_for_clicks(&link, 3);
    assert_eq!(dead_letters(&site, &["replay"]).len(), 1);
    wait_until("it to fail again", || dead_letters(&site, &["list"]).len() == 1);
    (0..22).for_each(|_| assert_eq!(dead_letters(&site, &["list"]).len(), 1));
}

#[test]
fn events_are_published_in_order_and_wait_for_a_broker_that_is_down() {
    let mut rabbit = Rabbit::start();
    rabbit.bind("mine", "brevi.events", "url.*");
    let instance = instance(Store::sqlite());
    instance.output(&["shorten", "https://example.com/from-before-the-broker"]);
    let site = Site::of(instance.with("BREVI_AMQP_URL", rabbit.url()));
    let mut events = Vec::<Value>::new();
    let mut wait_for_events = |rabbit: &Rabbit, count| {
        wait_until("events", || {
            for (key, body) in rabbit.take("mine") {
                let event: Value = serde_json::from_slice(&body).unwrap();
                assert_eq!((&event["type"], &event["version"]), (&json!(key), &json!(1)));
                if !events.iter().any(|known| known["id"] == event["id"]) {
                    events.push(event);
                }
            }
            events.len() >= count
        })
    };
    let link = site.named("a");
    wait_for_events(&rabbit, 1);
    rabbit.crash();
    site.patch(&link, json!({"expires_at": jiff::Timestamp::now() + std::time::Duration::from_secs(3)}))
        .json(200);
    rabbit.restart();
    wait_for_events(&rabbit, 3);
    site.delete(&link);
    wait_for_events(&rabbit, 4);
    let kinds = Vec::from_iter(events.iter().map(|event| text(event, "type")));
    assert_eq!(kinds, ["url.created", "url.updated", "url.expired", "url.deleted"]);
    assert!(events.iter().all(|event| event["link_id"] == link["id"] && event["link"]["url"] == to("a")));
    assert!(events.is_sorted_by_key(|event| event["sequence"].as_i64()));
    assert_eq!(
        [&events[0]["link"]["short_url"], &events[3]["link"]["status"]],
        [&link["short_url"], &json!("deleted")]
    );
}

#[test]
fn a_full_queue_costs_no_connection_and_an_alarm_stops_no_worker() {
    let rabbit = Rabbit::start();
    let site = Site::without_worker(instance(Store::postgres()).with("BREVI_AMQP_URL", rabbit.url()));
    let (link, clicks) = (site.named("a"), queue(&site, "clicks"));
    rabbit.control(&["set_policy", "short", "clicks$", r#"{"max-length": 1}"#]);
    let mut visits = 0;
    wait_until("clicks to go round the queue", || {
        click(&site, 1);
        visits += 1;
        wait_for_delivery(&site);
        site.read(&link)["clicks"] != 0
    });
    assert!(rabbit.depth(&clicks) > 0 && !site.server.log().contains("working without"));

    // The worker is paused with the messages, and meanwhile blocked as a publisher.
    fail_with(&site, "disk_full");
    let worker = site.node("all");
    wait_until("the pause", || worker.log().contains("queue is paused"));
    rabbit.control(&["set_vm_memory_high_watermark", "absolute", "1"]);
    wait_until("the worker to be blocked", || {
        visits += u64::from(visit(&worker, "a").0 == 302);
        health(&worker)["rabbitmq"] == "down"
    });
    mend(&site);
    wait_until("the queue to be read", || rabbit.depth(&clicks) == 0);
    site.wait_for_clicks(&link, visits);
}
