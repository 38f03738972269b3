use brevi_testkit::{Store, on_both_stores, wait_until};

use crate::site::*;

on_both_stores![
    a_first_start_and_first_commands_can_run_together,
    a_running_server_learns_what_a_command_did
];

fn a_first_start_and_first_commands_can_run_together(store: Store) {
    let instance = instance(store);
    let (server, keys) = std::thread::scope(|scope| {
        let server = scope.spawn(|| instance.serve());
        let keys = in_parallel(4, |_| instance.admin_key());
        (server.join().unwrap(), keys)
    });
    keys.iter().for_each(|key| assert_eq!(server.client(key).get(LINKS).status, 200));
}

fn a_running_server_learns_what_a_command_did(store: Store) {
    let site = Site::start(store);
    assert_eq!(site.visit("/typed").0, 404);
    assert_eq!(
        site.instance.output(&["shorten", "example.com/a", "--slug", "typed"]),
        "http://localhost:3000/typed"
    );
    wait_until("the link", || site.visit("/typed") == found("https://example.com/a"));
}

#[test]
fn the_first_start_says_what_to_do_next() {
    let instance = instance(Store::sqlite());
    let mut server = instance.serve();
    assert_eq!(server.stop(), Some(0));
    assert!(server.log().contains("key create --email"));
    instance.admin_key();
    let mut server = instance.serve();
    server.stop();
    assert!(!server.log().contains("key create"));
}

#[test]
fn results_alone_go_to_standard_output() {
    let instance = instance(Store::sqlite());
    let made = instance.run(&["key", "create", "--email", "Ann@example.com"]);
    assert!(made.stdout.starts_with("brv_") && made.stdout.lines().count() == 1);
    assert!(made.stderr.contains("new store") && made.stderr.contains("`ann`"), "{made:?}");
    assert_ne!(
        instance.output(&["shorten", "example.com", "--workspace", "ann"]),
        instance.output(&["shorten", "example.com"])
    );
    for (arguments, code, words) in [
        (vec!["shorten", "ftp://example.com/"], 1, "only http and https"),
        (vec!["shorten", "example.com", "--workspace", "none"], 1, "no workspace"),
        (vec!["key", "create", "--email", "ann"], 1, "e-mail address"),
        (vec!["key", "create", "--email", "ann@example.com", "--role", "admin"], 1, "already has the role"),
        (vec!["key", "create", "--email", "b@example.com", "--plan", "gold"], 1, "no plan"),
        (vec!["key", "create", "--email", "b@example.com", "--role", "king"], 2, "admin, user, analytics"),
        (vec!["shorten", "-", "--slug", "a"], 2, "--slug"),
        (vec!["shorten"], 2, "Usage"),
    ] {
        let outcome = instance.run(&arguments);
        assert!(
            outcome.code == code && outcome.stdout.is_empty() && outcome.stderr.contains(words),
            "{outcome:?}"
        );
    }
}

#[test]
fn standard_input_gets_a_line_for_each_line() {
    let instance = instance(Store::sqlite());
    let input = [b"example.com/1\nnot a url\n\nexample.com/\xE9\n", &[b'x'; 100_000][..], b"\nexample.com/1"]
        .concat();
    let outcome = instance.run_with_input(&["shorten", "-"], &input);
    let short = instance.output(&["shorten", "example.com/1"]);
    assert_eq!((outcome.code, outcome.stdout), (1, format!("{short}\n\n\n\n\n{short}\n")));
    for complaint in
        ["line 2: this is not a URL", "line 4: the line is not UTF-8", "line 5: the line is longer"]
    {
        assert!(outcome.stderr.contains(complaint), "{}", outcome.stderr);
    }
}

#[test]
fn a_list_gives_the_same_links_however_it_was_saved() {
    let instance = instance(Store::sqlite());
    let clean = "https://example.com/é\n\nhttps://example.com/2\n";
    let expected = instance.run_with_input(&["shorten", "-"], clean.as_bytes()).stdout;
    assert_eq!(expected.matches("http://").count(), 2);
    let marked = format!("\u{FEFF}{}", clean.replace('\n', " \r\n"));
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [marked.into_bytes(), utf16, clean.replace('\n', "\r").into_bytes(), clean.trim_end().into()]
    {
        let outcome = instance.run_with_input(&["shorten", "-"], &saved);
        assert_eq!((outcome.code, &outcome.stdout), (0, &expected));
    }
}
