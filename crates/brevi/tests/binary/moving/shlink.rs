use brevi_testkit::tools::{in_repository, output, tool};
use brevi_testkit::{Page, Website};

use super::*;

on_both_stores![shlinks_own_client_works];

fn shlinks_own_client_works(store: Store) {
    let site = site(store);
    site.bring("url,slug,domain,tags,created\nexample.com/old,old/one,,news,2020-01-01\nexample.com/go,guide,go.example.org,,2021-01-01\n", &[]);
    site.import("slug,time,country,referrer,bot,count\nold/one,2024-01-01T10:00:00Z,DE,news.example,false,3\nold/one,2024-01-02T10:00:00Z,,,true,1\n");
    let mut client = tool("node");
    client
        .arg(in_repository("web/tests/clients/shlink.mjs"))
        .args([&format!("http://{}", site.server.address), &site.key]);
    assert_eq!(output(&mut client).trim(), "done");
    let text = site
        .visitor
        .get(&format!("/rest/v2/short-urls/shorten?apiKey={}&longUrl=example.com&format=txt", site.key))
        .text;
    assert!(text.starts_with("https://s.example.com/"), "{text}");
    let refusal = site.visitor.with("origin", "https://app.example").get("/rest/v1/tags");
    assert_eq!((refusal.status, refusal.header("access-control-allow-origin")), (401, "*"));
    assert!(refusal.text.contains("https://shlink.io/api/error/missing-authentication"));
    let stranger = site.visitor.with("x-api-key", &site.instance.key("ann@example.com", "user"));
    assert_eq!(stranger.send("DELETE", "/rest/v3/short-urls/old/one", "").status, 404);
}

#[test]
fn a_running_shlink_gives_its_links_rules_and_visits() {
    let list = |name: &str, items: Value, pages: u32| json!({name: {"data": items, "pagination": {"pagesCount": pages, "totalItems": 2}}});
    let shlink = Website::start(1, move |asked| {
        let link = json!({
            "shortCode": "a/b", "longUrl": "https://example.com/", "dateCreated": "2024-05-01T10:00:00+02:00", "tags": ["x"], "domain": null,
            "visitsSummary": {"total": 5}, "meta": {"maxVisits": 6, "validSince": null, "validUntil": null}, "forwardQuery": true, "hasRedirectRules": true,
        });
        let other = json!({"shortCode": "c", "longUrl": "https://example.com/c", "domain": "go.example.org", "visitsSummary": {"total": 0}});
        let rule = |priority: u32, kind: &str, value: &str| json!({"priority": priority, "longUrl": format!("https://example.com/{priority}"), "conditions": [{"type": kind, "matchKey": null, "matchValue": value}]});
        let visit = json!({"date": "2024-06-01T00:00:00+02:00", "referer": "", "userAgent": "Firefox/133.0", "potentialBot": false, "visitLocation": {"countryCode": "ES", "cityName": "Zaragoza"}});
        let body = match asked.path.split('?').next().unwrap() {
            _ if asked.headers["x-api-key"] != "theirs" => return Page::empty(401),
            "/s/rest/v3/short-urls" => {
                list("shortUrls", json!([if asked.path.contains("page=1") { link } else { other }]), 2)
            }
            "/s/rest/v3/short-urls/a%2Fb/redirect-rules" => {
                json!({"redirectRules": [rule(3, "language", "es-ES"), rule(2, "ip-address", "192.0.2.1"), rule(1, "device", "ios")]})
            }
            "/s/rest/v3/short-urls/a%2Fb/visits" => list("visits", json!([visit, visit]), 1),
            "/s/rest/v3/domains" => {
                json!({"domains": {"data": [{"domain": "go.example.org", "isDefault": false, "redirects": {"baseUrlRedirect": "https://example.com/root"}}]}})
            }
            _ => return Page::empty(404),
        };
        Page::new(200, std::io::Cursor::new(body.to_string()))
    });
    let mut site = site(Store::sqlite());
    let address = format!("http://127.0.0.1:{}/s", shlink.port);
    assert!(site.instance.run(&["import", &address]).stderr.contains("SHLINK_API_KEY"));
    site.instance = site.instance.with("SHLINK_API_KEY", "theirs");
    for (wanted, clicks) in [(vec![3, 0, 0, 0, 0], "5 clicks, 5 of"), (vec![0, 3, 0, 0, 0], "5 clicks, 0 of")]
    {
        let outcome = site.instance.run(&["import", &address]);
        assert!(
            counts(&outcome) == (1, wanted)
                && outcome.stdout.contains(clicks)
                && outcome.stderr.contains("`ip-address`"),
            "{outcome:?}"
        );
    }
    let link = site.link("a/b");
    assert_eq!(
        json!([link["visits_left"], link["rules"][0]["when"], link["rules"][1]["url"]]),
        json!([1, {"os": ["iOS"]}, "https://example.com/3"])
    );
    assert_eq!(by(&site.stats(STATS, 5), "city"), "unknown=3 Zaragoza=2");
    site.leads("go.example.org/", "https://example.com/root");
}
