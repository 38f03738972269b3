use std::process::Stdio;

use super::*;

on_both_stores![
    a_fresher_dump_adds_what_is_new_and_overwrites_nothing,
    an_import_that_was_killed_is_taken_up_again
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
    let rows = (0..8000).map(|n| {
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
    assert!(code == 0 && rows[1] > 0 && rows[0] + rows[1] == 8000, "{rows:?}");
    assert_eq!((count(), site.all_clicks("")), (8000, 16_000));
}
