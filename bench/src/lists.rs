//! One call at a time on an instance with 1,000,000 links, over REST and from the command line.

use anyhow::Result;
use serde_json::json;

use crate::Options;
use crate::machine::on_server_core;
use crate::rounds::milliseconds;
use crate::site::Site;
use crate::traffic::destination;

pub fn run(options: &Options) -> Result<()> {
    let site = Site::start(options)?;
    let described = |n: usize| json!({"title": format!("Story {n}"), "tags": [format!("tag{}", n % 100)]});
    let (links, _) = site.seed(1_000_000, |n| if n % 10 == 0 { described(n) } else { json!({}) })?;
    let (api, visitor, old) = (site.api(), site.server.visitor(), &links[123]);
    links.iter().step_by(50).for_each(|link| drop(visitor.get(&format!("/{}", link.slug))));
    let (by_slug, by_part, by_id) =
        (format!("?slug={}", old.slug), format!("?q={}", old.slug), format!("/{}", old.id));
    for rest in [
        "",
        "?limit=1000",
        "?sort=clicks",
        "?tag=tag10",
        "?tag=tag10&sort=clicks",
        "?status=disabled",
        "?q=pricing",
        "?q=story+12340",
        "?q=nothing-has-this",
        "?q=zq",
        "?q=sale&sort=clicks",
        &by_part,
        &by_slug,
        &by_id,
    ] {
        let time = milliseconds(9, || assert_eq!(api.get(&format!("/api/v1/links{rest}")).status, 200));
        println!("{time:9.2} ms  GET /api/v1/links{rest}");
    }
    let mut numbers = 1_000_000..;
    let mut next = || destination(numbers.next().unwrap_or_default());
    let time = milliseconds(99, || drop(api.post("/api/v1/links", &json!({"url": next()})).json(201)));
    println!("{time:9.2} ms  POST /api/v1/links");
    let edit =
        |url: String| api.send("PATCH", &format!("/api/v1/links{by_id}"), json!({"url": url}).to_string());
    println!("{:9.2} ms  PATCH /api/v1/links/ID", milliseconds(99, || drop(edit(next()).json(200))));
    let ids = Vec::from_iter(links.iter().step_by(97).take(10_000).map(|link| &link.id));
    let time = milliseconds(1, || {
        drop(
            api.send("PATCH", "/api/v1/links/bulk", json!({"ids": ids, "add_tags": ["bulk"]}).to_string())
                .json(200),
        )
    });
    println!("{time:9.2} ms  PATCH /api/v1/links/bulk with 10,000 links");
    let time = milliseconds(1, || {
        drop(api.post("/api/v1/tags/rename", &json!({"from": ["bulk"], "to": "renamed"})).json(200))
    });
    println!("{time:9.2} ms  renaming a tag of 10,000 links");
    let sparklines =
        format!("sparklines?links={}", Vec::from_iter(ids[..50].iter().map(|id| id.as_str())).join(","));
    for path in [
        "tags",
        "links?domain=none.example",
        &format!("links{by_id}/qr"),
        &format!("links{by_id}/qr?format=png&size=2048"),
        &sparklines,
    ] {
        println!(
            "{:9.2} ms  GET /api/v1/{path:.60}",
            milliseconds(9, || assert_eq!(api.get(&format!("/api/v1/{path}")).status, 200))
        );
    }
    on_server_core(|| {
        println!(
            "{:9.2} ms  brevi shorten URL",
            milliseconds(9, || drop(site.instance.output(&["shorten", &next()])))
        );
        let input: String = (0..100_000).map(|_| next() + "\n").collect();
        let time = milliseconds(1, || {
            assert_eq!(site.instance.run_with_input(&["shorten", "-"], input.as_bytes()).code, 0)
        });
        println!("{time:9.2} ms  brevi shorten - with 100,000 lines");
    });
    Ok(())
}
