use brevi_testkit::{Rabbit, Valkey};

use super::*;

const TRACE: u128 = 0x1234_5678_9abc_def0_1234_5678_9abc_def0;

fn traceparent(trace: u128, is_sampled: bool) -> String {
    format!("00-{trace:032x}-00f067aa0ba902b7-0{}", u8::from(is_sampled))
}

fn lines(server: &Server) -> Vec<Value> {
    server.log().lines().map(|line| serde_json::from_str(line).expect(line)).collect()
}

#[test]
fn the_log_is_json_with_ids_and_nothing_private() {
    let mut site = Site::of(instance(Store::sqlite()).with("BREVI_LOG_LEVEL", "debug"));
    let api = site.api.with("traceparent", &traceparent(TRACE, true)).with("x-forwarded-for", "203.0.113.9");
    let made = api.post(LINKS, &json!({"url": "example.com/private", "slug": "a"}));
    api.get(&format!("{LINKS}?q=private"));
    (0..3).for_each(|_| _ = api.get("/a?private"));
    site.server.stop();
    let line = lines(&site.server)
        .into_iter()
        .find(|line| line["request_id"] == made.header("x-request-id"))
        .unwrap();
    assert_eq!(
        [&line["operation"], &line["trace_id"], &line["level"]],
        ["POST /api/v1/links", &format!("{TRACE:032x}"), "INFO"]
    );
    let log = site.server.log();
    for private in ["private", "203.0.113", &site.key, text(&made.json(201), "created_by"), "visit"] {
        assert!(!log.contains(private) && log.contains("GET /api/v1/links"), "{private}");
    }

    site.instance = site.instance.with("BREVI_LOG_VISITS", "true").with("BREVI_LOG_FORMAT", "text");
    site.serve_again();
    (0..5).for_each(|_| _ = site.visit("/a?private"));
    site.server.stop();
    let log = site.server.log();
    assert!(log.matches(r#"operation="visit" status=302"#).count() == 5 && !log.contains("private"), "{log}");
}

#[test]
fn metrics_count_by_operation_and_no_request_makes_a_label() {
    let site = Site::of(instance(Store::sqlite()).with("BREVI_CACHE_MB", "1"));
    let monitor = site.server.monitor();
    let links = site.bulk((0..60).map(|n| json!({"url": format!("example.com/{n}/{}", "a".repeat(30_000))})));
    site.warm(&links[0]["link"]);
    links.iter().chain(&links[59..]).for_each(|made| _ = site.follow(&made["link"]));
    site.api.post(LINKS, &json!({"url": "odd"}));
    for (method, path) in [
        ("GET", "/api/v1/links/odd"),
        ("GET", "/api/odd"),
        ("GET", "/odd"),
        ("TRACE", LINKS),
        ("GET", "/dashboard/odd"),
    ] {
        site.api.send(method, path, "");
    }
    assert_eq!(
        monitor.metric(r#"brevi_requests_total{operation="POST /api/v1/links",outcome="refused"}"#),
        1
    );
    assert_eq!(
        monitor.metric(r#"brevi_request_duration_seconds_count{operation="GET /api/v1/links/{id}"}"#),
        1
    );
    assert_eq!(
        ["brevi_links", "brevi_active_users", "brevi_code_leases"].map(|name| monitor.metric(name)),
        [61, 1, 1]
    );
    for name in ["hits", "misses", "evictions"] {
        assert!(monitor.metric(&format!(r#"brevi_cache_{name}_total{{tier="process"}}"#)) > 0, "{name}");
    }
    wait_until("the clicks", || {
        monitor.metric("brevi_clicks_counted_total") == monitor.metric("brevi_clicks_accepted_total")
    });
    let text = monitor.get("/metrics").text;
    assert!(!text.contains("odd") && !text.contains("TRACE"));
    assert_eq!(
        [&site.visitor, &site.user("ann"), &site.api].map(|client| client.get("/metrics").status),
        [401, 403, 200]
    );
    assert_eq!(
        [LINKS, "/dashboard/", &format!("/{}", self::text(&links[59]["link"], "slug"))]
            .map(|path| monitor.get(path).status),
        [404; 3]
    );

    let has_details = |client| {
        brevi_testkit::Client::get(client, "/health").json(200)["latency_ms"]["database"].is_number()
    };
    assert_eq!(
        [&site.visitor, &site.user("ann"), &site.api, &monitor].map(has_details),
        [false, false, true, true]
    );
}

#[test]
fn a_sampled_trace_goes_through_the_queue() {
    let (rabbit, valkey) = (Rabbit::start(), Valkey::start());
    let collector = Website::start(1, |_| Page::empty(200));
    let instance =
        instance(Store::sqlite()).with("BREVI_AMQP_URL", rabbit.url()).with("BREVI_REDIS_URL", valkey.url());
    let instance = instance
        .with("BREVI_OTLP_URL", format!("http://127.0.0.1:{}", collector.port))
        .with("BREVI_TRACE_ONE_IN", "1000000000");
    let mut site = Site::without_worker(instance.with("BREVI_OTLP_HEADERS", "x-token=a=b"));
    let create = |parent: String| {
        let api = site.api.with("prefer", "respond-async").with("traceparent", &parent);
        api.post(LINKS, &json!({"url": "example.com/private"})).json(202)
    };
    let links = [traceparent(TRACE, true), traceparent(TRACE + 1, false), "none".into()].map(create);
    let (monitor, depth) = (site.server.monitor(), r#"brevi_queue_messages{queue="links"} 3"#);
    wait_until("the queue's depth", || monitor.get("/metrics").text.contains(depth));
    assert!(
        ["database", "valkey", "rabbitmq"]
            .iter()
            .all(|name| monitor.get("/health").json(200)["latency_ms"][name].as_f64() > Some(0.0))
    );
    let mut worker = Server::start(site.instance.command(&[], &["serve", "--role", "worker"]));
    wait_until("the links", || links.iter().all(|link| site.api.get(&path(link)).status == 200));
    assert_eq!([worker.stop(), site.server.stop()], [Some(0); 2]);

    let exports = collector.asked("/v1/traces");
    let in_trace = |name: &str| {
        exports.iter().any(|export| holds(&export.bytes, name) && holds(&export.bytes, TRACE.to_be_bytes()))
    };
    assert!(["POST /api/v1/links", "send links", "process links", "Valkey call"].map(in_trace) == [true; 4]);
    let all = String::from_iter(exports.iter().map(|export| &*export.body));
    assert!(
        all.matches("process links").count() == 1
            && !all.contains("private")
            && exports[0].headers["x-token"] == "a=b"
    );
}
