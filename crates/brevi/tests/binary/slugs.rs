use brevi_testkit::{Store, on_both_stores};
use serde_json::json;

use crate::site::*;

on_both_stores![
    slugs_are_kept_as_typed_and_resolve,
    a_visit_forgives_case_and_trailing_punctuation,
    generated_codes_are_case_sensitive,
    of_parallel_claims_on_two_servers_one_wins,
    a_slug_never_passes_to_another_workspace,
];

fn claim(slug: &str) -> serde_json::Value {
    json!({"url": "https://example.com/claimed", "slug": slug})
}

fn slugs_are_kept_as_typed_and_resolve(store: Store) {
    let site = Site::start(store);
    let longest = "я".repeat(128);
    let slugs = [
        "OpenDay",
        "메뉴",
        "🍕",
        "v1.2_notes",
        "a/b~c",
        "x",
        "हिन्दी",
        "👩‍👩‍👧",
        "🇩🇪",
        "AbC1234",
        "apis",
        &longest,
    ];
    for slug in slugs {
        let link = site.named(slug);
        assert_eq!(link["slug"], slug);
        assert_eq!(site.follow(&link), found(text(&link, "url")), "{slug}");
    }
    let composed = site.named("cafe\u{301}");
    assert_eq!(composed["slug"], "café");
    for spelling in ["café", "cafe\u{301}", "CAFÉ"] {
        assert_eq!(site.visit(&format!("/{}", escape(spelling))), found(text(&composed, "url")));
    }
}

#[test]
fn bad_and_reserved_slugs_are_refused() {
    let site = Site::start(Store::sqlite());
    let too_long = "a".repeat(129);
    for slug in [
        "",
        "a b",
        "a.",
        "a/../b",
        "./a",
        "/a",
        "a/",
        "a//b",
        "a?b",
        "a#b",
        "50%",
        "a\0",
        "a\u{202E}b",
        "a\u{200D}",
        "<b>",
        &too_long,
    ] {
        assert_eq!(site.api.post(LINKS, &claim(slug)).refusal(400, "INVALID_SLUG").0, "slug", "{slug}");
    }
    for slug in [
        "api",
        "API",
        "Api/v2",
        "health",
        "metrics",
        "dashboard",
        "robots.txt",
        ".well-known/x",
        "Admin",
        "LOGIN",
    ] {
        site.api.post(LINKS, &claim(slug)).refusal(400, "SLUG_RESERVED");
    }
    assert!(site.list("").is_empty());
}

fn a_visit_forgives_case_and_trailing_punctuation(store: Store) {
    let site = Site::start(store);
    assert_eq!(site.visit("/Spring").0, 404);
    site.named("spring");
    for path in [
        "/spring",
        "/spring/",
        "/Spring",
        "/SPRING/",
        "/spring.",
        "/spring),",
        "/spring%E3%80%82",
        "/spring?fbclid=XyZ_1",
    ] {
        assert_eq!(site.visit(path), found("https://example.com/spring"), "{path}");
    }
    for path in ["/sprin", "/spring/x", "/spring-", "/%FF", "/spring%00", "//", "/."] {
        assert_eq!(site.visit(path).0, 404, "{path}");
    }
    assert_eq!(site.api.post(LINKS, &claim("SPRING")).refusal(409, "SLUG_TAKEN").0, "slug");
}

fn generated_codes_are_case_sensitive(store: Store) {
    let site = Site::start(store);
    let results = site.bulk((0..20).map(|n| json!({"url": format!("https://example.com/{n}")})));
    let link = results
        .iter()
        .map(|result| &result["link"])
        .find(|link| text(link, "slug").contains(char::is_uppercase));
    let (code, url) = (text(link.unwrap(), "slug"), text(link.unwrap(), "url"));
    assert_eq!(site.visit(&format!("/{}", code.to_lowercase())).0, 404);
    assert_eq!(site.visit(&format!("/{code}.")), found(url));
    site.api.post(LINKS, &claim(code)).refusal(409, "SLUG_TAKEN");
    site.create(claim(&code.to_lowercase()));
    assert_eq!(site.visit(&format!("/{code}")), found(url));
}

fn of_parallel_claims_on_two_servers_one_wins(store: Store) {
    let site = Site::start(store);
    let other = site.instance.serve();
    let clients = [site.api.clone(), other.client(&site.key)];
    let mut statuses =
        in_parallel(50, |n| clients[n % 2].post(LINKS, &claim(["sale", "Sale", "sale"][n % 3])).status);
    statuses.sort();
    assert_eq!(statuses, [vec![201], vec![409; 49]].concat());
}

fn a_slug_never_passes_to_another_workspace(store: Store) {
    let site = Site::start(store);
    let first = site.named("sale");
    site.delete(&first);
    for slug in ["sale", "SALE"] {
        site.user("other").post(LINKS, &claim(slug)).refusal(409, "SLUG_TAKEN");
    }
    assert_eq!(site.visit("/sale").0, 410);

    let second = site.create(claim("sale"));
    assert_eq!(site.visit("/sale"), found("https://example.com/claimed"));
    site.restore(&first).refusal(409, "SLUG_TAKEN");
    site.delete(&second);
    site.restore(&first).json(200);
    assert_eq!(site.visit("/sale"), found("https://example.com/sale"));
}
