use std::collections::BTreeSet;

use brevi_testkit::{Certificate, Client, Rabbit, ReservedPort};

use super::*;

const RULES: &str = "deploy/alerts.yml";
const CASES: &str = "crates/brevi/tests/binary/shipping/alerts.test.yml";

/// The expressions of the dashboard's panels.
fn queries() -> Vec<String> {
    let dashboard: Value = serde_json::from_str(&adapted("deploy/grafana.json", &[])).unwrap();
    let targets =
        dashboard["panels"].as_array().unwrap().iter().flat_map(|panel| panel["targets"].as_array().unwrap());
    targets.map(|target| text(target, "expr").replace("$__rate_interval", "5m")).collect()
}

#[test]
fn each_alert_fires_for_the_ill_and_not_for_the_well() {
    output(tool("promtool").args(["check", "rules", "--lint-fatal"]).arg(in_repository(RULES)));
    output(tool("promtool").args(["test", "rules"]).arg(in_repository(CASES)));
    let (rules, cases) = (adapted(RULES, &[]), adapted(CASES, &[]));
    for alert in rules.lines().filter_map(|line| line.trim().strip_prefix("- alert: ")) {
        assert!(cases.contains(&format!("alertname=\"{alert}\"")), "{alert} has no case");
    }
}

#[test]
fn the_dashboards_queries_are_valid() {
    let rules =
        queries().into_iter().zip(0..).map(|(query, n)| json!({"record": format!("q{n}"), "expr": query}));
    let (folder, rules) = (Store::sqlite().folder, Vec::from_iter(rules));
    let file = folder.path().join("rules.json");
    fs::write(&file, json!({"groups": [{"name": "panels", "rules": rules}]}).to_string()).unwrap();
    let report = output(tool("promtool").args(["check", "rules"]).arg(file));
    assert!(!rules.is_empty() && report.contains(&format!("{} rules found", rules.len())), "{report}");
}

#[test]
fn a_server_with_everything_on_has_each_series_that_is_watched_and_promtool_accepts_them() {
    let (rabbit, store) = (Rabbit::start(), Store::postgres());
    Certificate::for_localhost().write_into(store.folder.path());
    let instance = instance(store).with("BREVI_AMQP_URL", rabbit.url()).with("BREVI_BACKUP_DIR", "backups");
    let reserved = ReservedPort::pick();
    let site = Site::of(
        instance
            .with("BREVI_BASE_URL", "https://localhost")
            .with("BREVI_ADMIN_LISTEN", format!("127.0.0.1:{}", reserved.port))
            .with("BREVI_TLS_LISTEN", "127.0.0.1:0")
            .with("BREVI_TLS_CERT_FILE", "server.crt")
            .with("BREVI_TLS_KEY_FILE", "server.key"),
    );
    assert_eq!(Client::new(format!("http://127.0.0.1:{}", reserved.port)).get("/none").status, 404);
    let scrape = || site.server.monitor().get("/metrics").text;
    wait_until("the queues to be measured", || scrape().contains(r#"brevi_queue_messages{queue="dead"}"#));
    let (metrics, file) = (scrape(), site.instance.folder().join("metrics"));
    fs::write(&file, &metrics).unwrap();
    output(tool("promtool").args(["check", "metrics"]).stdin(fs::File::open(file).unwrap()));

    let names = |text: &str| {
        let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        BTreeSet::from_iter(words.filter(|word| word.starts_with("brevi_")).map(str::to_owned))
    };
    let (watched, served) =
        (names(&(adapted(RULES, &[]) + &adapted("deploy/grafana.json", &[]))), names(&metrics));
    assert!(watched.len() > 20 && watched.is_subset(&served), "{:?}", watched.difference(&served));
    for label in [
        r#"operation="visit""#,
        r#"operation="cached visit""#,
        r#"tier="process""#,
        r#"le="0.1""#,
        r#"le="0.5""#,
    ] {
        assert!(metrics.contains(label), "{label}");
    }
}
