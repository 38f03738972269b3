use brevi_testkit::tools::{output, python};

use super::*;

on_both_stores![every_slug_that_worked_there_works_here, a_row_brings_its_domain_unless_one_is_named];

fn every_slug_that_worked_there_works_here(store: Store) {
    let site = Site::of(instance(store).with("BREVI_RESERVED_SLUGS", "login"));
    let slugs =
        ["x", "Promo", "promo", "a/b", "c++", "c+", "caf%C3%A9", "login", "API", "end.", "a%20b", "-"];
    let rows =
        String::from_iter(slugs.iter().zip(0..).map(|(slug, n)| format!("https://example.com/{n},{slug}\n")));
    let file = format!(
        "url,slug\n{rows}not a url,bad\nexample.com,api/x\nmagnet:?xt=1,m\nexample.com/@1,2,9z,map\n\"example.com/@1,2\",pin\n"
    );
    let (trial, outcome) = (site.bring(&file, &["--dry-run"]), site.bring(&file, &[]));
    assert_eq!((counts(&trial), &trial.stderr), (counts(&outcome), &outcome.stderr));
    assert_eq!(counts(&outcome), (1, vec![13, 0, 0, 0, 4]));
    let lines = Vec::from_iter(outcome.stderr.lines().map(|line| line.split_once(':').unwrap().0));
    assert_eq!(lines, ["line 14 (bad)", "line 15 (api/x)", "line 16 (m)", "line 17"]);
    for (slug, n) in slugs.iter().zip(0..) {
        assert_eq!(site.visit(&format!("/{slug}")), found(&format!("https://example.com/{n}")), "{slug}");
    }
    assert_eq!([site.visit("/x+").0, site.visit("/PROMO").0, site.visit("/LOGIN").0], [200, 404, 302]);
    assert_eq!(site.link("pin")["url"], "https://example.com/@1,2");
    site.patch(&site.link("c++"), json!({"title": "Still editable"})).json(200);
    assert_eq!(counts(&site.bring(&file, &[])), (1, vec![0, 13, 0, 0, 4]));
}

fn a_row_brings_its_domain_unless_one_is_named(store: Store) {
    let file = "Link,Custom Link,Date created,Title,Destination URL,Engagements,Status\n\
        s.example.com/3xYz,https://s.example.com/sale,2020-10-26T17:20:40+0000,Sale,https://example.com/1,\"1,200\",Active\n\
        one.example/home,,2021-01-01,,https://example.com/2,0,active\n\
        https://two.example/home,,2021-01-01,,https://example.com/3,5,Deactivated\n\
        https://one.example,,2021-01-01,,https://example.com/root,0,active\n";
    let (site, other) = (site(store), site(Store::sqlite()));
    let trial = site.bring(file, &["--dry-run"]);
    assert_eq!((site.links().len(), items(&site.api, "/api/v1/domains").len()), (0, 1));
    for outcome in [trial, site.bring(file, &[])] {
        assert_eq!(counts(&outcome), (0, vec![4, 0, 0, 0, 0]));
        assert!(
            outcome.stdout.contains("1205 clicks") && outcome.stdout.contains("one.example, two.example"),
            "{outcome:?}"
        );
    }
    let sale = site.link("sale");
    assert_eq!(
        json!([sale["clicks"], sale["created_at"], sale["aliases"][0]["slug"]]),
        json!([1200, "2020-10-26T17:20:40Z", "3xYz"])
    );
    for (address, url) in
        [("/3xYz", "1"), ("/sale", "1"), ("one.example/home", "2"), ("one.example/", "root")]
    {
        site.leads(address, &format!("https://example.com/{url}"));
    }
    assert_eq!(site.visitor.with("host", "two.example").get("/home").status, 410);
    let outcome = other.bring(file, &["--into", "s.example.com"]);
    assert_eq!(counts(&outcome), (1, vec![3, 0, 0, 0, 1]));
    assert!(outcome.stderr.starts_with("line 4 (home): an earlier row"), "{outcome:?}");
    other.leads("/home", "https://example.com/2");
}

#[test]
fn a_file_as_people_save_it_is_the_clean_one() {
    let site = site(Store::sqlite());
    let clean = "url,slug,title,tags,created_at\nhttps://example.com/1,007,Café,a|b,2025-03-14 09:30:00\nhttps://example.com/2,two,,,2025-04-03\n";
    assert_eq!(counts(&site.bring(clean, &[])), (0, vec![2, 0, 0, 0, 0]));
    assert_eq!(json!([site.link("007")["tags"], site.link("007")["title"]]), json!([["a", "b"], "Café"]));
    let workbook = site.instance.folder().join("book.xlsx");
    let script = "import sys, datetime, openpyxl\nbook = openpyxl.Workbook()\n\
        for row in [['Links'], [], [None, 'Long URL', 'Short code', 'Title', 'Tags', 'Created'], \
        [None, 'https://example.com/1', '007', 'Café', 'a, b', datetime.datetime(2025, 3, 14, 9, 30)], \
        [None, 'https://example.com/2', 'two', None, None, datetime.date(2025, 4, 3)]]: book.active.append(row)\nbook.save(sys.argv[1])";
    output(python().args(["-c", script]).arg(&workbook));
    let saved = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(),
        format!("\u{feff}{}", clean.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("sep=;\nLinks;;\n\n{};;;;\n", clean.replace(',', ";").replace("url;slug", " Long URL ;SHORT_CODE")).into_bytes(),
        clean.replace("2025-03-14 09:30:00", "14 Mar 2025 9:30 AM").replace(",two,", ", two ,").into_bytes(),
        br#"{"longUrl": "https://example.com/1", "slug": "007", "tags": ["a", "b"]}"#.iter().chain(b"\n\n{\"url\": \"example.com/2\", \"slug\": \"two\"}").copied().collect(),
        std::fs::read(workbook).unwrap(),
    ];
    for file in saved {
        let outcome = site.bring(&file, &[]);
        assert_eq!(counts(&outcome), (0, vec![0, 2, 0, 0, 0]), "{outcome:?}");
    }
    let latin = Vec::from_iter(clean.chars().map(|c| c as u8));
    let dated = clean.replace("2025-04-03", "03/04/2025").into_bytes();
    for (file, flag, value, line) in
        [(latin, "--encoding", "latin1", "line 2"), (dated, "--date-order", "dmy", "line 3")]
    {
        let doubt = site.bring(&file, &[]).stderr;
        assert!(doubt.starts_with(line) && doubt.contains(flag), "{doubt}");
        assert_eq!(counts(&site.bring(&file, &[flag, value])), (0, vec![0, 2, 0, 0, 0]));
    }
}

#[test]
fn a_list_needs_no_header_but_columns_do() {
    let site = site(Store::sqlite());
    let list = "https://example.com/1\n\nexample.com/@1,2,3z\r\nhttps://example.com/1\nhttps://example.com/3";
    assert_eq!(
        [counts(&site.bring(list, &[])), counts(&site.bring(list, &[]))],
        [(0, vec![3, 1, 0, 0, 0]), (0, vec![0, 4, 0, 0, 0])]
    );
    assert_eq!(site.links()[1]["url"], "https://example.com/@1,2,3z");
    let unknown = "Ziel;Kürzel;Name\nhttps://example.com/4;vier;A person\n";
    let refusals: [(&[u8], &str); 5] = [
        (b"https://example.com/5,five\nhttps://example.com/6,six\n", "no header row"),
        (unknown.as_bytes(), "no header row"),
        (b"\x1f\x8b\x08", "unpack it"),
        (b"PK\x03\x04 cut", "cannot be read"),
        (b"SQLite format 3\0 cut", "cannot be read"),
    ];
    for (file, why) in refusals {
        let outcome = site.bring(file, &[]);
        assert!(outcome.code == 1 && outcome.stderr.contains(why) && site.links().len() == 3, "{outcome:?}");
    }
    assert_eq!(
        site.bring(unknown, &["--column", "Ziel=url", "--column", "Kürzel=slug", "--column", "Name="]).code,
        0
    );
    assert_eq!(site.link("vier")["title"], Value::Null);
}

#[test]
fn a_dry_run_makes_no_store_and_an_import_makes_one() {
    let instance = instance(Store::sqlite());
    for (options, has_store) in [(&["import", "-", "--dry-run"][..], false), (&["import", "-"], true)] {
        assert_eq!(counts(&instance.run_with_input(options, b"example.com\n")), (0, vec![1, 0, 0, 0, 0]));
        assert_eq!(instance.folder().join("brevi-data").exists(), has_store);
    }
}

#[test]
fn sinks_pages_keep_their_rules_and_passwords() {
    let site = site(Store::sqlite());
    let script = "import hashlib, base64\ntext = lambda b: base64.urlsafe_b64encode(b).decode().rstrip('=')\n\
        print(':'.join(['sink-pwd:v1:10000', text(b'0' * 16), text(hashlib.pbkdf2_hmac('sha256', b'open sesame', b'0' * 16, 10000)), text(b'ame')]), end='')";
    let hash = output(python().args(["-c", script]));
    let page = |links: Value| {
        format!(
            "{{\"version\": \"1.0\", \"exportedAt\": \"2026-01-01\", \"links\": {links:#}, \"list_complete\": false}}\n"
        )
    };
    let app = json!({"slug": "app", "url": "https://example.com/", "apple": "https://example.com/ios", "geo": {"DE": "https://example.de/"}, "createdAt": 1_700_000_000, "tags": ["a"], "comment": "A note"});
    let gated = json!({"slug": "gated", "url": "https://example.com/secret", "password": hash.trim()});
    let odd = json!({"slug": "odd", "url": "https://example.com/secret", "password": "sink-pwd:v1:999999999:AA:AA:AA"});
    let ended = json!({"slug": "ended", "url": "https://example.com/", "expiration": 1_700_000_000});
    assert_eq!(
        counts(&site.bring(page(json!([app, gated])) + &page(json!([odd, ended, 7])), &[])),
        (1, vec![3, 0, 0, 0, 2])
    );
    let iphone = site.visitor.with(
        "user-agent",
        "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) Version/17.5 Mobile/15E148 Safari/604.1",
    );
    assert_eq!(
        (iphone.get("/APP").header("location"), site.visit("/ended").0, site.visit("/odd").0),
        ("https://example.com/ios", 410, 404)
    );
    let tries = ["open+sesamE", "open+sesame"].map(|text| {
        site.visitor.send("POST", "/gated", format!("password={text}")).header("location").to_owned()
    });
    assert_eq!(tries, ["", "https://example.com/secret"]);
    assert!(!site.instance.output(&["export"]).contains(hash.trim()), "the end of the password is kept");
    let unknown =
        site.bring("url,slug,protected,password\nexample.com,a,yes,\nexample.com,b,yes,plain\n", &[]);
    assert_eq!((counts(&unknown), &site.link("b")["has_password"]), ((1, vec![1, 0, 0, 0, 1]), &json!(true)));
}

#[test]
fn no_row_is_left_out_without_a_word() {
    let site = site(Store::sqlite());
    for (rows, added, why) in [
        ("https://a.example,a,\"Open,\nb.example,b,B,\n", 0, "line 2: a quote"),
        (
            "https://a.example,a,\"Open,\nhttps://b.example,b,B,\nhttps://c.example,c,\"C\",\n",
            0,
            "line 2: a quote",
        ),
        (",,,https://d.example\n", 0, "line 2: it has no destination"),
        ("e.example,e,One,\ne.example,e,Two,\n", 1, "line 3 (e): an earlier row"),
    ] {
        let outcome = site.bring(format!("url,slug,title,other\n{rows}"), &[]);
        assert!(
            counts(&outcome) == (1, vec![added, 0, 0, 0, 1]) && outcome.stderr.starts_with(why),
            "{outcome:?}"
        );
    }
    let closed = "Links;2026\nurl;slug;notes\nf.example;f;\"Two\nlines; and more\n\"";
    assert_eq!(counts(&site.bring(closed, &[])), (0, vec![1, 0, 0, 0, 0]));
    assert_eq!(site.link("f")["notes"], "Two\nlines; and more");
}

#[test]
fn a_cell_means_what_its_writer_meant() {
    let site = site(Store::sqlite());
    let file = "url,slug,status,password,valid from,expires,created\n\
        example.com,open,Active,no,2025-01-01,2099-01-01,45730.5\n\
        example.com,over,Expired,,,,\nexample.com,odd,Pending,,,,\nexample.com,gated,,yes,,,\n";
    assert_eq!(counts(&site.bring(file, &[])), (1, vec![2, 0, 0, 0, 2]));
    let open = site.link("open");
    assert_eq!(
        json!([open["has_password"], open["starts_at"], open["expires_at"], open["created_at"]]),
        json!([false, "2025-01-01T00:00:00Z", "2099-01-01T23:59:59Z", "2025-03-14T12:00:00Z"])
    );
    assert_eq!(["/open", "/over", "/odd", "/gated"].map(|path| site.visit(path).0), [302, 410, 404, 404]);
}
