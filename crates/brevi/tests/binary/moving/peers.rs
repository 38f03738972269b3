//! Files that the other shorteners wrote.

use brevi_testkit::outside_data;

use super::*;

fn import(site: &Site, name: &str) -> Outcome {
    site.instance.run(&["import", outside_data(&format!("peers/{name}")).to_str().unwrap()])
}

#[test]
#[ignore = "reads BREVI_TEST_DATA"]
fn each_peers_own_file_gives_the_links_that_it_had() {
    for (name, file, refused) in
        [("yourls", "yourls.sql", 0), ("kutt", "kutt.sqlite", 0), ("chhoto", "chhoto.sqlite", 2)]
    {
        let site = site(Store::sqlite());
        let wanted = std::fs::read(outside_data(&format!("peers/{name}.expected.json"))).unwrap();
        let mut wanted: Vec<Value> = serde_json::from_slice(&wanted).unwrap();
        wanted.retain(|link| text(link, "url").starts_with("http"));
        assert_eq!(counts(&import(&site, file)).1[4], refused);
        let (again, links) = (import(&site, file), site.links());
        assert!(
            counts(&again).1[0] == 0
                && again.stdout.contains(", 0 of them new")
                && links.len() == wanted.len(),
            "{again:?}"
        );
        for theirs in &wanted {
            let domain = theirs["domain"].as_str().unwrap_or("s.example.com");
            let ours =
                links.iter().find(|link| link["slug"] == theirs["slug"] && link["domain"] == domain).unwrap();
            let url = url::Url::parse(text(theirs, "url")).unwrap();
            let clicks = site.all_clicks(&format!("link={}", text(ours, "id")));
            assert_eq!(
                json!([
                    ours["url"],
                    ours["title"],
                    clicks,
                    ours["has_password"],
                    ours["disabled"],
                    ours["expires_at"]
                ]),
                json!([
                    url.as_str(),
                    theirs["title"].as_str().map(|title| title.replace('\n', " ")),
                    theirs["clicks"],
                    theirs["protected"],
                    theirs["disabled"],
                    theirs["expires_at"]
                ]),
                "{name}"
            );
            if ours["has_password"] == false && ours["disabled"] == false {
                site.leads(&format!("{domain}/{}", text(ours, "slug")), url.as_str());
            }
        }
        if name == "kutt" {
            site.leads("go.example.org/", "https://example.org/");
            let stats = site.stats(&format!("{STATS}?slug=nX6Xtq"), 3);
            assert_eq!(
                [by(&stats, "country"), by(&stats, "browser")],
                ["DE=1 US=1 unknown=1", "Chrome=1 Firefox=1 Safari=1"]
            );
            assert_eq!(site.visitor.send("POST", "/secret", "password=wrong").header("location"), "");
        }
    }
}

#[test]
#[ignore = "reads BREVI_TEST_DATA"]
fn the_exports_of_dub_and_shlink_go_in_whole() {
    let site = site(Store::sqlite());
    assert_eq!(counts(&import(&site, "dub-shape.csv")), (0, vec![5, 0, 0, 0, 0]));
    assert_eq!(site.link("p/item")["clicks"], 295);
    let rows =
        std::fs::read_to_string(outside_data("peers/shlink-shape.csv")).unwrap().lines().count() as u64 - 1;
    assert_eq!(counts(&import(&site, "shlink-shape.csv")), (0, vec![rows, 0, 0, 0, 0]));
    site.leads("/", "https://example.org/home");
    site.leads("/GET/pack/-6xy", "https://example.org/folder/abc#Key-1");
    site.leads("s0.example.com/C0", "https://example.org/p0?q=0");
    assert_eq!(
        json!([site.link("c5")["tags"], site.link("c5")["created_at"]]),
        json!([["tag1", "tag3"], "2023-10-11T11:54:39Z"])
    );
}

#[test]
#[ignore = "reads BREVI_TEST_DATA"]
fn the_yourls_api_gives_the_recorded_replies() {
    let site = site(Store::sqlite());
    let dump = std::fs::read_to_string(outside_data("peers/yourls.sql")).unwrap();
    // The recording itself made these three.
    let before =
        dump.lines().filter(|line| !["('5',", "('6',", "('7',"].iter().any(|row| line.starts_with(row)));
    assert_eq!(site.bring(Vec::from_iter(before).join("\n"), &[]).code, 0);
    let cases: Vec<Value> =
        serde_json::from_slice(&std::fs::read(outside_data("peers/yourls-api-replies.json")).unwrap())
            .unwrap();
    let mut made = 5..;
    for case in &cases {
        let pairs = case["params"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(name, value)| (name, value.as_str().unwrap().replace("TOKEN", &site.key)));
        let reply = site
            .visitor
            .get(&format!("/yourls-api.php?{}", serde_urlencoded::to_string(Vec::from_iter(pairs)).unwrap()));
        let mut body = reply.text.clone();
        if case["case"] == "shorturl new" {
            let link = site.links().pop().unwrap();
            body = body.replace(text(&link, "slug"), &made.next().unwrap().to_string());
            body = body.replace(&text(&link, "created_at")[..19].replace('T', " "), "2027-01-02 17:58:40");
        }
        let wanted = text(case, "body").replace("192.0.2.1", "0.0.0.0").replace("-dev", "");
        assert_eq!(
            json!([reply.status, reply.header("content-type"), body]),
            json!([case["status"], case["content_type"], wanted]),
            "{}",
            case["case"]
        );
    }
}
