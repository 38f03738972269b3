//! The service levels: redirects at fixed rates, alone and beside one user's heavy work, and many creates at once.

use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::creates::Creates;
use crate::load::{self, Pace, Workload};
use crate::machine::on_server_core;
use crate::site::Site;
use crate::traffic::{Kind, Visits};
use crate::{Options, history, moving, rounds};

pub const SUSTAINED: Pace = Pace { connections: 256, per_second: Some(10_000) };
const BURST: Pace = Pace { per_second: Some(50_000), ..SUSTAINED };

/// Returns the p99.
fn report(name: &str, site: &Site, pace: Pace, workload: &mut impl Workload, seconds: u64) -> Result<f64> {
    let (turn, latencies) = load::run_at(pace, site.server.address, workload, Duration::from_secs(seconds))?;
    let [p50, p95, p99, most] =
        [0.5, 0.95, 0.99, 1.0].map(|share| latencies.value_at_quantile(share) as f64 / 1e3);
    let rate = rounds::rate(&turn);
    println!(
        "{name:>14}: {rate:6.0}/s, p50 {p50:.2} ms, p95 {p95:.2} ms, p99 {p99:.2} ms, at most {most:.1} ms"
    );
    Ok(p99)
}

pub fn run(options: &Options) -> Result<()> {
    let site = Site::start(options)?;
    let (links, _) = site.seed(100_000, |_| json!({"tags": ["all"]}))?;
    history::import(&site, &links, 3_000_000)?;
    moving::write_file(&site)?;
    let mut visits = Visits::new(Kind::Visitors, &links);
    visits.warm(site.server.address)?;
    let alone = report("sustained", &site, SUSTAINED, &mut visits, 30)?;
    report("burst", &site, BURST, &mut visits, 15)?;
    let creates = &mut Creates { key: &site.key, made: 10_000_000, is_deferred: false };
    report("creates", &site, Pace { connections: 1000, per_second: None }, creates, 5)?;
    // curl repeats a request for each number in the brackets.
    for (name, path, options) in [
        ("statistics", "stats?tag=all&device=mobile#[1-9999]", &[][..]),
        ("link export", "links/export?format=csv#[1-999]", &[]),
        ("click export", "clicks/export?format=jsonl#[1-999]", &[]),
        ("import", "imports", &["--data-binary", "@links.csv"]),
    ] {
        // The user's own client gets only the time that Brevi leaves.
        let mut curl = Command::new("chrt");
        curl.args([
            "--idle",
            "0",
            "curl",
            "--silent",
            "--fail",
            "--fail-early",
            "--oauth2-bearer",
            &site.key,
        ])
        .args(options);
        curl.arg(format!("http://{}/api/v1/{path}", site.server.address));
        let mut client =
            on_server_core(|| curl.current_dir(site.instance.folder()).stdout(Stdio::null()).spawn())?;
        let p99 = report(name, &site, SUSTAINED, &mut visits, 10);
        let ending = client.try_wait()?;
        client.kill().and_then(|()| client.wait())?;
        println!("{:>14}  {:.1} times the p99 alone", "", p99? / alone);
        let is_under_way = || site.api().get("/api/v1/imports").json(200)["items"][0]["state"] == "running";
        ensure!(ending.is_none() || is_under_way(), "the work ended too soon: {ending:?}");
    }
    Ok(())
}
