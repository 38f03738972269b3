use super::*;

on_both_stores![a_preset_adds_its_parameters];

#[test]
fn the_visitors_parameters_are_added_byte_for_byte() {
    let site = Site::start(Store::sqlite());
    for (own, given, wanted) in [
        ("p", "?a=1", "p?a=1"),
        ("p?", "?a=1", "p?a=1"),
        (
            "p?x=%2f&y=a+b#top?z",
            "?k=ab%2fc%2B&f[]=1&f[]=2&flag",
            "p?x=%2f&y=a+b&k=ab%2fc%2B&f[]=1&f[]=2&flag#top?z",
        ),
        ("p?a=1&b&a=2&c=3", "?a=9&%62=8", "p?c=3&a=9&%62=8"),
        ("p#a=1", "?a=2", "p?a=2#a=1"),
        ("p?a=1&&b=2", "", "p?a=1&&b=2"),
        ("p?a=1", "?qr=1", "p?a=1"),
        ("p?a=1", "?qr=1&n=%0d%0aX:1", "p?a=1&n=%0d%0aX:1"),
    ] {
        let link = site.create(json!({"url": to(own), "forward_query": true}));
        (0..2).for_each(|_| {
            assert_eq!(site.visit(&format!("/{}{given}", text(&link, "slug"))), found(&to(wanted)))
        });
    }
    site.named("off");
    site.create(json!({"url": to("rest"), "slug": "ruled", "forward_query": true, "rules": [{"url": to("rule?a=1")}]}));
    assert_eq!([site.visit("/off?a=2").1, site.visit("/ruled?b=2").1], [to("off"), to("rule?a=1&b=2")]);
}

fn a_preset_adds_its_parameters(store: Store) {
    let (site, preset) = (Site::start(store), "/api/v1/utm-presets/Spring%20mail");
    site.api
        .send("PUT", preset, r#"{"utm_source": "news & more", "utm_medium": "email", "utm_term": ""}"#)
        .json(200);
    let link = json!({"url": "example.com/p?utm_source=old&x=%2f#top", "utm_preset": "Spring mail"});
    assert_eq!(site.create(link.clone())["url"], to("p?x=%2f&utm_source=news+%26+more&utm_medium=email#top"));
    let rules =
        json!([{"split": [{"url": "example.com/a", "weight": 1}, {"url": "example.com/b", "weight": 1}]}]);
    let split = site.create(json!({"url": "example.com", "rules": rules, "utm_preset": "Spring mail"}));
    assert_eq!(split["rules"][0]["split"][1]["url"], to("b?utm_source=news+%26+more&utm_medium=email"));
    assert_eq!(site.user("ann").post(LINKS, &link).refusal(400, "INVALID_REQUEST").0, "utm_preset");
    assert_eq!(column(&site.api, "/api/v1/utm-presets", "name"), ["Spring mail"]);
    assert_eq!(
        [site.api.send("PUT", preset, "{}").status, site.api.send("DELETE", preset, "").status],
        [400, 204]
    );
    assert_eq!(site.bulk([link])[0]["error"]["details"][0]["field"], "utm_preset");
}
