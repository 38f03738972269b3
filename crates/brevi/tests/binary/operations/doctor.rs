use super::*;

on_both_stores![a_sound_instance_passes_and_is_left_as_it_was];

fn a_sound_instance_passes_and_is_left_as_it_was(store: Store) {
    let instance = instance(store).with("BREVI_BASE_URL", "https://s.example.com");
    assert!(instance.output(&["doctor"]).contains("warning  store: there is none"));
    fails(&instance, &["backup", "b"], "there is no store");
    instance.admin_key();
    let report = instance.output(&["doctor", "--encryption-keys", &"a".repeat(64)]);
    assert!(
        report.contains("ok       store") && !report.contains("accounts") && !report.contains("base URL"),
        "{report}"
    );
    instance.output(&["shorten", "example.com"]);
}

#[test]
fn each_problem_is_named_with_its_cure() {
    let (instance, closed) = (instance(Store::sqlite()), ReservedPort::pick());
    instance.output(&["shorten", "example.com", "--threat-feeds", "missing.txt"]);
    std::fs::set_permissions(instance.folder().join("brevi-data"), PermissionsExt::from_mode(0o755)).unwrap();
    let url = |scheme| format!("{scheme}://user:s3cret@127.0.0.1:{}", closed.port);
    let services = [("REDIS", "redis"), ("AMQP", "amqp"), ("SMTP", "smtp"), ("OTLP", "http")];
    let instance = services
        .iter()
        .fold(instance, |instance, (name, scheme)| instance.with(&format!("BREVI_{name}_URL"), url(*scheme)));
    let outcome = instance.run(&["doctor", "--geoip-file", "none.mmdb"]);
    let problems = Vec::from_iter(outcome.stdout.lines().filter(|line| line.starts_with("PROBLEM")));
    let cures = ["GEOIP_FILE", "REDIS_URL", "SMTP_URL", "chmod 700", "OTLP_URL", "THREAT_FEEDS", "AMQP_URL"];
    assert!(
        problems.len() == cures.len() && problems.iter().zip(cures).all(|(line, cure)| line.contains(cure)),
        "{outcome:?}"
    );
    assert!(
        outcome.code == 1
            && !outcome.stdout.contains("s3cret")
            && outcome.stdout.contains("there is no admin")
    );
    let clicks = instance.folder().join("brevi-data/clicks.db");
    std::fs::remove_file(&clicks).unwrap();
    let report = instance.run(&["doctor", "--backup-dir", "brevi-data/links.db/saved"]).stdout;
    assert!(
        report.contains("lacks its clicks") && report.contains("cannot be made") && !clicks.exists(),
        "{report}"
    );
    let outcome = instance.run(&["doctor", "--database-url", &(url("postgres") + "/brevi")]);
    assert!(
        outcome.code == 1
            && outcome.stdout.contains("check BREVI_DATABASE_URL")
            && !outcome.stdout.contains("s3cret"),
        "{outcome:?}"
    );
}
