//! Large instances. What is checked is the work done and the memory held, never the time.

use brevi_testkit::Store;
use serde_json::json;

use crate::site::*;

#[test]
fn the_first_page_of_a_million_links_reads_little() {
    let instance = instance(Store::sqlite());
    instance.output(&["shorten", "example.com/"]);
    // An unoptimised build would take minutes to make them, so the first one's row is copied.
    let database = rusqlite::Connection::open(instance.folder().join("brevi-data/links.db")).unwrap();
    let copy = "SELECT group_concat(name || CASE WHEN name IN ('id', 'fingerprint') THEN ' + n'
        WHEN name IN ('slug', 'url') THEN ' || n' ELSE '' END) FROM pragma_table_info('links')";
    let copy: String = database.query_one(copy, [], |row| row.get(0)).unwrap();
    let numbers =
        "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 999999)";
    database
        .execute_batch(&format!("{numbers} INSERT INTO links SELECT {copy} FROM numbers, links"))
        .unwrap();
    drop(database);
    let site = Site::of(instance);
    let before = from_proc(&site, "io", "rchar:");
    assert_eq!(site.api.get(LINKS).json(200)["items"][0]["url"], "https://example.com/999999");
    let read = from_proc(&site, "io", "rchar:") - before;
    assert!(read < 1 << 20, "{read} bytes were read");
}

#[test]
fn the_statistics_of_a_million_clicks_take_little_memory() {
    let site = Site::start(Store::sqlite());
    let link = site.named("a");
    let row = |n: u64| format!("a,{},v{:012x}\n", 1_767_225_600 + n * 31, n);
    site.import(String::from_iter(["slug,time,visitor\n".into()].into_iter().chain((0..1_000_000).map(row))));
    let before = from_proc(&site, "status", "VmHWM:");
    for query in ["", "?device=unknown"] {
        assert_eq!(
            totals(&site.stats(&format!("{}/stats{query}", path(&link)), 0)),
            [1_000_000, 1_000_000, 0]
        );
    }
    // The clicks themselves, unpacked, would be 64 MB.
    let grown = from_proc(&site, "status", "VmHWM:") - before;
    assert!(grown < 48 * 1024, "{grown} KiB more were held");
}

#[test]
fn a_tag_of_100_000_links_shows_the_clicks_of_its_links_alone() {
    let site = Site::start(Store::sqlite());
    site.follow(&site.named("untagged"));
    for batch in 0..10 {
        let links = site
            .bulk((0..10_000).map(|n| json!({"url": format!("example.com/{batch}/{n}"), "tags": ["big"]})));
        site.follow(&links[batch]["link"]);
    }
    assert_eq!(site.stats(&format!("{STATS}?domain=localhost"), 11)["clicks"], 11);
    let stats = site.stats(&format!("{STATS}?tag=big&limit=4"), 0);
    assert_eq!((&stats["clicks"], stats["top_links"].as_array().unwrap().len()), (&json!(10), 4));
    assert!(by(&stats, "slug").ends_with("=1 other=6"));
}
