use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use super::*;

on_both_stores![a_backup_under_load_comes_back_whole_on_either_database, an_old_backup_issues_no_code_again];

fn restored(store: Store, file: &Path, key: &str) -> Site {
    let instance = instance(store);
    instance.output(&["restore", file.to_str().unwrap()]);
    let server = instance.serve();
    Site { api: server.client(key), visitor: server.visitor(), key: key.into(), server, instance }
}

fn a_backup_under_load_comes_back_whole_on_either_database(store: Store) {
    let site = Site::start(store);
    let file = site.instance.folder().join("all.backup");
    let rules = json!([{"when": {"os": ["iOS"]}, "url": "example.com/ios"}]);
    let link = site.create(
        json!({"url": "example.com/a", "slug": "메뉴", "tags": ["t"], "rules": rules, "notes": "a\nb"}),
    );
    site.patch(&link, json!({"title": "The menu"})).json(200);
    site.import("slug,time,country\n메뉴,2026-03-10T15:00:00Z,DE\n");
    site.follow(&link);
    site.wait_for_clicks(&link, 2);
    site.enter("block", "host", "bad.example");
    site.bulk((0..3000).map(|n| json!({"url": format!("example.com/{n}")})));

    let (answered, is_done) = (Mutex::new(Vec::new()), AtomicBool::new(false));
    let before = in_parallel(3, |thread| {
        while thread > 0 && !is_done.load(SeqCst) {
            let made = site.create(json!({"url": "example.com/busy", "reuse": false}));
            answered.lock().unwrap().push(made);
        }
        (thread == 0).then(|| {
            wait_until("some load", || answered.lock().unwrap().len() > 20);
            let before = answered.lock().unwrap().clone();
            let outcome = site.instance.run(&["backup", "all.backup"]);
            is_done.store(true, SeqCst);
            assert!(
                outcome.code == 0
                    && outcome.stdout.is_empty()
                    && answered.lock().unwrap().len() > before.len(),
                "{outcome:?}"
            );
            before
        })
    });
    assert_eq!(mode(&file), 0o600);
    assert!(holds(&unpacked(&file), b"visitor_salts\0"));

    for store in [Store::sqlite(), Store::postgres()] {
        let copy = restored(store, &file, &site.key);
        let portable = |site: &Site| {
            let (mut read, stats) =
                (site.read(&link), site.api.get(&format!("{}/stats", path(&link))).json(200));
            (read["short_url"], read["domain"]) = (Value::Null, Value::Null);
            (read, stats["by"].clone(), column(&site.api, &format!("{}/history", path(&link)), "id"))
        };
        assert_eq!(portable(&copy), portable(&site));
        before[0]
            .iter()
            .flatten()
            .for_each(|made| assert_eq!(copy.follow(made), found("https://example.com/busy")));
        assert_eq!(copy.api.get("/api/v1/admin/totals").json(200)["links"], copy.list("limit=1000").len());
        assert_eq!(copy.list("q=the+menu"), ["메뉴"]);
        copy.api.post(LINKS, &json!({"url": "bad.example"})).refusal(400, "DESTINATION_BLOCKED");
        copy.api.post(LINKS, &json!({"url": "example.com", "slug": "메뉴"})).refusal(409, "SLUG_TAKEN");
    }
}

fn an_old_backup_issues_no_code_again(store: Store) {
    let is_postgres = store.postgres.is_some();
    let site = Site::start(store);
    let codes = |site: &Site| {
        let made = site.bulk((0..2000).map(|_| json!({"url": "example.com", "reuse": false})));
        HashSet::<String>::from_iter(made.iter().map(|made| text(&made["link"], "slug").into()))
    };
    let saved = codes(&site);
    site.instance.output(&["backup", "old.backup"]);
    let lost = codes(&site);
    let copy = restored(
        if is_postgres { Store::postgres() } else { Store::sqlite() },
        &site.instance.folder().join("old.backup"),
        &site.key,
    );
    assert_eq!(HashSet::from_iter(copy.list("limit=1000")), saved);
    let new = codes(&copy);
    assert!(new.len() == 2000 && new.is_disjoint(&lost) && new.is_disjoint(&saved));
}

#[test]
fn a_restore_brings_back_no_session_and_no_mailed_link() {
    let site = Site::start(Store::sqlite());
    let ann = site.person("ann", &[]);
    let reset = site.instance.output(&["user", "reset", "--email", "ann@example.com"]);
    site.instance.output(&["backup", "b"]);
    assert_eq!(items(&ann, "/api/v1/me/sessions").len(), 1);
    let copy = restored(Store::sqlite(), &site.instance.folder().join("b"), &site.key);
    let confirmation = json!({"token": token_in(&reset), "password": "another long password"});
    copy.visitor.post("/api/v1/auth/reset/confirm", &confirmation).refusal(400, "INVALID_TOKEN");
    let database = rusqlite::Connection::open(copy.instance.folder().join("brevi-data/links.db")).unwrap();
    assert_eq!(database.query_one("SELECT count(*) FROM sessions", [], |row| row.get::<_, i64>(0)), Ok(0));
}

#[test]
fn a_damaged_file_and_a_store_in_use_are_refused() {
    let (source, target) = (instance(Store::sqlite()), instance(Store::sqlite()));
    fails(&source, &["backup", "b"], "there is no store");
    source.output(&["shorten", "example.com"]);
    fails(&source, &["backup", "brevi-data/links.db"], "not a backup");
    fails(&source, &["backup", "missing/b"], "missing/b");
    (0..2).for_each(|_| _ = source.output(&["backup", "b"]));
    fails(&source, &["restore", "b"], "already holds an instance");

    let (whole, file) = (std::fs::read(source.folder().join("b")).unwrap(), target.folder().join("b"));
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for (bytes, why) in [
        (&flipped[..], "damaged"),
        (&whole[..whole.len() - 1], "damaged"),
        (&whole[..15], "damaged"),
        (b"slug,url", "not a backup"),
    ] {
        std::fs::write(&file, bytes).unwrap();
        fails(&target, &["restore", "b"], why);
        assert!(!target.folder().join("brevi-data").exists());
    }
    std::fs::write(&file, whole).unwrap();
    target.output(&["restore", "b"]);
    let data = target.folder().join("brevi-data");
    assert!(
        mode(&data) == 0o700 && data.read_dir().unwrap().all(|file| mode(&file.unwrap().path()) == 0o600)
    );
}

#[test]
fn scheduled_backups_are_kept_up_to_their_number() {
    let instance =
        instance(Store::sqlite()).with("BREVI_BACKUP_DIR", "saved").with("BREVI_BACKUP_EVERY_SECS", "1");
    let site = Site::of(instance.with("BREVI_BACKUPS_KEPT", "2"));
    let (folder, link) = (site.instance.folder().join("saved"), site.named("kept"));
    wait_until("the first backup", || site.api.metric("brevi_last_backup_timestamp_seconds") > 0);
    let others = ["20010101T000000Z", "20990101T000000Z", "mine"]
        .map(|name| folder.join(format!("brevi-{name}.backup")));
    others.iter().for_each(|file| std::fs::write(file, "").unwrap());
    wait_until("four backups", || site.server.log().matches("backed up to").count() > 3);
    let names = wait_for("the old ones to go", || {
        let mut names = Vec::from_iter(folder.read_dir().unwrap().map(|file| file.unwrap().path()));
        names.sort();
        (names.len() == 5 && names[0] == others[0] && names[3..] == others[1..]).then_some(names)
    });
    site.server.freeze();
    assert_eq!(
        (mode(&folder), restored(Store::sqlite(), &names[2], &site.key).follow(&link).0),
        (0o700, 302)
    );
}
