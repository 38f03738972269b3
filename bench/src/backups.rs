//! A backup and a restore of 1,000,000 links with 10,000,000 clicks.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use brevi_testkit::{Instance, Store};
use serde_json::json;

use crate::creates::Creates;
use crate::machine::on_server_core;
use crate::site::{Site, program};
use crate::{Options, history, load, rounds};

pub fn run(options: &Options) -> Result<()> {
    let site = Site::start(options)?;
    let (links, _) = site.seed(1_000_000, |_| json!({}))?;
    history::import(&site, &links, 10_000_000)?;
    let file = site.instance.folder().join("all.backup").display().to_string();
    let time = |instance: &Instance, command: &str| {
        let start = Instant::now();
        on_server_core(|| instance.output(&[command, &file]));
        println!("{command:>11}: {:.1} s", start.elapsed().as_secs_f64());
    };
    time(&site.instance, "backup");
    println!("       size: {} MB", std::fs::metadata(&file)?.len() / 1_000_000);
    let copy = Instance::new(
        program()?,
        on_server_core(if options.postgres { Store::postgres } else { Store::sqlite }),
    );
    time(&copy, "restore");
    let copy = Site::of(copy);
    ensure!(
        copy.counted() == site.counted() && copy.api().metric("brevi_links") == 1_000_000,
        "the copy differs"
    );
    drop(copy);

    let mut creates = Creates { key: &site.key, made: 10_000_000, is_deferred: false };
    let mut create = || load::run(site.server.address, &mut creates, Duration::from_secs(options.seconds));
    println!("    creates: {}", rounds::describe(&create()?));
    let mut backup = on_server_core(|| site.instance.command(&[], &["backup", &file]).spawn())?;
    println!("  meanwhile: {}", rounds::describe(&create()?));
    ensure!(backup.wait()?.success(), "the backup failed");
    Ok(())
}
