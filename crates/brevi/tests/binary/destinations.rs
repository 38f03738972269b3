use std::fs;
use std::net::TcpListener;

use brevi_testkit::{Store, on_both_stores, outside_data};
use serde_json::{Value, json};

use crate::site::*;

on_both_stores![a_visitor_lands_where_a_browser_would];

fn a_visitor_lands_where_a_browser_would(store: Store) {
    let site = Site::start(store);
    let long_fragment = format!("https://example.com/#{}", "a".repeat(6000));
    let longest = format!("https://example.com/{}", "b".repeat(32 * 1024 - 20));
    let unchanged = [
        "https://example.com/in?k=ab%2fcd%2bef",
        "https://example.com/f/c%2B%2B_notes.png",
        "https://example.com/app?ref=src%3Dnews%26m%3Dmail",
        "https://example.com/?red+green",
        "https://example.com/p?draft#part2",
        "https://example.com/list?f[size][]=m&f[size][]=l",
        "https://example.com/s?q=one+two",
        "http://example.com:8080/a//b/?#",
        &long_fragment,
        &longest,
    ];
    let serialised = [
        ("https://bücher.example/a", "https://xn--bcher-kva.example/a"),
        (" \thttps://example.com/trimmed\r\n", "https://example.com/trimmed"),
        ("example.com/page", "https://example.com/page"),
        ("example.com:8080/page", "https://example.com:8080/page"),
        ("HTTP://Example.COM:80/a b/../ü?ü", "http://example.com/%C3%BC?%C3%BC"),
    ];
    for (typed, location) in unchanged.map(|url| (url, url)).into_iter().chain(serialised) {
        let link = site.create(json!({"url": typed}));
        assert_eq!((site.follow(&link), text(&link, "url")), (found(location), location));
        // The other ways in give the same link, so they stored the same URL.
        assert_eq!(site.bulk([json!({"url": typed})])[0]["link"]["id"], link["id"]);
        assert!(site.instance.output(&["shorten", typed]).ends_with(text(&link, "slug")));
    }
}

#[test]
fn a_refusal_gives_its_reason() {
    let site = Site::of(instance(Store::sqlite()).with("BREVI_BASE_URL", "https://s.example.com"));
    let too_long = format!("https://example.com/{}", "b".repeat(32 * 1024));
    let private = [
        "localhost:3000/a",
        "http://LOCALHOST./",
        "http://a.localhost/",
        "http://127.1/",
        "http://0x7f000001/",
        "http://2130706433/",
        "http://0177.0.0.1/",
        "http://①②⑦.0.0.1/",
        "http://0/",
        "http://10.1.2.3/",
        "http://172.16.0.1/",
        "192.168.1.1",
        "http://169.254.0.9/",
        "http://[::1]/",
        "http://[::ffff:10.0.0.1]/",
        "http://[fe80::1]/",
        "http://[fd00::1]/",
        "http://%6cocalhost/",
    ];
    let others = [
        ("market://details?id=com.example.app", "only http and https"),
        ("javascript:alert(1)", "only http and https"),
        ("mailto:a@example.com", "only http and https"),
        ("https://bank.example@example.com/", "credentials"),
        ("https://s.example.com/abc", "short link"),
        ("http://S.example.com./abc", "short link"),
        ("https://example.com/a\r\nSet-Cookie: a=b", "control character"),
        ("https://example.com/\0", "control character"),
        ("not a url", "not a URL"),
        ("", "not a URL"),
        ("https://", "not a valid URL"),
        (&too_long, "32 KiB"),
    ];
    for (url, reason) in private.map(|url| (url, "BREVI_ALLOW_PRIVATE_TARGETS")).into_iter().chain(others) {
        let (field, message) = site.api.post(LINKS, &json!({"url": url})).refusal(400, "INVALID_URL");
        assert!(field == "url" && message.contains(reason), "{url:.80}: {message}");
    }
    assert!(site.list("").is_empty());
}

#[test]
fn an_allowed_private_target_is_never_contacted() {
    let site = Site::of(instance(Store::sqlite()).with("BREVI_ALLOW_PRIVATE_TARGETS", "true"));
    let target = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", target.local_addr().unwrap());
    assert_eq!(site.follow(&site.create(json!({"url": url}))), found(&url));
    site.api
        .post(LINKS, &json!({"url": format!("http://{}/abc", site.server.address)}))
        .refusal(400, "INVALID_URL");
    target.set_nonblocking(true).unwrap();
    assert_eq!(target.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

/// Where each URL redirects to, or why it is refused.
fn shorten_and_follow(urls: &[&str]) -> Vec<Result<String, String>> {
    let site = Site::start(Store::sqlite());
    let results = urls.chunks(5000).flat_map(|urls| site.bulk(urls.iter().map(|url| json!({"url": url}))));
    let outcome = |result: Value| match result.get("link") {
        Some(link) => Ok(site.follow(link).1),
        None => Err(text(&result["error"], "message").to_owned()),
    };
    results.map(outcome).collect()
}

/// Node's URL class is the reference: another implementation of the standard that browsers follow.
#[test]
#[ignore = "reads BREVI_TEST_DATA"]
fn real_urls_lead_where_a_browser_would_go() {
    let path = outside_data("urls/real-urls.txt");
    let script = "for (const line of fs.readFileSync(process.argv[1], 'utf8').trimEnd().split('\\n'))
        console.log(URL.canParse(line) ? new URL(line).href : '')";
    let reference =
        std::process::Command::new("node").args(["-e", script]).arg(&path).output().expect("node");
    let (file, reference) = (fs::read_to_string(path).unwrap(), String::from_utf8(reference.stdout).unwrap());
    let urls: Vec<_> = file.lines().collect();
    assert_eq!(urls.len(), reference.lines().count());
    let outcomes = shorten_and_follow(&urls).into_iter().zip(reference.lines());
    let wrong: Vec<_> = outcomes.filter(|(outcome, expected)| outcome.as_deref() != Ok(expected)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[ignore = "reads BREVI_TEST_DATA"]
fn the_url_standards_cases_redirect_exactly_or_are_refused_for_a_reason() {
    // JSON allows lone surrogates, and a browser reads each as U+FFFD.
    let script = "console.log(JSON.stringify(JSON.parse(fs.readFileSync(process.argv[1]))
        .filter(test => test.base === null && /^[\\0- ]*https?:/i.test(test.input))
        .map(test => ({...test, input: test.input.toWellFormed()}))))";
    let cases = std::process::Command::new("node")
        .args(["-e", script])
        .arg(outside_data("urls/urltestdata.json"))
        .output();
    let cases: Vec<Value> = serde_json::from_slice(&cases.expect("node").stdout).unwrap();
    assert!(cases.len() > 250);
    let outcomes = shorten_and_follow(&Vec::from_iter(cases.iter().map(|case| text(case, "input"))));
    let is_right = |case: &Value, outcome: &Result<String, String>| match outcome {
        Ok(location) => case["href"] == **location,
        Err(_) if case["failure"] == true => true,
        Err(why) if why.contains("control character") => text(case, "input").contains(char::is_control),
        Err(why) if why.contains("credentials") => case["username"] != "" || case["password"] != "",
        Err(why) if why.contains("PRIVATE_TARGETS") => ["localhost", "127.", "192.168.", "10.", "0.", "[::"]
            .iter()
            .any(|start| text(case, "hostname").starts_with(start)),
        Err(_) => false,
    };
    let wrong: Vec<_> =
        cases.iter().zip(&outcomes).filter(|(case, outcome)| !is_right(case, outcome)).collect();
    assert!(
        wrong.is_empty(),
        "{:#?}",
        Vec::from_iter(wrong.iter().map(|(case, outcome)| (&case["input"], &case["href"], outcome)))
    );
}
