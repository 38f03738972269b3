use brevi_testkit::{Store, on_both_stores, outside_data, wait_until};
use serde_json::json;

use crate::site::*;

on_both_stores![a_click_is_described_and_every_view_agrees, a_restart_does_not_count_a_visitor_again];

const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.1 Mobile/15E148 Safari/604.1";
/// Addresses as text in a header, which nothing connects to.
const IN_BRITAIN: &str = "81.2.69.142";
const IN_JAPAN: &str = "2001:218::1";

fn a_click_is_described_and_every_view_agrees(store: Store) {
    let site = Site::start(store);
    let link = site.create(
        json!({"url": "example.com/?utm_source=print&utm_medium=poster#utm_campaign=no", "slug": "a"}),
    );
    let phone = site
        .visitor
        .with("user-agent", IPHONE)
        .with("x-forwarded-for", IN_BRITAIN)
        .with("accept-language", "en-GB,en;q=0.9");
    let phone = phone.with("referer", "https://News.Example.org:8443/story?id=1");
    // The first visits go through hyper, and the later ones through the fast lane.
    (0..20).for_each(|_| drop(phone.get("/a?fbclid=1&utm_source=Spring+mail&utm_campaign=%C3%A9t%C3%A9")));
    (0..5).for_each(|_| drop(site.visitor.with("x-forwarded-for", IN_JAPAN).get("/a")));
    let stats = site.stats(&(path(&link) + "/stats"), 25);
    assert_eq!(totals(&stats), [25, 2, 0]);
    for (dimension, shares) in [
        ("country", "GB=20 JP=5"),
        ("city", "unknown=25"),
        ("device", "mobile=20 desktop=5"),
        ("os", "iOS=20 Linux=5"),
        ("browser", "Safari=20 Firefox=5"),
        ("language", "en=20 unknown=5"),
        ("referrer", "news.example.org=20 direct=5"),
        ("source", "link=25"),
        ("slug", "a=25"),
        ("rule", "unknown=25"),
        ("variant", "unknown=25"),
        ("utm_source", "Spring mail=20 print=5"),
        ("utm_medium", "poster=25"),
        ("utm_campaign", "été=20 unknown=5"),
    ] {
        assert_eq!(by(&stats, dimension), shares);
    }
    assert_eq!(
        stats["series"]
            .as_array()
            .unwrap()
            .iter()
            .map(|point| point["clicks"].as_u64().unwrap())
            .sum::<u64>(),
        25
    );
    assert_eq!((&site.read(&link)["clicks"], &stats["top_links"][0]["id"]), (&json!(25), &link["id"]));
    assert_eq!(totals(&site.stats(&format!("{STATS}?country=gb&device=mobile&os=ios"), 0)), [20, 1, 0]);
    assert_eq!(totals(&site.stats(&format!("{STATS}?country=GB&referrer=direct"), 0)), [0, 0, 0]);
}

#[test]
fn bots_are_redirected_and_counted_apart() {
    let site = Site::start(Store::sqlite());
    let link = site.named("a");
    let named = |agent: &str| site.visitor.with("user-agent", agent);
    let in_app =
        named(&IPHONE.replace("Safari/604.1", "Instagram 350.0.0.20.89 (iPhone15,2; iOS 18_1; en_US; en)"));
    let visits = [
        (named(IPHONE), "HEAD"),
        (site.visitor.clone(), "HEAD"),
        (named(""), "HEAD"),
        (named(""), "GET"),
        (named("facebookexternalhit/1.1"), "GET"),
        (named("WhatsApp/2.23.20.0"), "GET"),
        (named("curl/8.5.0"), "GET"),
        (site.visitor.with("sec-purpose", "prefetch;prerender"), "GET"),
        (site.visitor.with("purpose", "prefetch"), "GET"),
        (in_app, "GET"),
    ];
    for (client, method) in visits {
        assert_eq!(client.send(method, "/a", "").header("location"), "https://example.com/a");
    }
    let stats = site.stats(STATS, 10);
    assert_eq!((totals(&stats), by(&stats, "browser")), ([1, 1, 9], "Instagram=1".into()));
    assert_eq!(site.read(&link)["clicks"], 1);
}

fn a_restart_does_not_count_a_visitor_again(store: Store) {
    let mut site = Site::start(store);
    site.named("a");
    site.named("b");
    site.visit("/a");
    site.server.stop();
    site.serve_again();
    site.visit("/a");
    site.visit("/b");
    site.visitor.with("x-forwarded-for", IN_BRITAIN).get("/a");
    let stats = site.stats(STATS, 4);
    let days = stats["series"].as_array().unwrap().len() as u64;
    assert!((3..3 + days).contains(&totals(&stats)[1]), "{stats}");
}

/// The country of a visit with each list of headers, and the warnings that they raised.
fn places(site: &Site, visits: &[&[(&str, &str)]]) -> (Vec<String>, Vec<String>) {
    let mut countries = Vec::new();
    for (index, headers) in visits.iter().enumerate() {
        let link = site.named(&format!("v{index}"));
        headers
            .iter()
            .fold(site.visitor.clone(), |client, (name, value)| client.with(name, value))
            .get(&format!("/v{index}"));
        countries.push(link);
    }
    let country =
        |link| text(&site.stats(&(path(link) + "/stats"), 1)["by"]["country"][0], "value").to_owned();
    let warnings = site.api.get("/api/v1/warnings").json(200);
    (
        countries.iter().map(country).collect(),
        warnings["items"].as_array().unwrap().iter().map(|item| text(item, "code").into()).collect(),
    )
}

#[test]
fn forwarding_headers_are_read_from_the_right_across_trusted_proxies() {
    let instance =
        instance(Store::sqlite()).with("BREVI_TRUSTED_PROXIES", "loopback, 198.51.100.2, cloudflare");
    let mut site = Site::of(instance.with("BREVI_COUNTRY_HEADER", "CF-IPCountry"));
    let visits: [&[(&str, &str)]; 10] = [
        &[("x-forwarded-for", "81.2.69.142, 198.51.100.2")],
        &[("x-forwarded-for", "2001:218::1, 81.2.69.142:4711,172.64.0.1")],
        &[("x-forwarded-for", "::ffff:81.2.69.142"), ("x-real-ip", "198.51.100.2")],
        &[("x-forwarded-for", IN_BRITAIN), ("x-real-ip", IN_JAPAN)],
        &[("forwarded", "for=81.2.69.142, proto=https;For=\"[2001:218::1]:80\"")],
        &[("x-real-ip", IN_JAPAN)],
        &[("x-forwarded-for", "81.2.69.142, unknown")],
        &[],
        &[("x-forwarded-for", IN_BRITAIN), ("cf-ipcountry", "fr")],
        &[("x-forwarded-for", IN_BRITAIN), ("cf-ipcountry", "XX")],
    ];
    let (countries, warnings) = places(&site, &visits);
    assert_eq!(
        (countries.join(" ").as_str(), warnings.len()),
        ("GB GB GB unknown JP JP unknown unknown FR GB", 0)
    );
    let export = site.instance.output(&["export", "--clicks"]);
    site.server.stop();
    let kept = stored_bytes(&site.instance) + &site.server.log() + &export;
    assert!(!kept.contains(IN_BRITAIN) && !kept.contains(&*String::from_utf8_lossy(&[81, 2, 69, 142])));
}

#[test]
fn an_untrusted_peer_is_not_believed_and_admins_are_told_once() {
    let site = Site::of(
        instance(Store::sqlite())
            .with("BREVI_TRUSTED_PROXIES", "none")
            .with("BREVI_COUNTRY_HEADER", "x-country"),
    );
    let (countries, warnings) =
        places(&site, &[&[("x-forwarded-for", IN_BRITAIN), ("x-country", "GB")], &[("x-real-ip", IN_JAPAN)]]);
    assert_eq!((countries, warnings), (vec!["unknown".to_owned(); 2], vec!["UNTRUSTED_PROXY".to_owned()]));
    assert_eq!(site.server.log().matches("BREVI_TRUSTED_PROXIES").count(), 1);
    site.user("other").get("/api/v1/warnings").refusal(403, "FORBIDDEN");

    let site = Site::start(Store::sqlite());
    let (_, warnings) =
        places(&site, &[&[("x-forwarded-for", "81.2.69.142, 10.0.0.7")], &[("x-forwarded-proto", "https")]]);
    assert_eq!(warnings, ["UNTRUSTED_PROXY", "NO_FORWARDED_ADDRESS"]);
}

#[test]
#[ignore = "reads BREVI_TEST_DATA"]
fn a_geoip_file_gives_cities_and_is_reloaded() {
    let instance = instance(Store::sqlite()).with("BREVI_GEOIP_FILE", "cities.mmdb");
    let (file, whole) = (
        instance.folder().join("cities.mmdb"),
        std::fs::read(outside_data("geo/GeoLite2-City-Test.mmdb")).unwrap(),
    );
    let missing = instance.run(&["serve", "--listen", "127.0.0.1:0"]);
    assert!(missing.code == 1 && missing.stderr.contains("BREVI_GEOIP_FILE"));
    std::fs::write(&file, &whole).unwrap();
    let site = Site::of(instance);
    site.named("a");
    let visit = |address: &str, total| {
        site.visitor.with("x-forwarded-for", address).get("/a");
        let stats = site.stats(STATS, total);
        (by(&stats, "city"), by(&stats, "country"))
    };
    visit("8.8.8.8", 1);
    assert_eq!(visit(IN_BRITAIN, 2), ("London=1 unknown=1".into(), "GB=1 US=1".into()));
    std::fs::write(&file, &whole[..1000]).unwrap();
    wait_until("the broken file to be noticed", || site.server.log().contains("stays in use"));
    assert_eq!(visit(IN_BRITAIN, 3).0, "London=2 unknown=1");
    let mut renamed = whole.clone();
    (0..whole.len())
        .filter(|&at| whole[at..].starts_with(b"London"))
        .for_each(|at| renamed[at..at + 6].copy_from_slice(b"Lundun"));
    std::fs::write(&file, renamed).unwrap();
    wait_until("the reload", || site.server.log().contains("reloaded"));
    assert_eq!(visit(IN_BRITAIN, 4).0, "London=2 Lundun=1 unknown=1");
}

#[test]
fn odd_headers_and_queries_are_counted_all_the_same() {
    let site = Site::start(Store::sqlite());
    site.named("a");
    let long = "x".repeat(5000);
    for (referrer, query) in [
        ("android-app://com.Example.mail/", "%00"),
        ("app://A%20b/x", "%FF"),
        ("https://", "a%0Ab"),
        (&long, &long),
    ] {
        let client = site.visitor.with("referer", referrer).with("accept-language", referrer);
        assert_eq!(client.get(&format!("/a?utm_source={query}")).status, 302);
    }
    let stats = site.stats(STATS, 4);
    assert_eq!(
        (by(&stats, "referrer"), by(&stats, "language")),
        ("unknown=3 com.example.mail=1".into(), "unknown=4".into())
    );
    assert_eq!(by(&stats, "utm_source"), format!("unknown=2 {}=1 \u{FFFD}=1", &long[..200]));
}
