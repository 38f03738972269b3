use std::process::Stdio;

use super::*;

on_both_stores![
    a_fresher_dump_adds_what_is_new_and_overwrites_nothing,
    an_import_that_was_killed_is_taken_up_again,
    a_total_and_a_log_count_once_in_either_order,
    a_row_finds_its_link_after_either_has_changed
];

fn dump(links: &[(&str, &str, u32)], log: &[&str]) -> String {
    let links = links.iter().map(|(slug, path, clicks)| {
        format!("('{slug}','https://example.com/{path}','It\\'s','2024-01-02 03:04:05','192.0.2.1',{clicks})")
    });
    let log = log.iter().zip(1..).map(|(slug, id)| format!("({id},'2024-02-01 10:00:00','{slug}','direct','Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0','192.0.2.7','DE')"));
    format!(
        "-- a dump\nINSERT INTO `my_url` VALUES {};\nINSERT INTO `my_log` VALUES {};\n",
        Vec::from_iter(links).join(",\n"),
        Vec::from_iter(log).join(",")
    )
}

fn a_fresher_dump_adds_what_is_new_and_overwrites_nothing(store: Store) {
    let site = site(store);
    site.named("mine");
    let clicks = || ["a", "b", "mine"].map(|slug| site.link(slug)["clicks"].as_u64().unwrap());
    let first = dump(
        &[("a", "1", 10), ("b", "2", 1), ("mine", "3", 9), ("gone", "4", 0)],
        &["a", "a", "b", "orphan", "mine"],
    );
    for wanted in [vec![3, 0, 0, 1, 0], vec![0, 3, 0, 1, 0]] {
        assert_eq!((counts(&site.bring(&first, &[])), clicks()), ((1, wanted), [10, 1, 0]));
    }
    assert_eq!(by(&site.stats(&format!("{STATS}?slug=a"), 10), "country"), "unknown=8 DE=2");
    site.delete(&site.link("gone"));
    site.patch(&site.link("a"), json!({"notes": "Written here"})).json(200);

    let fresher = dump(
        &[("a", "1", 14), ("b", "moved", 2), ("c", "5", 0), ("gone", "4", 0)],
        &["a", "a", "b", "orphan", "mine", "a", "b"],
    );
    let outcome = site.bring(&fresher, &[]);
    assert_eq!((counts(&outcome), clicks()), ((1, vec![1, 2, 0, 1, 0]), [14, 2, 0]));
    assert!(
        outcome.stderr.contains("(b): the link here differs in url")
            && outcome.stdout.contains("16 clicks, 5 of them new"),
        "{outcome:?}"
    );
    assert_eq!(counts(&site.bring(&fresher, &["--update", "--dry-run"])), (0, vec![0, 3, 1, 0, 0]));
    assert_eq!(site.link("b")["version"], 1);
    assert_eq!(
        (counts(&site.bring(&fresher, &["--update"])), clicks()),
        ((0, vec![0, 3, 1, 0, 0]), [14, 2, 0])
    );
    site.leads("/b", "https://example.com/moved");
    assert_eq!((&site.link("a")["notes"], site.visit("/gone").0), (&json!("Written here"), 410));
    let cut = site.bring(&fresher[..150], &[]);
    assert!(cut.code == 1 && cut.stderr.contains("cut short"), "{cut:?}");
}

fn an_import_that_was_killed_is_taken_up_again(store: Store) {
    let site = site(store);
    let rows = (0..17_000).map(|n| {
        format!("https://example.com/{n},{},2\n", if n % 2 == 0 { format!("s{n}") } else { String::new() })
    });
    std::fs::write(
        site.instance.folder().join("links.csv"),
        format!("url,slug,clicks\n{}", String::from_iter(rows)),
    )
    .unwrap();
    let count = || site.api.get("/api/v1/workspace/usage").json(200)["links"].as_u64().unwrap();
    let mut import =
        site.instance.command(&[], &["import", "links.csv"]).stdout(Stdio::null()).spawn().unwrap();
    wait_for("the first batch", || (count() > 0).then_some(()));
    import.kill().and_then(|()| import.wait()).unwrap();
    let (code, rows) = counts(&site.instance.run(&["import", "links.csv"]));
    assert!(code == 0 && rows[1] > 0 && rows[0] + rows[1] == 17_000, "{rows:?}");
    assert_eq!((count(), site.all_clicks("")), (17_000, 34_000));
}

fn a_total_and_a_log_count_once_in_either_order(store: Store) {
    let site = site(store);
    let total = |slug: &str, clicks: u32| format!("slug,url,clicks\n{slug},https://example.com/1,{clicks}\n");
    let log = |slug: &str, clicks: u32| dump(&[(slug, "1", clicks)], &vec![slug; clicks as usize]);
    for (slug, file, wanted) in [
        ("a", log("a", 3), 3),
        ("a", total("a", 3), 3),
        ("a", total("a", 5), 5),
        ("a", log("a", 6), 6),
        ("b", total("b", 3), 3),
        ("b", log("b", 3), 3),
        ("b", log("b", 5), 5),
        ("b", total("b", 5), 5),
    ] {
        site.bring(&file, &[]);
        assert_eq!(site.link(slug)["clicks"], wanted, "{file}");
    }
}

fn a_row_finds_its_link_after_either_has_changed(store: Store) {
    let site = site(store);
    let list = "url,title\nexample.com/1,One\nexample.com/2,Two\nexample.com/2,Too\n";
    assert_eq!(counts(&site.bring(list, &[])), (0, vec![3, 0, 0, 0, 0]));
    let links = site.links();
    site.delete(&links[0]);
    site.patch(&links[1], json!({"title": "Renamed"})).json(200);
    assert_eq!(counts(&site.bring(list, &[])), (1, vec![0, 2, 0, 1, 0]));

    let bitly =
        |custom: &str| format!("link,custom link,url,clicks\ns.example.com/3x,{custom},example.com/3,7\n");
    site.bring(bitly(""), &[]);
    assert_eq!(counts(&site.bring(bitly("s.example.com/sale"), &["--update"])), (0, vec![0, 0, 1, 0, 0]));
    assert_eq!((&site.link("sale")["id"], site.all_clicks("")), (&site.link("3x")["id"], 7));

    site.bring("slug,url,date\nday,example.com/4,2025-01-01\n", &[]);
    site.bring("slug,url,date,clicks\nday,example.com/stranger,2025-01-01,9\n", &[]);
    assert_eq!(site.link("day")["clicks"], 0);
}

#[test]
fn a_row_finds_its_link_after_that_was_renamed_or_repointed_and_deleted() {
    let (site, file) = (site(Store::sqlite()), "url,slug\nexample.com/1,\nexample.com/2,two\n");
    site.bring(file, &[]);
    let links = site.links();
    site.patch(&links[0], json!({"slug": "one"})).json(200);
    site.patch(&links[1], json!({"url": "example.com/moved"})).json(200);
    site.delete(&links[1]);
    assert_eq!(counts(&site.bring(file, &[])), (0, vec![0, 2, 0, 0, 0]));
}

#[test]
fn two_rows_that_update_one_link_make_two_versions() {
    let site = site(Store::sqlite());
    site.bring("url,slug,aliases\nexample.com/1,a,b\n", &[]);
    site.bring("url,slug,aliases\nexample.com/2,a,c\nexample.com/3,b,\n", &["--update"]);
    let link = site.link("a");
    assert_eq!((text(&link, "url"), link["aliases"].as_array().unwrap().len()), ("https://example.com/3", 2));
}

#[test]
fn the_clicks_of_a_removed_alias_move_with_their_link() {
    let (old, new) = (site(Store::sqlite()), site(Store::sqlite()));
    let link = old.named("before");
    old.follow(&link);
    old.wait_for_clicks(&link, 1);
    old.patch(&link, json!({"slug": "after"})).json(200);
    old.api.send("DELETE", &format!("{}/aliases?slug=before", path(&link)), "").json(200);
    new.named("after");
    assert_eq!(new.bring(old.instance.output(&["export", "--clicks"]), &["--clicks"]).code, 0);
    assert_eq!(new.all_clicks(""), 1);
}
