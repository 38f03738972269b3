use std::process::Command;

use super::*;

/// What zbar reads in a picture. An SVG is drawn by librsvg first.
fn scan(site: &Site, picture: &Reply) -> String {
    let run = |program: &str, arguments: &[&str]| {
        Command::new(program)
            .args(arguments)
            .current_dir(site.instance.folder())
            .output()
            .expect("scripts/test installs it")
            .stdout
    };
    let file = |bytes: &[u8]| std::fs::write(site.instance.folder().join("code"), bytes).unwrap();
    file(&picture.bytes);
    if picture.header("content-type") == "image/svg+xml" {
        file(&run("rsvg-convert", &["--background-color=white", "code"]));
    }
    String::from_utf8(run("zbarimg", &["--quiet", "--raw", "--nodbus", "png:code"]))
        .unwrap()
        .trim()
        .to_owned()
}

#[test]
fn an_independent_reader_scans_the_codes_and_the_scans_are_counted() {
    let site = Site::start(Store::sqlite());
    let link = site.create(json!({"url": to("menu"), "slug": "메뉴", "forward_query": true}));
    let code = |query: &str| site.api.get(&format!("{}/qr?{query}", path(&link)));
    let wanted = format!("{}?qr=1", text(&link, "short_url"));
    for format in ["svg", "png"] {
        for options in [
            "",
            "size=333&correction=H",
            "size=2048&correction=L&color=%231e1b4b&background=FFF7ED",
            "correction=Q&background=transparent",
        ] {
            assert_eq!(
                scan(&site, &code(&format!("format={format}&{options}"))),
                wanted,
                "{format} {options}"
            );
        }
    }
    let png = code("format=png&size=333&color=1e1b4b").bytes;
    assert!(
        png[16..24] == [0, 0, 1, 77, 0, 0, 1, 77]
            && png.windows(3).any(|colour| colour == [0x1e, 0x1b, 0x4b])
    );
    assert!(code("correction=H").text.len() > code("correction=L").text.len());
    for (query, field) in [
        ("size=20", "size"),
        ("size=9999", "size"),
        ("color=red", "color"),
        ("color=eeeeee", "color"),
        ("background=%22%3E123", "background"),
        ("slug=x", "slug"),
    ] {
        assert_eq!(code(query).refusal(400, "INVALID_REQUEST").0, field);
    }
    site.api.post(&format!("{}/aliases", path(&link)), &json!({"slug": "menu"})).json(200);
    assert!(scan(&site, &code("slug=menu")).ends_with("/menu?qr=1"));

    assert_eq!(site.visit(&format!("/{}", wanted.rsplit('/').next().unwrap())), found(&to("menu")));
    site.create(json!({"url": to("own?qr=1&utm_source=a"), "slug": "own"}));
    assert_eq!([site.visit("/menu?qr=12").0, site.visit("/own").0], [302, 302]);
    assert_eq!(by(&site.stats(STATS, 3), "source"), "link=2 qr=1");
}
