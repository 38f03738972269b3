use brevi_testkit::{Store, on_both_stores};
use serde_json::json;

use crate::site::*;

on_both_stores![
    a_round_trip_changes_no_statistic,
    a_file_counts_once_and_identical_rows_twice,
    export_needs_a_store
];

fn with_links(store: Store) -> Site {
    let site = Site::start(store);
    site.bulk(["a", "-b"].map(|slug| json!({"url": "example.com", "slug": slug})));
    site
}

/// All of the statistics but the links' ids and addresses.
fn figures(site: &Site) -> serde_json::Value {
    let mut stats = site.stats(&format!("{STATS}?from=2025-01-01&to=2040-01-01&interval=week"), 0);
    stats["top_links"].take();
    stats
}

fn a_round_trip_changes_no_statistic(store: Store) {
    let site = with_links(store);
    site.import("slug,time,count,visitors\na,2025-05-01,5000,300\n-b,2025-05-01T10:00:00Z,7,\n");
    for query in ["=cmd|x", "'=quoted", "a,\"b\"", "plain", "plain"] {
        site.visitor.with("x-forwarded-for", "81.2.69.142").get(&format!("/a?utm_source={}", escape(query)));
    }
    site.visitor.send("HEAD", "/-b", "");
    assert_eq!(totals(&site.stats(STATS, 5013)), [5012, 301, 1]);
    assert_eq!(by(&figures(&site), "referrer"), "unknown=5007 direct=5");
    for format in ["csv", "jsonl"] {
        let file = site.instance.run(&["export", "--clicks", "--format", format]).stdout;
        assert_eq!(site.api.get(&format!("/api/v1/clicks/export?format={format}")).text.len(), file.len());
        assert!(
            format != "csv" || !(file.contains(",=") || file.contains("\n-")),
            "a cell would run as a formula"
        );
        let copy = with_links(Store::sqlite());
        assert_eq!(copy.import(&file), "5013 clicks added, 0 already there, 0 rows refused\n");
        for target in [&copy, &site] {
            assert!(target.import(&file).starts_with("0 clicks added"));
        }
        assert_eq!(figures(&copy), figures(&site));
    }
}

#[test]
fn a_deleted_links_clicks_do_not_pass_to_the_one_that_took_its_slug() {
    let site = Site::start(Store::sqlite());
    let first = site.named("a");
    site.import("slug,time\na,2026-01-01\n");
    let earlier = site.instance.output(&["export", "--clicks"]);
    site.delete(&first);
    let second = site.named("a");
    site.import(earlier);
    site.import(site.instance.output(&["export", "--clicks"]));
    assert_eq!([&site.read(&first)["clicks"], &site.read(&second)["clicks"]], [1, 0]);
    assert_eq!(site.stats(&format!("{STATS}?slug=a"), 0)["clicks"], 1);
}

fn a_file_counts_once_and_identical_rows_twice(store: Store) {
    let site = with_links(store);
    let row = "a,2026-03-10T15:00:00Z,https://www.example.org/x,\"Mozilla/5.0 (Windows NT 10.0; rv:140.0) Gecko/20100101 Firefox/140.0\"\n";
    let file = format!("slug,time,referrer,user_agent\n{row}{row}a,2026-03-10T15:00:00Z,,curl/8.5.0\n");
    assert!(site.import(&file).starts_with("3 clicks added"));
    assert!(site.import(&file).starts_with("0 clicks added, 3 already there"));
    assert!(site.import(file + row).starts_with("1 clicks added"));
    assert!(site.import("slug,time,country\na,2026-03-10T15:00:00Z,de\n").starts_with("1 clicks added"));
    let stats = figures(&site);
    assert_eq!((totals(&stats), by(&stats, "os")), ([4, 0, 1], "Windows=3 unknown=1".into()));
    assert_eq!(
        (by(&stats, "referrer"), by(&stats, "country")),
        ("www.example.org=3 unknown=1".into(), "unknown=3 DE=1".into())
    );
}

#[test]
fn bad_rows_are_named_and_the_rest_go_in() {
    let site = with_links(Store::sqlite());
    let rows: [(&[u8], &str); 8] = [
        (b"none,2026-01-01,,", "no link with the slug \"none\""),
        (b"a,soon,,", "time must be"),
        (b"a,03/04/2026,,", "--date-order"),
        (b"a,2999-01-01,,", "future"),
        (b"a,2026-01-01,K\xF6ln,", "--encoding"),
        (b"a,2026-01-01,,-1", "count must be"),
        (b"a,2026-01-01,Washington, D.C.,1", "more cells"),
        (b",2026-01-01,,", "no slug"),
    ];
    for ending in ["\n", "\r\n"] {
        let lines = [&b"slug,time,city,count"[..], b"", b"a,2026-01-01,,"]
            .into_iter()
            .chain(rows.map(|(row, _)| row));
        let file = Vec::from_iter(lines).join(ending.as_bytes());
        let outcome = site.instance.run_with_input(&["import", "-", "--clicks"], &file);
        assert_eq!((outcome.code, outcome.stderr.lines().count()), (1, rows.len()), "{outcome:?}");
        for ((line, complaint), (_, words)) in (4..).zip(outcome.stderr.lines()).zip(rows) {
            assert!(
                complaint.starts_with(&format!("line {line}: ")) && complaint.contains(words),
                "{complaint}"
            );
        }
    }
    let settled = ["import", "-", "--clicks", "--date-order", "dmy", "--encoding", "windows-1252"];
    assert_eq!(site.instance.run_with_input(&settled, b"slug,time,city\na,03/04/2026,K\xF6ln").code, 0);
    assert_eq!(by(&site.stats(&format!("{STATS}?from=2026-04-03"), 0), "city"), "Köln=1");

    let unclosed = format!("slug,time\na,2025-01-01\n\"a{}", ",2025-01-01\na".repeat(200_000));
    for (file, words) in [("code,when\na,2025-01-01", "no header row"), (&unclosed, "never closed")] {
        let outcome = site.instance.run_with_input(&["import", "-", "--clicks"], file.as_bytes());
        assert!(outcome.code == 1 && outcome.stderr.contains(words), "{outcome:?}");
    }
    assert_eq!(
        site.instance
            .run_with_input(&["import", "-", "--clicks", "--dry-run"], b"slug,time\na,2025-01-01")
            .code,
        0
    );
    assert_eq!(figures(&site)["clicks"], 2);
}

#[test]
fn a_file_is_the_same_clicks_however_it_was_saved() {
    let site = with_links(Store::sqlite());
    site.import("slug,time,city\na,2026-03-20T15:04:00Z,Köln\n");
    let utf16 = "\u{FEFF}slug\ttime\tcity\r\na\t2026-03-20 15:04\tKöln\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let layouts = [
        "\u{FEFF}sep=;\r\nClicks in March\r\n\r\n City ;SLUG;Time;Notes\r\n;;;\r\nKöln ; a;2026-03-20T15:04:00Z;x\r\n",
        "slug,time,city\ra,2026-03-20T15:04:00Z,\"Köln\"",
        "{\"slug\": \"a\", \"time\": 1774019040, \"city\": \"Köln\"}\r\n\r\n",
    ];
    let times = [
        "2026-03-20 16:04:00+01:00",
        "2026-03-20T15:04:00.000",
        "2026-03-20 10:04:00 -05:00",
        "2026-03-20 15:04:00 UTC",
        "1774019040000",
        "20.03.2026 15:04",
        "3/20/2026 3:04 PM",
        "20/03/26 15:04:00",
        "2026/03/20 15:04",
        "March 20, 2026 15:04",
        "Fri, 20 Mar 2026 15:04:00 GMT",
    ];
    let spellings = times.map(|time| format!("slug,time,city\na,\"{time}\",Köln").into_bytes());
    for file in layouts.map(Vec::from).into_iter().chain([utf16]).chain(spellings) {
        assert!(
            site.import(&file).starts_with("0 clicks added, 1 already there"),
            "{}",
            String::from_utf8_lossy(&file)
        );
    }
}

#[test]
fn different_ids_in_the_same_second_are_different_clicks() {
    let site = with_links(Store::sqlite());
    for (file, visitor) in [("a", ""), ("b", ""), ("c", "ann"), ("d", "ann")] {
        let count = if visitor.is_empty() { 20_000 } else { 200 };
        let rows: String = (0..count).map(|n| format!("a,2026-04-01,{file}{n},{visitor}\n")).collect();
        assert!(
            site.import(format!("slug,time,id,visitor\n{rows}"))
                .starts_with(&format!("{count} clicks added"))
        );
    }
}

#[test]
fn a_days_total_accounts_for_no_more_clicks_than_it_has() {
    let site = with_links(Store::sqlite());
    site.import("slug,time,visitor,count\na,2026-04-01,total,3\n");
    let file = format!("slug,time\n{}", "a,2026-04-01T05:00:00Z\n".repeat(50));
    assert!(site.import(&file).starts_with("47 clicks added"));
    assert!(site.import(&file).starts_with("0 clicks added"));
}

fn export_needs_a_store(store: Store) {
    let instance = instance(store);
    for _ in 0..2 {
        let outcome = instance.run(&["export", "--clicks"]);
        assert!(outcome.code == 1 && outcome.stderr.contains("no store"), "{outcome:?}");
    }
}
