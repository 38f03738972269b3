//! An import and an export of 1,000,000 links, beside a running server.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::machine::{memory, on_server_core};
use crate::site::Site;
use crate::traffic::destination;
use crate::{Options, rounds};

/// Writes `links.csv` in the instance's folder.
pub fn write_file(site: &Site) -> Result<()> {
    let mut file = BufWriter::new(File::create(site.instance.folder().join("links.csv"))?);
    writeln!(file, "slug,url,title,tags,created_at,clicks")?;
    for number in 0..1_000_000usize {
        let (slug, url) = ((number as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 16, destination(number));
        let (tag, month, day) = (number % 100, number / 100_000 + 1, number % 28 + 1);
        writeln!(
            file,
            "{slug:x},\"{url}\",Page {number},tag{tag},2024-{month:02}-{day:02} 10:00:00,{}",
            number % 7
        )?;
    }
    Ok(file.flush()?)
}

pub fn run(options: &Options) -> Result<()> {
    let site = Site::start(options)?;
    write_file(&site)?;
    let api = site.api();
    for (name, command) in [
        ("import", &["import", "links.csv"][..]),
        ("again", &["import", "links.csv"]),
        ("export", &["export"]),
    ] {
        let (start, mut peak, mut slowest) = (Instant::now(), 0.0, 0f64);
        let mut child = on_server_core(|| site.instance.command(&[], command).stdout(Stdio::null()).spawn())?;
        while child.try_wait()?.is_none() {
            peak = memory(child.id(), "VmHWM").unwrap_or(peak);
            let create = || {
                drop(api.send("POST", "/api/v1/links", r#"{"url": "example.com", "reuse": false}"#).json(201))
            };
            slowest = slowest.max(rounds::milliseconds(1, create));
            std::thread::sleep(Duration::from_millis(200));
        }
        ensure!(child.wait()?.success(), "it failed");
        println!(
            "{name:>11}: {:.1} s, {peak:.0} MB; the slowest create meanwhile took {slowest:.0} ms",
            start.elapsed().as_secs_f64()
        );
    }
    ensure!(site.counted() == (0..1_000_000).map(|number| number % 7).sum::<u64>(), "the clicks differ");
    Ok(())
}
