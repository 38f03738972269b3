//! Statistics over a year of clicks, through REST.

use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use brevi_testkit::wait_until;
use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};
use serde_json::json;

use crate::Options;
use crate::history::{self, DIMENSIONS, FILTERS};
use crate::machine::{memory, on_server_core};
use crate::rounds::milliseconds;
use crate::site::{Link, Site};

fn filters() -> String {
    FILTERS.map(|(name, value)| format!("{name}={value}")).join("&")
}

fn time(site: &Site, times: usize, path: &str) -> f64 {
    let api = site.api();
    milliseconds(times, || assert_eq!(api.get(&format!("/api/v1/{path}")).status, 200))
}

fn report(site: &Site, paths: &[&str]) {
    for path in paths {
        println!(
            "{:9.1} ms at first, then {:7.1} ms  GET /api/v1/{path}",
            time(site, 1, path),
            time(site, 7, path)
        );
    }
}

pub fn beside_rows(options: &Options) -> Result<()> {
    let site = Site::start(options)?;
    let (links, _) = site.seed(1, |_| json!({}))?;
    history::import(&site, &links, 1_000_000)?;
    let table = row_per_click(&site, &links)?;
    let conditions = FILTERS.map(|(name, value)| format!(" AND {name} = '{value}'")).concat();
    for (name, query, conditions) in
        [("unfiltered", String::new(), ""), ("two filters", filters(), &conditions)]
    {
        let (path, mut rounds) = (format!("links/{}/stats?{query}", links[0].id), Vec::new());
        println!("{name:>11}: Brevi {:.1} ms at first", time(&site, 1, &path));
        let expected =
            site.api().get(&format!("/api/v1/{path}")).json(200)["clicks"].as_i64().context("no clicks")?;
        for _ in 0..options.rounds.unwrap_or(7) {
            let theirs = on_server_core(|| {
                milliseconds(1, || assert_eq!(group_rows(&table, conditions).ok(), Some(6 * expected)))
            });
            rounds.push((theirs, time(&site, 3, &path)));
        }
        rounds.sort_by(|a, b| (a.0 / a.1).total_cmp(&(b.0 / b.1)));
        let (theirs, ours) = rounds[rounds.len() / 2];
        println!("{name:>11}: rows {theirs:.0} ms, Brevi {ours:.1} ms: {:.0} times faster", theirs / ours);
    }
    Ok(())
}

fn row_per_click(site: &Site, links: &[Link]) -> Result<Connection> {
    let table = Connection::open(site.instance.folder().join("rows.db"))?;
    table.execute_batch(&format!(
        "PRAGMA cache_size = -500000; PRAGMA temp_store = MEMORY; BEGIN;
         CREATE TABLE clicks (link, time, bot, {}); CREATE INDEX clicks_by_link ON clicks (link, time)",
        DIMENSIONS.join(", ")
    ))?;
    history::generate(links, 1_000_000, |click| {
        let numbers = [1, click.second as i64, click.is_bot.into()].map(Value::from);
        let row = numbers.into_iter().chain(click.values.map(|value| Value::from(value.to_owned())));
        let insert = format!("INSERT INTO clicks VALUES (?, ?, ?{})", ", ?".repeat(DIMENSIONS.len()));
        Ok(table.prepare_cached(&insert)?.execute(params_from_iter(row)).map(drop)?)
    })?;
    table.execute_batch("COMMIT")?;
    Ok(table)
}

/// A daily series and five breakdowns. Returns the sum of all their counts.
fn group_rows(table: &Connection, conditions: &str) -> Result<i64> {
    let sum = |group: &str| {
        let mut query = table.prepare_cached(&format!(
            "SELECT {group}, count(*) FROM clicks WHERE link = 1 AND bot = 0{conditions} GROUP BY 1"
        ))?;
        Ok(query.query_map([], |row| row.get::<_, i64>(1))?.sum::<Result<i64, _>>()?)
    };
    ["time / 86400", "country", "device", "os", "browser", "referrer"].into_iter().map(sum).sum()
}

pub fn big_link(options: &Options) -> Result<()> {
    let site = Site::start(options)?;
    let (links, _) = site.seed(1, |_| json!({}))?;
    history::import(&site, &links, options.clicks)?;
    let stats = format!("links/{}/stats?", links[0].id);
    let month = stats.clone() + "from=2026-03-01&to=2026-03-31&tz=America/New_York&compare=true";
    report(
        &site,
        &[&stats, &(stats.clone() + &filters()), &(stats.clone() + "device=mobile"), &month, "clicks"],
    );
    finish(&site, &links[0], options.clicks)
}

pub fn workspace(options: &Options) -> Result<()> {
    let site = Site::start(options)?;
    let (links, _) = site.seed(100_000, |n| json!({"tags": [format!("tag{}", n % 100), "all"]}))?;
    history::import(&site, &links, options.clicks)?;
    let (filtered, link) = (format!("stats?{}", filters()), format!("links/{}/stats", links[777].id));
    let month = "stats?from=2026-03-01&to=2026-03-31&tz=America/New_York";
    report(
        &site,
        &[
            "stats",
            month,
            &filtered,
            "stats?tag=tag7",
            "stats?tag=all",
            "stats?domain=localhost",
            &link,
            "clicks",
            "links?sort=clicks",
        ],
    );
    finish(&site, &links[0], options.clicks)
}

/// Reports the disk, the export, how soon a click shows, the memory, and an erasure.
fn finish(site: &Site, link: &Link, clicks: u64) -> Result<()> {
    let size = match site.instance.store.postgres {
        Some(_) => {
            "SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relname LIKE 'click%' AND relkind = 'r'"
        }
        None => "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
    };
    println!("       disk: {:.1} bytes a click, with free pages", site.number(size)? as f64 / clicks as f64);
    let mut export = site.instance.command(&[], &["export", "--clicks"]);
    let start = Instant::now();
    ensure!(on_server_core(|| export.stdout(Stdio::null()).status())?.success());
    println!("     export: {:.1} s", start.elapsed().as_secs_f64());

    let (api, visitor, recent) = (site.api(), site.server.visitor(), "/api/v1/stats?from=2027-01-01");
    let delays = (1..=20).map(|count| {
        milliseconds(1, || {
            visitor.get(&format!("/{}", link.slug));
            wait_until("the click", || api.get(recent).json(200)["clicks"] == count);
        })
    });
    println!("  freshness: a click shows after at most {:.0} ms", delays.fold(0.0, f64::max));
    println!("     memory: {:.0} MB resident at the server's peak", memory(site.server.pid(), "VmHWM")?);
    let erase =
        || assert_eq!(api.send("DELETE", &format!("/api/v1/links/{}/clicks", link.id), "").status, 204);
    println!("      erase: {:.0} ms for one link", milliseconds(1, erase));
    Ok(())
}
