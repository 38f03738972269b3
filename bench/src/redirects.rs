//! Redirects beside nginx.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::machine::{memory, with_frozen};
use crate::nginx::Nginx;
use crate::site::{Link, Site};
use crate::traffic::{Kind, Visits};
use crate::{Options, load, rounds};

pub const UNFOLDED: &str =
    "SELECT coalesce(sum(clicks), 0) FROM click_journal WHERE position > (SELECT done FROM click_fold)";

pub fn run(options: &Options, kind: Kind) -> Result<()> {
    let site = Site::start(options)?;
    let (links, _) = site.seed(100_000, |_| json!({}))?;
    race(options, &site, &links, kind)
}

pub fn million(options: &Options) -> Result<()> {
    let mut site = Site::start(options)?;
    let (links, elapsed) = site.seed(1_000_000, |_| json!({}))?;
    println!("bulk create: 1,000,000 links in {:.1} s", elapsed.as_secs_f64());
    let start = site.restart()?;
    ensure!(site.server.visitor().get(&format!("/{}", links[0].slug)).status == 302);
    println!("      start: {} ms to the first redirect", start.elapsed().as_millis());
    std::thread::sleep(Duration::from_secs(5));
    println!("       idle: {:.1} MB resident", memory(site.server.pid(), "VmRSS")?);
    race(options, &site, &links, Kind::Steady)
}

fn race(options: &Options, site: &Site, links: &[Link], kind: Kind) -> Result<()> {
    let earlier = site.counted();
    let (nginx, brevi) = (Nginx::start(links)?, &site.server);
    let (mut for_nginx, mut for_brevi) = (Visits::new(kind, links), Visits::new(kind, links));
    let cold = for_brevi.warm(brevi.address)?;
    println!(" cold cache: {:.0}/s for each link's first visit", rounds::rate(&cold));

    let (turn, mut backlog) = (Duration::from_secs(options.seconds), 0);
    let answered = rounds::compare(
        options.rounds.unwrap_or(if kind == Kind::Visitors { 150 } else { 20 }),
        "nginx",
        || with_frozen(brevi.pid(), || load::run(nginx.address, &mut for_nginx, turn)),
        || {
            let turn = load::run(brevi.address, &mut for_brevi, turn)?;
            backlog = backlog.max(site.number(UNFOLDED)?);
            Ok(turn)
        },
    )?;
    println!(
        "     memory: Brevi {:.0} MB of heap, {:.0} MB resident at its peak; nginx {:.0} MB resident",
        memory(brevi.pid(), "RssAnon")?,
        memory(brevi.pid(), "VmHWM")?,
        memory(nginx.pid(), "VmRSS")?,
    );
    let redirects = if kind == Kind::UnknownSlugs { 0 } else { cold.requests + answered };
    println!("    backlog: at most {backlog} clicks unfolded after a turn");
    site.check_clicks(earlier + redirects)
}
