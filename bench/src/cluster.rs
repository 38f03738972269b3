//! What the services cost and bring: cached redirects, cold misses, creates, workers and edits.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use brevi_testkit::{Instance, Server, Store, Valkey, faults, wait_until};
use serde_json::json;

use crate::creates::Creates;
use crate::machine::{on_server_core, process_time, server_core_time};
use crate::redirects::UNFOLDED;
use crate::services::{Cluster, node};
use crate::site::{Link, Site, program};
use crate::traffic::{Kind, Visits};
use crate::{Options, load, rounds};

const LINKS: usize = 100_000;

fn visit_each(server: &Server, links: &[Link]) -> Result<load::Turn> {
    let mut visits = Visits::new(Kind::Steady, links);
    visits.unvisited = Some(0..links.len());
    load::run(server.address, &mut visits, Duration::from_secs(600))
}

/// Neither side is frozen, since that would look like an outage. Its time between turns counts against it.
pub fn redirects(options: &Options) -> Result<()> {
    let (embedded, cluster) = (Site::start(options)?, Cluster::start("all")?);
    let mut sides = Vec::new();
    for site in [&embedded, &cluster.site] {
        let (links, _) = site.seed(LINKS, |_| json!({}))?;
        sides.push((site, Visits::new(Kind::Steady, &links), visit_each(&site.server, &links)?.requests, 0));
    }
    wait_for_events(&cluster.site)?;
    let times = || [process_time(embedded.server.pid()), process_time(cluster.site.server.pid())];
    let (before, mut elapsed) = (times(), [Duration::ZERO; 2]);
    for _ in 0..options.rounds.unwrap_or(20) {
        for ((site, visits, _, requests), elapsed) in sides.iter_mut().zip(&mut elapsed) {
            let turn = load::run(site.server.address, visits, Duration::from_secs(options.seconds))?;
            (*requests, *elapsed) = (*requests + turn.requests, *elapsed + turn.elapsed);
        }
    }
    let mut rates = Vec::new();
    for ((((site, _, cold, requests), before), after), elapsed) in
        sides.into_iter().zip(before).zip(times()).zip(elapsed)
    {
        let (name, time) = (["embedded", "cluster"][rates.len()], (after? - before?).as_secs_f64());
        println!(
            "{name:>11}: {:.0} a second of the node's CPU; {:.0} a second",
            requests as f64 / time,
            requests as f64 / elapsed.as_secs_f64()
        );
        rates.push(requests as f64 / time);
        wait_until("the queue to be read", || site.counted() >= cold + requests);
        site.check_clicks(cold + requests)?;
    }
    println!("      ratio: {:.2}", rates[1] / rates[0]);
    Ok(())
}

fn wait_for_events(site: &Site) -> Result<()> {
    while site.number("SELECT (SELECT max(position) FROM changes) - position FROM event_cursor")? > 0 {
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

pub fn tiers(options: &Options) -> Result<()> {
    let store = on_server_core(Store::postgres);
    let (replica, valkey) =
        on_server_core(|| (store.postgres.as_ref().map(|primary| primary.replica()), Valkey::start()));
    let site = Site::on(store)?;
    let (links, _) = site.seed(LINKS, |_| json!({}))?;
    let (replica_url, valkey_url) =
        (replica.as_ref().map(|replica| replica.url()).unwrap_or_default(), valkey.url());
    let ways: [(_, _, &[&str]); 4] = [
        ("the primary", "primary", &[]),
        ("a replica", "replica", &["--database-replica-urls", &replica_url]),
        ("the primary, filling Valkey", "primary", &["--redis-url", &valkey_url]),
        ("Valkey", "valkey", &["--redis-url", &valkey_url]),
    ];
    let mut turns = ways.map(|_| Vec::new());
    for _ in 0..options.rounds.unwrap_or(3) {
        valkey.run(&["FLUSHALL"]);
        for ((_, tier, settings), turns) in ways.iter().zip(&mut turns) {
            let server = node(&site.instance, &[&["--role", "redirect"], *settings].concat());
            turns.push(visit_each(&server, &links)?);
            let answered =
                server.client(&site.key).metric(&format!("brevi_cache_hits_total{{tier=\"{tier}\"}}"));
            ensure!(answered * 100 >= links.len() as u64 * 99, "the {tier} answered only {answered} lookups");
        }
    }
    for ((name, ..), turns) in ways.iter().zip(turns) {
        println!("{name:>27}: {}", rounds::describe(&rounds::total(&turns)));
    }
    let memory = valkey.run(&["INFO", "memory"]);
    println!(
        "     Valkey: {}",
        memory.lines().find(|line| line.starts_with("used_memory_human")).unwrap_or_default()
    );
    println!(
        " PostgreSQL: {} bytes a link",
        site.number("SELECT pg_database_size(current_database())")? / LINKS as i64
    );
    Ok(())
}

/// Each turn is followed by the time that its links take to be stored and their events to be published.
pub fn creates(options: &Options) -> Result<()> {
    let (plain, cluster) = (Site::on(on_server_core(Store::postgres))?, Cluster::start("all")?);
    let mut sides = [
        ("PostgreSQL alone", &plain, false),
        ("with both services", &cluster.site, false),
        ("deferred", &cluster.site, true),
    ]
    .map(|(name, site, is_deferred)| (name, site, is_deferred, Vec::new(), Duration::ZERO));
    let mut made = 0;
    for _ in 0..options.rounds.unwrap_or(10) {
        for (_, site, is_deferred, turns, whole) in &mut sides {
            let stored = || site.number("SELECT links FROM workspaces");
            let (before, start, mut creates) =
                (stored()?, Instant::now(), Creates { key: &site.key, made, is_deferred: *is_deferred });
            let turn = load::run(site.server.address, &mut creates, Duration::from_secs(options.seconds))?;
            wait_until("the links to be stored", || {
                stored().is_ok_and(|links| links == before + turn.requests as i64)
            });
            if !std::ptr::eq(*site, &plain) {
                wait_for_events(site)?;
            }
            (made, *whole) = (creates.made, *whole + start.elapsed());
            turns.push(turn);
        }
    }
    for (name, _, _, turns, whole) in sides {
        let total = rounds::total(&turns);
        println!(
            "{name:>18}: {}; {:.0}/s with what follows",
            rounds::describe(&total),
            total.requests as f64 / whole.as_secs_f64()
        );
    }
    Ok(())
}

/// A backlog of varied clicks, from the queue to the end of the fold.
pub fn worker(options: &Options) -> Result<()> {
    let Cluster { site, .. } = &Cluster::start("api")?;
    let (links, _) = site.seed(LINKS, |_| json!({}))?;
    let mut first = node(&site.instance, &["--role", "worker"]);
    wait_for_events(site)?;
    first.stop();
    let duration = Duration::from_secs(options.seconds * options.rounds.unwrap_or(30) as u64);
    let clicks = load::run(site.server.address, &mut Visits::new(Kind::Visitors, &links), duration)?.requests;
    wait_until("the clicks to be queued", || site.api().metric("brevi_clicks_buffered") == 0);
    ensure!(site.number(UNFOLDED)? == 0, "some clicks did not go through the queue");
    let (start, core_start, worker) =
        (Instant::now(), server_core_time()?, node(&site.instance, &["--role", "worker"]));
    // Less than a fold's worth is left to wait for more.
    let folded = || site.number("SELECT coalesce(sum(records), 0) FROM click_runs WHERE job_id IS NULL");
    while folded()? + 250_000 <= clicks as i64 {
        std::thread::sleep(Duration::from_millis(200));
    }
    let (elapsed, core, folded) =
        (start.elapsed().as_secs_f64(), server_core_time()? - core_start, folded()? as f64);
    println!(
        "     worker: {folded} clicks at {:.0} a second, with PostgreSQL and RabbitMQ on its core ({:.0}% busy); {:.0} a second of its own CPU",
        folded / elapsed,
        core.as_secs_f64() / elapsed * 100.0,
        folded / process_time(worker.pid())?.as_secs_f64(),
    );
    wait_until("the queue to be read", || site.counted() >= clicks);
    site.check_clicks(clicks)
}

/// From sending an edit to one node until two others, which had the link cached, have both shown it.
pub fn edits(options: &Options) -> Result<()> {
    let (program, valkey) = (program()?, on_server_core(Valkey::start));
    for (name, settings) in [("with Valkey", vec!["--redis-url", &valkey.url()]), ("without", Vec::new())] {
        let instance = Instance::new(&program, on_server_core(Store::postgres));
        let (key, nodes) = (instance.admin_key(), [(); 3].map(|()| node(&instance, &settings)));
        let (api, visitors) = (nodes[0].client(&key), nodes.each_ref().map(Server::visitor));
        let link = api.post("/api/v1/links", &json!({"url": "https://example.com/", "slug": "a"})).json(201);
        let (path, mut times) =
            (format!("/api/v1/links/{}", link["id"].as_str().unwrap_or_default()), Vec::new());
        for number in 0..options.rounds.unwrap_or(500) {
            // At no set point between two polls of the log.
            std::thread::sleep(Duration::from_millis(rand::random_range(10..110)));
            visitors.iter().for_each(|visitor| drop(visitor.get("/a")));
            let (url, start) = (format!("https://example.com/{number}"), Instant::now());
            api.send("PATCH", &path, json!({"url": url}).to_string()).json(200);
            for visitor in &visitors {
                while visitor.get("/a").header("location") != url {
                    std::thread::sleep(Duration::from_micros(200));
                }
            }
            times.push(start.elapsed().as_secs_f64() * 1e3);
        }
        times.sort_by(f64::total_cmp);
        let at = |percent: usize| times[(times.len() - 1) * percent / 100];
        println!("{name:>11}: median {:.1} ms, p99 {:.1} ms, most {:.1} ms", at(50), at(99), at(100));
    }
    Ok(())
}

pub fn faults(options: &Options) -> Result<()> {
    let history = faults::run(&program()?, options.seed, options.rounds.unwrap_or(10));
    let violations = faults::check(&history);
    println!("{history}");
    violations.iter().for_each(|violation| println!("{violation}"));
    ensure!(violations.is_empty(), "a guarantee was broken");
    Ok(())
}
