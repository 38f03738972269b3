use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use sha2::{Digest, Sha256};

use super::*;

on_both_stores![
    virustotal_warns_or_blocks_in_the_background_within_its_quota,
    a_domains_urls_are_taken_to_the_services_too,
];

fn prefixes(asked: &Asked) -> Vec<Vec<u8>> {
    let query = form_urlencoded::parse(asked.path.split_once('?').unwrap().1.as_bytes());
    query
        .filter(|(name, _)| name == "hashPrefixes")
        .map(|(_, text)| BASE64_URL_SAFE_NO_PAD.decode(&*text).unwrap())
        .collect()
}

/// A protobuf field of a length that fits one byte.
fn field(number: u8, bytes: &[u8]) -> Vec<u8> {
    [&[number << 3 | 2, bytes.len() as u8], bytes].concat()
}

/// Expressions, each with a detail in protobuf. With `None`, the service is down.
type Listed = Arc<Mutex<Option<Vec<(&'static str, &'static [u8])>>>>;
const PHISHING: &[u8] = &[8, 2];

fn google(store: Store, listed: &Listed, cache_seconds: u8) -> (Website, brevi_testkit::Instance) {
    let listed = listed.clone();
    let google = Website::start(1, move |asked| {
        let Some(listed) = &*listed.lock().unwrap() else { return Page::empty(503) };
        let mut reply = field(2, &[8, cache_seconds]);
        for (expression, detail) in listed {
            let mut hash = Sha256::digest(expression.trim_end_matches('~'));
            hash[31] ^= u8::from(expression.ends_with('~'));
            if prefixes(asked).iter().any(|prefix| prefix[..] == hash[..4]) {
                reply.extend(field(1, &[field(1, &hash), field(2, detail)].concat()));
            }
        }
        page(200, reply)
    });
    let instance =
        instance(store).with("BREVI_SAFE_BROWSING_URL", format!("http://127.0.0.1:{}", google.port));
    (google, instance.with("BREVI_SAFE_BROWSING_KEY", "s3cret"))
}

#[test]
fn safe_browsing_refuses_a_full_match_and_is_asked_once_for_each_prefix() {
    let listed = Listed::new(Mutex::new(Some(vec![
        ("bad.example/", PHISHING),
        ("docs.example/evil/", &[8, 1]),
        ("same-prefix.example/~", PHISHING),
        ("canary.example/", &[8, 2, 18, 1, 1]),
        ("frame.example/", &[8, 2, 16, 2]),
        ("unknown.example/", &[8, 99]),
    ])));
    let (google, instance) = google(Store::sqlite(), &listed, 120);
    let site = Site::without_worker(instance);
    for _ in 0..2 {
        assert!(site.refuses("www.bad.example/a/b?c") && site.refuses("docs.example/evil/page"));
        for url in
            ["docs.example/good", "same-prefix.example", "canary.example", "frame.example", "unknown.example"]
        {
            assert!(!site.refuses(url), "{url}");
        }
    }
    let refusal = site
        .patch(&site.to("good.example"), json!({"url": "bad.example"}))
        .refusal(400, "DESTINATION_BLOCKED");
    assert!(refusal.1.contains("provided by Google"));
    site.bulk((0..1200).map(|n| json!({"url": format!("good.example/{n}")})));
    let asked = google.asked("/v5/hashes:search?key=s3cret&");
    let all = Vec::from_iter(asked.iter().flat_map(prefixes));
    assert!(
        all.len() > 1200
            && all.len() == HashSet::<&Vec<u8>>::from_iter(&all).len()
            && all.iter().all(|prefix| prefix.len() == 4)
    );
    assert!(asked.iter().all(|asked| asked.path.len() < 16_000 && !asked.path.contains("example")));
    site.enter("allow", "host", "bad.example");
    assert!(!site.refuses("bad.example"));

    *listed.lock().unwrap() = None;
    (0..3).for_each(|n| assert!(!site.refuses(&format!("new.example/{n}"))));
    let state = &site.api.get(SCREENING).json(200)["services"][0];
    assert!(state["requests_today"] == asked.len() + 1 && text(state, "error").contains("503"), "{state}");
    assert!(!site.server.log().contains("s3cret"));
}

#[test]
fn a_link_that_safe_browsing_lists_later_is_blocked_with_credit() {
    let listed = Listed::new(Mutex::new(Some(Vec::new())));
    let (_google, instance) = google(Store::sqlite(), &listed, 0);
    let mut site = Site::without_worker(instance);
    let (bad, good) = (site.to("later.example/a"), site.to("good.example"));
    *listed.lock().unwrap() = Some(vec![("later.example/", PHISHING)]);
    site.server.stop();
    site.serve_again();
    site.wait_for_status(&bad, 410);
    assert!(
        site.visitor.get(&slug(&bad)).text.contains("Advisory provided by Google")
            && site.follow(&good).0 == 302
    );

    // Google's word lapses unless it is renewed.
    *listed.lock().unwrap() = None;
    let database = rusqlite::Connection::open(site.instance.folder().join("brevi-data/links.db")).unwrap();
    let left: i64 = database
        .query_one("SELECT lapses_at / 1000000 - unixepoch() FROM findings", [], |row| row.get(0))
        .unwrap();
    assert!((600..1800).contains(&left));
    database.execute("UPDATE findings SET lapses_at = 0", []).unwrap();
    site.server.stop();
    site.serve_again();
    site.wait_for_status(&bad, 302);
}

fn a_domains_urls_are_taken_to_the_services_too(store: Store) {
    let listed = Listed::new(Mutex::new(Some(vec![("bad.example/", PHISHING)])));
    let (_google, instance) = google(store, &listed, 0);
    let (mut site, host) = (Site::without_worker(instance), "go.example.com");
    let add = |lost: &str| {
        site.api.post(
            "/api/v1/domains",
            &json!({"host": host, "root_url": "later.example", "not_found_url": lost}),
        )
    };
    assert_eq!(add("bad.example/a").refusal(400, "DESTINATION_BLOCKED").0, "not_found_url");
    let domain = format!("/api/v1/domains/{}", text(&add("good.example").json(201), "id"));
    let edit = site.api.send("PATCH", &domain, json!({"root_url": "bad.example/b"}).to_string());
    assert_eq!(
        (edit.refusal(400, "DESTINATION_BLOCKED").0, site.visit_at(host, "/").0),
        ("root_url".into(), 302)
    );

    *listed.lock().unwrap() = Some(vec![("later.example/", PHISHING)]);
    site.server.stop();
    site.serve_again();
    wait_until("the root to be blocked", || site.visit_at(host, "/").0 == 410);
    assert_eq!(site.visit_at(host, "/nothing").0, 302);
}

fn virustotal_warns_or_blocks_in_the_background_within_its_quota(store: Store) {
    let url_of = |asked: &Asked| {
        String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(&asked.path["/api/v3/urls/".len()..]).unwrap())
            .unwrap()
    };
    let virustotal = Website::start(1, move |asked| {
        match url_of(asked).rsplit('/').next().unwrap().parse::<u32>() {
        _ if asked.headers["x-apikey"] != "s3cret" => Page::empty(401),
        Ok(votes) => page(200, json!({"data": {"attributes": {"last_analysis_stats": {"malicious": votes, "suspicious": 0}}}}).to_string()),
        Err(_) => Page::empty(404),
    }
    });
    let instance =
        instance(store).with("BREVI_VIRUSTOTAL_URL", format!("http://127.0.0.1:{}", virustotal.port));
    let instance = instance.with("BREVI_VIRUSTOTAL_KEY", "s3cret").with("BREVI_VIRUSTOTAL_PER_DAY", "5");
    let mut site = Site::of(instance.with("BREVI_VIRUSTOTAL_PER_MINUTE", "6000"));
    let links = ["1", "unseen", "1", "2", "9#private"]
        .map(|votes| site.to(&format!("https://votes.example/{votes}")));
    site.wait_for_status(&links[4], 410);
    site.wait_for_status(&links[3], 200);
    assert_eq!((site.follow(&links[0]).0, site.follow(&links[1]).0), (302, 302));
    assert!(site.refuses("votes.example/9") && site.read(&links[4])["flag"]["source"] == "virustotal");

    site.bulk((0..5).map(|n| json!({"url": format!("more.example/a{n}")})));
    wait_until("the quota to be used", || {
        site.api.get(SCREENING).json(200)["services"][0]["requests_today"] == 5
    });
    site.server.stop();
    site.serve_again();
    let marker = site.create(json!({"url": "example.com", "expires_at": (jiff::Timestamp::now() + std::time::Duration::from_secs(2)).to_string()}));
    wait_until("the worker to have had its turn", || {
        column(&site.api, &format!("{}/history", path(&marker)), "kind").len() == 2
    });
    let urls = HashSet::<String>::from_iter(virustotal.asked("/").iter().map(url_of));
    assert!(
        virustotal.asked("/").len() <= 5 && urls.len() >= 4 && urls.contains("https://votes.example/9"),
        "{urls:?}"
    );
}
