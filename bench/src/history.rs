//! A made-up year of clicks, the same in every run.

use std::io::{BufWriter, Write};
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::machine::{memory, on_server_core};
use crate::site::{Link, Site};

/// 2026-01-01.
const START: u64 = 1_767_225_600;
const YEAR: u64 = 365 * 86_400;

pub const DIMENSIONS: [&str; 10] = [
    "country",
    "city",
    "device",
    "os",
    "browser",
    "language",
    "referrer",
    "utm_source",
    "utm_medium",
    "utm_campaign",
];
/// Two filters that about one click in twelve passes.
pub const FILTERS: [(&str, &str); 2] = [("country", "AA"), ("device", "mobile")];

pub struct Click<'a> {
    pub link: &'a Link,
    pub second: u64,
    pub visitor: u64,
    pub is_bot: bool,
    pub values: [&'a str; DIMENSIONS.len()],
}

fn values() -> [Vec<String>; DIMENSIONS.len()] {
    let named = |count: u32, name: &dyn Fn(u32) -> String| (0..count).map(name).collect();
    let letters = |first: u8| {
        move |n: u32| [n / 26, n % 26].map(|letter| char::from(first + letter as u8)).iter().collect()
    };
    [
        named(150, &letters(b'A')),
        named(5000, &|n| format!("City number {n}")),
        ["mobile", "desktop", "tablet"].map(String::from).into(),
        named(8, &|n| format!("System {n}")),
        named(20, &|n| format!("Browser {n}")),
        named(40, &letters(b'a')),
        named(5000, &|n| format!("news{n}.example.org")),
        named(30, &|n| format!("source{n}")),
        named(6, &|n| format!("medium{n}")),
        named(100, &|n| format!("campaign{n}")),
    ]
}

/// Hands over `count` clicks in order of time. Links are picked uniformly, values by Zipf's law, and
/// three in ten clicks are the last visitor's again.
pub fn generate(links: &[Link], count: u64, mut each: impl FnMut(&Click<'_>) -> Result<()>) -> Result<()> {
    let (mut random, values) = (SmallRng::seed_from_u64(count), values());
    let mut click =
        Click { link: &links[0], second: 0, visitor: 2, is_bot: false, values: [""; DIMENSIONS.len()] };
    for number in 0..count {
        if number == 0 || random.random_bool(0.7) {
            (click.link, click.visitor) =
                (&links[random.random_range(0..links.len())], random.random_range(2..1 << 48));
            click.is_bot = random.random_bool(0.05);
            click.values = values.each_ref().map(|values| {
                values[(values.len() as f64 + 1.0).powf(random.random()) as usize - 1].as_str()
            });
        }
        click.second = START + number * YEAR / count;
        each(&click)?;
    }
    Ok(())
}

/// Pipes the clicks to `brevi import`, on the server's core.
pub fn import(site: &Site, links: &[Link], count: u64) -> Result<()> {
    let mut command = site.instance.command(&[], &["import", "-", "--clicks"]);
    let (start, mut process) =
        (Instant::now(), on_server_core(|| command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn())?);
    let mut file = BufWriter::with_capacity(1 << 16, process.stdin.take().context("no input")?);
    writeln!(file, "slug,time,visitor,bot,{}", DIMENSIONS.join(","))?;
    generate(links, count, |click| {
        Ok(writeln!(
            file,
            "{},{},v{:012x},{},{}",
            click.link.slug,
            click.second,
            click.visitor,
            click.is_bot,
            click.values.join(",")
        )?)
    })?;
    let peak = memory(process.id(), "VmHWM")?;
    drop(file);
    ensure!(process.wait()?.success(), "the import failed");
    println!(
        "     import: {count} clicks in {:.1} s; {peak:.0} MB resident while reading",
        start.elapsed().as_secs_f64()
    );
    ensure!(site.counted() == count, "clicks were lost");
    Ok(())
}
