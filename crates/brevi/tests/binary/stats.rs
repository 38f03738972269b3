use std::io::{BufRead, BufReader, Write};

use brevi_testkit::{PATIENCE, Store, on_both_stores, wait_for};
use serde_json::{Value, json};

use crate::site::*;

on_both_stores![
    statistics_outlive_deletion_until_they_are_erased,
    the_live_stream_has_the_clicks_of_every_server,
    admins_see_the_most_requested_unknown_slugs,
];

/// A series as `start=clicks`, with each start cut to `length` characters.
fn series(stats: &Value, length: usize) -> Vec<String> {
    stats["series"]
        .as_array()
        .unwrap()
        .iter()
        .map(|point| format!("{:.length$}={}", text(point, "start"), point["clicks"]))
        .collect()
}

#[test]
fn days_are_cut_in_the_viewers_zone() {
    let site = Site::start(Store::sqlite());
    site.named("a");
    site.import("slug,time\na,2026-03-10T15:00Z\na,2026-03-11T01:30Z\na,2026-06-01T20:00Z\na,2026-11-01T05:30Z\na,2026-11-01T06:30Z\n");
    let ask = |query: &str| site.stats(&format!("{STATS}?{query}"), 0);
    let march = ask("from=2026-03-08&to=2026-03-11&tz=America/New_York");
    let days = ["08T00:00:00-05:00=0", "09T00:00:00-04:00=0", "10T00:00:00-04:00=2", "11T00:00:00-04:00=0"];
    assert_eq!(series(&march, 25), days.map(|day| format!("2026-03-{day}")));
    assert_eq!(series(&ask("from=2026-03-10&to=2026-03-11"), 10), ["2026-03-10=1", "2026-03-11=1"]);
    assert_eq!(series(&ask("from=2026-03-08&to=2026-03-08&tz=America/New_York&interval=hour"), 0).len(), 23);
    let autumn = series(&ask("from=2026-11-01&to=2026-11-01&tz=America/New_York&interval=hour"), 25);
    assert_eq!(
        (autumn.len(), &autumn[1][11..], &autumn[2][11..]),
        (25, "01:00:00-04:00=1", "01:00:00-05:00=1")
    );
    assert_eq!(
        series(&ask("from=2026-04-05&to=2026-04-05&tz=Australia/Lord_Howe&interval=hour"), 0).len(),
        25
    );
    assert_eq!(
        series(&ask("from=2026-03-10&to=2026-03-16&interval=week"), 10),
        ["2026-03-09=2", "2026-03-16=0"]
    );
    assert_eq!(
        series(&ask("to=2026-06-30&interval=month"), 7),
        ["2026-03=2", "2026-04=0", "2026-05=0", "2026-06=1"]
    );
    assert_eq!(ask("from=2026-03-10T17:00:00+02:00&to=2026-03-11T01:30:00Z")["clicks"], 1);

    let latest = site.api.get("/api/v1/clicks?to=2026-06-30&limit=1&tz=Asia/Kolkata").json(200);
    assert_eq!(
        (text(&latest["items"][0], "time"), text(&latest, "tz")),
        ("2026-06-02T01:30:00+05:30", "Asia/Kolkata")
    );
    let compared = ask("from=2026-03-11&to=2026-03-14&tz=America/New_York&compare=true");
    assert_eq!((&compared["clicks"], &compared["previous"]["clicks"]), (&json!(0), &json!(2)));
    assert_eq!(series(&compared["previous"], 25)[0], "2026-03-07T00:00:00-05:00=0");
}

#[test]
fn a_bad_parameter_gets_a_400_that_names_it() {
    let site = Site::start(Store::sqlite());
    for query in [
        "from=yesterday",
        "to=2026-02-30",
        "to=2026-03-10T15:00",
        "from=2026-03-11&to=2026-03-10",
        "tz=Mars/Olympus",
        "tz=../../etc/passwd",
        "interval=year",
        "interval=hour&from=1990-01-01",
        "limit=0",
        "compare=true",
        "country=GBR",
        "device=watch",
        "source=mail",
        "language=1",
        "utm_source=%00",
        "tag=%00",
        "colour=red",
        "country=GB&country=DE",
        "domain=other.example",
        "to=9999-12-31",
    ] {
        let (field, _) = site.api.get(&format!("{STATS}?{query}")).refusal(400, "INVALID_REQUEST");
        assert_eq!(field, query.split('=').next().unwrap());
    }
    for query in ["?cursor=x", "/export?format=xml", "/live?tz=x"] {
        site.api.get(&format!("/api/v1/clicks{query}")).refusal(400, "INVALID_REQUEST");
    }
    assert_eq!(site.stats(&format!("{STATS}?from=1969-12-01&to=2200-01-01&interval=month"), 0)["clicks"], 0);
}

fn statistics_outlive_deletion_until_they_are_erased(store: Store) {
    let site = Site::start(store);
    let (link, kept) = (site.named("a"), site.named("b"));
    site.import("slug,time,referrer\na,2026-01-01,secret.example\nb,2026-01-01,\n");
    site.follow(&link);
    site.delete(&link);
    let (stats, clicks) = (path(&link) + "/stats", path(&link) + "/clicks");
    assert_eq!(site.stats(&stats, 2)["clicks"], 2);
    let other = site.user("other");
    other.get(&stats).refusal(404, "NOT_FOUND");
    other.send("DELETE", &clicks, "").refusal(404, "NOT_FOUND");
    assert_eq!(
        (&other.get(STATS).json(200)["clicks"], other.get("/api/v1/clicks/export").text.lines().count()),
        (&json!(0), 1)
    );

    site.restore(&link).json(200);
    site.follow(&link);
    let erase = || assert_eq!(site.api.with("idempotency-key", "k").send("DELETE", &clicks, "").status, 204);
    erase();
    assert_eq!(totals(&site.stats(&stats, 0)), [0, 0, 0]);
    assert_eq!(by(&site.stats(STATS, 0), "referrer"), "direct=1");
    assert_eq!([&site.read(&link)["clicks"], &site.read(&kept)["clicks"]], [0, 1]);
    site.import("slug,time\na,1970-01-01\n");
    erase();
    let stats = site.stats(&stats, 0);
    assert_eq!((&stats["clicks"], text(&stats, "interval")), (&json!(1), "month"));
}

fn the_live_stream_has_the_clicks_of_every_server(store: Store) {
    let mut site = Site::start(store);
    let (link, other) = (site.named("a"), site.instance.serve());
    site.named("b");
    let mut stream = std::net::TcpStream::connect(site.server.address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    write!(
        stream,
        "GET /api/v1/clicks/live?link={} HTTP/1.0\r\nauthorization: Bearer {}\r\n\r\n",
        text(&link, "id"),
        site.key
    )
    .unwrap();
    let mut lines = BufReader::new(stream).lines().map(Result::unwrap);
    assert!(lines.any(|line| line == "content-type: text/event-stream"));
    let mut clicks =
        lines.filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data: ")?).ok());
    for (visitor, referrer) in [(site.visitor.clone(), "one.example"), (other.visitor(), "two.example")] {
        visitor.get("/b");
        visitor.with("referer", &format!("https://{referrer}/")).get("/a");
        let click = clicks.next().unwrap();
        assert_eq!((text(&click, "slug"), text(&click, "referrer")), ("a", referrer));
    }
    assert_eq!(site.server.stop(), Some(0));
    assert!(clicks.next().is_none());
}

fn admins_see_the_most_requested_unknown_slugs(store: Store) {
    let site = Site::start(store);
    for slug in ["sprng", "sprng", "sprng", "fixed", "fixed", "rare"] {
        site.visit(&format!("/{slug}"));
    }
    site.named("fixed");
    let items = wait_for("the slugs", || {
        let list = site.api.get("/api/v1/unknown-slugs").json(200);
        let items: Vec<_> = list["items"]
            .as_array()?
            .iter()
            .map(|item| format!("{}={}", text(item, "slug"), item["requests"]))
            .collect();
        (items.len() > 1).then_some(items)
    });
    assert_eq!(items, ["sprng=3", "rare=1"]);
    site.user("other").get("/api/v1/unknown-slugs").refusal(403, "FORBIDDEN");
}
