//! What a feed of 1,000,000 entries costs a create, in memory, and the redirects during a rescan.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use brevi_testkit::{Instance, Store};
use serde_json::json;

use crate::creates::Creates;
use crate::levels::SUSTAINED;
use crate::load::{self, Turn};
use crate::machine::{memory, on_server_core, with_frozen};
use crate::nginx::Nginx;
use crate::site::{Site, program};
use crate::traffic::{Kind, Visits};
use crate::{Options, rounds};

const SCREENING: &str = "/api/v1/admin/screening";

/// Half hosts and half URLs, and then `more`. It takes the old file's place at once.
fn write_feed(path: &Path, more: &[&str]) -> Result<()> {
    let line = |n| {
        if n % 2 == 0 {
            format!("0.0.0.0 h{n}.bad.example\n")
        } else {
            format!("http://files{}.example/d/{n}/setup.exe\n", n % 999)
        }
    };
    std::fs::write(
        path.with_extension("new"),
        String::from_iter((0..1_000_000).map(line)) + &more.join("\n"),
    )?;
    Ok(std::fs::rename(path.with_extension("new"), path)?)
}

pub fn run(options: &Options) -> Result<()> {
    let store = on_server_core(if options.postgres { Store::postgres } else { Store::sqlite });
    let feed = store.folder.path().join("feed.txt");
    write_feed(&feed, &[])?;
    let (bare, instance) =
        (Site::start(options)?, Instance::new(program()?, store).with("BREVI_THREAT_FEEDS", "feed.txt"));
    let (mut site, start) = (Site::of(instance), Instant::now());
    site.api()
        .post("/api/v1/links", &json!({"url": "www.h2.bad.example"}))
        .refusal(400, "DESTINATION_BLOCKED");
    println!("       load: {:.1} s from the start to the first refusal", start.elapsed().as_secs_f64());
    bare.seed(1, |_| json!({}))?;
    let more =
        |field| Ok::<_, anyhow::Error>(memory(site.server.pid(), field)? - memory(bare.server.pid(), field)?);
    println!("     memory: {:.0} MB more, and {:.0} MB at its peak", more("VmRSS")?, more("VmHWM")?);

    let turn = Duration::from_secs(options.seconds);
    let [mut without, mut with] =
        [&bare, &site].map(|site| Creates { key: &site.key, made: 10_000_000, is_deferred: false });
    rounds::compare(
        options.rounds.unwrap_or(10),
        "no feed",
        || with_frozen(site.server.pid(), || load::run(bare.server.address, &mut without, turn)),
        || with_frozen(bare.server.pid(), || load::run(site.server.address, &mut with, turn)),
    )?;
    let made = with.made - 10_000_000;
    drop(bare);
    let (links, _) = site.seed(1_000_000usize.saturating_sub(made).max(101_000), |_| json!({}))?;
    site.restart()?;
    let start = Instant::now();
    let entry = json!({"subject": "url", "action": "block", "values": [links[0].url]});
    site.api().post(&format!("{SCREENING}/entries"), &entry).json(200);
    println!(
        "      admin: {:.1} s to screen {} links again, at once",
        start.elapsed().as_secs_f64(),
        made + links.len()
    );

    let (visited, api) = (&links[1000..101_000], site.api());
    let nginx = Nginx::start(visited)?;
    let mut visits = Visits::new(Kind::Steady, visited);
    visits.warm(site.server.address)?;
    let is_rescanning = || api.get(SCREENING).json(200)["rescanning"] == true;
    let mut turns: [[Vec<Turn>; 2]; 2] = Default::default();
    let mut round = |rescans: bool| {
        let [theirs, ours] = &mut turns[usize::from(rescans)];
        theirs.push(with_frozen(site.server.pid(), || load::run(nginx.address, &mut visits, turn))?);
        load::run(site.server.address, &mut visits, turn).map(|turn| ours.push(turn))
    };
    let list = |count: usize| {
        write_feed(&feed, &Vec::from_iter(links[1..=count].iter().map(|link| link.url.as_str())))?;
        site.instance.output(&["shorten", "https://example.com/loads-the-feed"]);
        anyhow::Ok(())
    };
    let blocked = || api.get(SCREENING).json(200)["blocked"].clone();
    (0..10).try_for_each(|_| round(false))?;
    list(100)?;
    let mut count = 0;
    while is_rescanning() {
        count += round(true).map(|()| options.seconds)?;
    }
    ensure!(blocked() == 101, "the rescan missed links");
    println!("     rescan: {count} s in the background, while redirects fill the core");
    (0..10).try_for_each(|_| round(false))?;
    list(200)?;
    let start = Instant::now();
    while is_rescanning() {
        load::run_at(SUSTAINED, site.server.address, &mut visits, Duration::from_millis(500))?;
    }
    ensure!(blocked() == 201, "the rescan missed links");
    println!("     rescan: {:.1} s beside 10,000 redirects a second", start.elapsed().as_secs_f64());
    for (name, [theirs, ours]) in ["at rest", "rescanning"].into_iter().zip(&turns) {
        let (theirs, ours) = (rounds::total(theirs), rounds::total(ours));
        println!(
            "{name:>11}: {:.2} times nginx; {}",
            rounds::rate(&ours) / rounds::rate(&theirs),
            rounds::describe(&ours)
        );
    }
    Ok(())
}
