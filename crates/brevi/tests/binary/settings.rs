use std::fs;

use brevi_testkit::Store;

use crate::site::*;

const SHORTEN: [&str; 4] = ["shorten", "example.com", "--slug", "a"];

#[test]
fn a_flag_beats_the_environment_which_beats_the_file() {
    let instance = instance(Store::sqlite()).with("BREVI_BASE_URL", "");
    let file =
        "\u{FEFF}base_url = 'https://file.example'\r\nreserved_slugs = ['Mine', 'ours']\r\ncache_mb = 8\r\n";
    fs::write(instance.folder().join("brevi.toml"), file).unwrap();
    assert_eq!(instance.output(&SHORTEN), "https://file.example/a");
    assert!(instance.run(&["shorten", "example.com", "--slug", "mine"]).stderr.contains("reserved"));
    let instance = instance.with("BREVI_BASE_URL", "https://variable.example");
    assert!(instance.output(&["shorten", "example.com"]).starts_with("https://variable.example/"));
    let flags = ["shorten", "--allow-private-targets", "10.0.0.1", "--base-url", "https://flag.example"];
    assert!(instance.output(&flags).starts_with("https://flag.example/"));
}

#[test]
fn a_bad_setting_stops_the_start_and_is_named() {
    for (variable, value) in [
        ("BREVI_LISTEN", "3000"),
        ("BREVI_BASE_URL", "example.com"),
        ("BREVI_CACHE_MB", "lots"),
        ("BREVI_ALLOW_PRIVATE_TARGETS", "maybe"),
        ("BREVI_DATABASE_URL", "mysql://user:hunter2@localhost/db"),
        ("BREVI_DATABASE_URL_FILE", "missing"),
        ("BREVI_CODE_LENGTH", "2"),
        ("BREVI_CODE_ALPHABET", "aab"),
    ] {
        let outcome = instance(Store::sqlite()).with(variable, value).run(&SHORTEN);
        assert!(
            outcome.code == 1 && outcome.stderr.contains(variable) && !outcome.stderr.contains("hunter2"),
            "{outcome:?}"
        );
    }
    for (file, words) in [
        ("cache_size = 1", "`cache_size`"),
        ("cache_mb = 1.5", "`cache_mb`"),
        ("\ndatabase_url = hunter2", "line 2"),
    ] {
        let instance = instance(Store::sqlite());
        fs::write(instance.folder().join("brevi.toml"), file).unwrap();
        let outcome = instance.run(&SHORTEN);
        assert!(
            outcome.code == 1 && outcome.stderr.contains(words) && !outcome.stderr.contains("hunter2"),
            "{outcome:?}"
        );
        assert!(!instance.folder().join("brevi-data").exists());
    }
}

#[test]
fn a_secret_can_come_from_a_file() {
    let instance =
        instance(Store::postgres()).with("BREVI_DATABASE_URL", "").with("BREVI_DATABASE_URL_FILE", "secret");
    let postgres = instance.store.postgres.as_ref().unwrap();
    fs::write(instance.folder().join("secret"), postgres.url() + "\n").unwrap();
    instance.output(&SHORTEN);
    assert_eq!(postgres.run("SELECT slug FROM links"), "a");
}

#[test]
fn the_form_of_codes_is_fixed_at_the_first_start() {
    let instance = instance(Store::sqlite());
    instance.output(&["shorten", "example.com", "--code-length", "5", "--code-alphabet", "print"]);
    let urls: String = (0..300).map(|n| format!("example.com/{n}\n")).collect();
    let printed = instance.run_with_input(&["shorten", "-"], urls.as_bytes()).stdout;
    let codes: Vec<_> = printed.lines().filter_map(|line| line.rsplit('/').next()).collect();
    assert!(
        codes.len() == 300
            && codes.iter().all(|code| code.len() == 5 && !code.contains(['0', 'O', 'I', 'l']))
    );
    let changed = instance.run(&["shorten", "example.com", "--code-length", "6"]);
    assert!(changed.code == 1 && changed.stderr.contains("BREVI_CODE_LENGTH was fixed at 5"));
}
