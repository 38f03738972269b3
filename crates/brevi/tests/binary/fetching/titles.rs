use super::*;

on_both_stores![a_title_is_fetched_on_request_or_by_the_setting_and_never_replaces_ones_own];

const HELLO_IN_1251: &[u8] = b"<title>\xcf\xf0\xe8\xe2\xe5\xf2</title>";

fn html(page: impl Into<Vec<u8>>, parameters: &str) -> Page {
    Page::new(200, std::io::Cursor::new(page.into())).with("content-type", &format!("text/html{parameters}"))
}

#[track_caller]
fn title_of(site: &Site, link: &Value) -> String {
    wait_for("a title", || site.read(link)["title"].as_str().map(String::from))
}

fn a_title_is_fetched_on_request_or_by_the_setting_and_never_replaces_ones_own(store: Store) {
    let web @ Web { site, public, .. } =
        &Web::start(store, |asked| html(format!("<title>Page {}</title>", asked.path), ""));
    let ask = |link: &Value| site.api.send("POST", &format!("{}/title", path(link)), "").status;
    let (unasked, own) = (
        site.create(json!({"url": web.url("/no")})),
        site.create(json!({"url": web.url("/no"), "title": "Mine", "fetch_title": true})),
    );
    let asked = site.create(json!({"url": web.url("/a"), "fetch_title": true}));
    assert_eq!((&asked["title"], &*title_of(site, &asked)), (&Value::Null, "Page /a"));
    assert_eq!((site.list("q=page").len(), ask(&own)), (1, 409));
    assert_eq!(site.api.post(LINKS, &json!({"url": web.url("/a")})).json(200)["id"], asked["id"]);

    web.set(true, false);
    site.create(json!({"url": web.url("/no-thanks"), "fetch_title": false}));
    site.create(json!({"url": web.url("/no"), "max_clicks": 1}));
    site.create(json!({"url": web.url("/no"), "password": "secret"}));
    site.patch(&own, json!({"url": web.url("/no-more")})).json(200);
    assert_eq!(title_of(site, &site.bulk([json!({"url": web.url("/b")})])[0]["link"]), "Page /b");
    site.patch(&asked, json!({"url": web.url("/c"), "title": "Page /a"})).json(200);
    wait_until("the new title", || title_of(site, &asked) == "Page /c");
    assert!(public.asked("/no").is_empty());
    assert_eq!((ask(&unasked), &*title_of(site, &unasked)), (202, "Page /no"));

    // A fetched title tells of the destination, which a password hides.
    let share = site.api.send("POST", &format!("{}/share", path(&unasked)), "").json(200);
    let shared = format!("/api/v1/shared/{}/stats", token_in(text(&share, "url")));
    site.follow(&unasked);
    wait_until("its click", || site.visitor.get(&shared).text.contains("Page /no"));
    site.patch(&unasked, json!({"password": "secret"})).json(200);
    assert_eq!(site.visitor.get(&shared).json(200)["top_links"][0]["title"], Value::Null);
}

#[test]
fn any_page_gives_a_clean_title_or_none() {
    let web = Web::start(Store::sqlite(), |asked| match &*asked.path {
        "/zip" => Page::new(200, std::io::repeat(0)).with("content-type", "application/zip"),
        "/endless" => {
            Page::new(200, std::io::Read::chain(&b"<title>Endless</title>"[..], std::io::repeat(b' ')))
        }
        "/silent" => Page::new(200, Silence),
        "/missing" => Page::new(404, &b"<title>Not found</title>"[..]),
        "/nonsense" => html("<meta charset=\"nonsense\"><title>Größe</title>", ""),
        "/utf-8" => html("<title>Привет</title>", ""),
        "/header" => html(HELLO_IN_1251, "; charset=windows-1251"),
        "/meta" => html([b"<meta charset=windows-1251>", HELLO_IN_1251].concat(), ""),
        "/undeclared" => html(HELLO_IN_1251, ""),
        _ => html(*b"<title>\xa7\x41\xa6\x6e\xa1\x41\xa5\x40\xac\xc9</title>", ""),
    });
    let make = |name: &str| {
        web.site.create(json!({"url": web.url_on(name, &format!("/{name}")), "fetch_title": true}))
    };
    let untitled = ["zip", "silent", "missing"].map(make);
    let titled = ["endless", "nonsense", "utf-8", "header", "meta", "undeclared", "big5"].map(make);
    assert_eq!(
        titled.map(|link| title_of(&web.site, &link)),
        ["Endless", "Größe", "Привет", "Привет", "Привет", "Привет", "你好，世界"]
    );
    assert!(
        untitled.iter().all(|link| web.site.read(link)["title"].is_null()) && web.site.list("").len() == 10
    );
}

#[test]
fn one_accounts_slow_hosts_hold_up_no_others_and_a_title_that_is_no_longer_wanted_is_not_fetched() {
    let web = Web::start(Store::sqlite(), |asked| match &*asked.path {
        "/silent" => Page::new(200, Silence),
        _ => html("<title>Quick</title>", ""),
    });
    web.set(true, false);
    web.site.bulk((0..100).map(|n| json!({"url": web.url_on(&format!("slow{n}"), "/silent")})));
    wait_until("its places to be taken", || web.public.asked("/silent").len() >= 4);
    web.set(false, false);
    let bo = web.site.user("bo");
    let his = bo.post(LINKS, &json!({"url": web.url("/quick"), "fetch_title": true})).json(201);
    wait_until("his title", || bo.get(&path(&his)).json(200)["title"] == "Quick");
    let last = web.site.create(json!({"url": web.url("/quick"), "fetch_title": true}));
    assert_eq!(title_of(&web.site, &last), "Quick");
    assert!(web.public.asked("/silent").len() <= 8);
}
