//! One call at a time on an instance of any size: over REST, the YOURLS and Shlink APIs, and the command line.

use anyhow::Result;
use serde_json::{Value, json};

use crate::Options;
use crate::machine::on_server_core;
use crate::rounds::milliseconds;
use crate::site::Site;
use crate::traffic::destination;

/// One link in ten has a title and a tag, and one in a thousand a URL of about 4 KB and ten of 10,000 tags.
fn fields(n: usize) -> Value {
    let query = || Vec::from_iter((n..n + 300).map(|n| format!("k={:x}", n * 7919))).join("&");
    match n % 1000 {
        1 => json!({
            "url": format!("https://example.com/?{}", query()),
            "tags": Vec::from_iter((0..10).map(|tag| format!("topic{}", (n / 100 + tag) % 10_000))),
        }),
        _ if n.is_multiple_of(10) => {
            json!({"title": format!("Story {n}"), "tags": [format!("tag{}", n % 100)]})
        }
        _ => json!({}),
    }
}

pub fn run(options: &Options) -> Result<()> {
    let site = Site::start(options)?;
    let (links, elapsed) = site.seed(options.links, fields)?;
    println!("{:9.2} s   POST /api/v1/links/bulk, for all links", elapsed.as_secs_f64());
    let (api, visitor, old) = (site.api(), site.server.visitor(), &links[123]);
    links.iter().step_by(50).take(20_000).for_each(|link| drop(visitor.get(&format!("/{}", link.slug))));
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
    let mut numbers = options.links..;
    let mut next = || destination(numbers.next().unwrap_or_default());
    let time = milliseconds(99, || drop(api.post("/api/v1/links", &json!({"url": next()})).json(201)));
    println!("{time:9.2} ms  POST /api/v1/links");
    let edit =
        |url: String| api.send("PATCH", &format!("/api/v1/links{by_id}"), json!({"url": url}).to_string());
    println!("{:9.2} ms  PATCH /api/v1/links/ID", milliseconds(99, || drop(edit(next()).json(200))));
    let ids =
        Vec::from_iter(links.iter().step_by(links.len().div_ceil(10_001)).take(10_000).map(|link| &link.id));
    let time = milliseconds(1, || {
        drop(
            api.send("PATCH", "/api/v1/links/bulk", json!({"ids": ids, "add_tags": ["bulk"]}).to_string())
                .json(200),
        )
    });
    println!("{time:9.2} ms  PATCH /api/v1/links/bulk with {} links", ids.len());
    let time = milliseconds(1, || {
        drop(api.post("/api/v1/tags/rename", &json!({"from": ["bulk"], "to": "renamed"})).json(200))
    });
    println!("{time:9.2} ms  renaming their tag");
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
    let (slug, key) = (&old.slug, &site.key);
    let old_client = visitor.with("x-api-key", key);
    let yourls = [
        "stats&filter=top&limit=10",
        "stats&filter=last&limit=10",
        "stats&filter=rand&limit=10",
        "stats&filter=bottom&limit=10",
        "db-stats",
        &format!("expand&shorturl={slug}"),
        &format!("url-stats&shorturl={slug}"),
    ];
    let shlink = [
        "short-urls",
        "short-urls?page=50",
        "short-urls?searchTerm=pricing",
        "short-urls?tags[]=tag10",
        "short-urls?orderBy=visits-DESC",
        "short-urls?orderBy=title-ASC",
        &format!("short-urls/{slug}"),
        &format!("short-urls/{slug}/visits"),
        "visits",
        "tags/stats",
        "domains",
    ];
    let yourls = yourls.map(|action| format!("/yourls-api.php?action={action}&format=json&signature={key}"));
    for path in yourls.into_iter().chain(shlink.map(|path| format!("/rest/v3/{path}"))) {
        let time = milliseconds(3, || assert_eq!(old_client.get(&path).status, 200, "{path}"));
        println!("{time:9.2} ms  GET {}", path.split("&format").next().unwrap_or_default());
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
