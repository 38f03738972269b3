//! Mixed work for a long time, to show that memory and open files level off.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use serde_json::json;

use crate::Options;
use crate::load::{self, Pace};
use crate::machine::memory;
use crate::site::Site;
use crate::traffic::{Kind, Visits, destination};

const PACE: Pace = Pace { connections: 64, per_second: Some(5000) };
/// With their seconds of each minute.
const PHASES: [(Kind, u64); 4] =
    [(Kind::Visitors, 45), (Kind::Flood, 5), (Kind::UnknownSlugs, 5), (Kind::NewConnections, 5)];

/// A minute of one user's day. Returns how many visits it made.
fn work(site: &Site, minute: usize) -> u64 {
    let (api, visitor, start) = (site.api(), site.server.visitor(), Instant::now());
    let mut visits = 0;
    for number in (1_000_000 * minute..).take_while(|_| start.elapsed().as_secs() < 58) {
        let link =
            api.post("/api/v1/links", &json!({"url": destination(number), "tags": ["soak"]})).json(201);
        let path = format!("/api/v1/links/{}", link["id"].as_str().unwrap_or_default());
        api.send("PATCH", &path, json!({"title": format!("Story {number}")}).to_string()).json(200);
        assert_eq!(visitor.get(&format!("/{}", link["slug"].as_str().unwrap_or_default())).status, 302);
        visits += 1;
        api.get(&format!("/api/v1/links?q=story+{number}")).json(200);
        let heavy = ["/api/v1/stats", "/api/v1/links/export", "/api/v1/clicks", "/metrics"];
        for path in heavy.into_iter().filter(|_| number.is_multiple_of(500)) {
            assert_eq!(api.get(path).status, 200, "{path}");
        }
        if number.is_multiple_of(2) {
            assert_eq!(api.send("DELETE", &path, "").status, 204);
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    visits
}

pub fn run(options: &Options) -> Result<()> {
    let site = Site::start(options)?;
    let (links, _) = site.seed(20_000, |_| json!({}))?;
    let mut phases = PHASES.map(|(kind, seconds)| (kind, Visits::new(kind, &links), seconds));
    let (pid, mut redirects) = (site.server.pid(), 0);
    for minute in 1..=options.rounds.unwrap_or(30) {
        std::thread::scope(|scope| {
            let user = scope.spawn(|| work(&site, minute));
            for (kind, visits, seconds) in &mut phases {
                let (turn, _) =
                    load::run_at(PACE, site.server.address, visits, Duration::from_secs(*seconds))?;
                redirects += if *kind == Kind::UnknownSlugs { 0 } else { turn.requests };
            }
            redirects += user.join().map_err(|_| anyhow!("a call failed"))?;
            anyhow::Ok(())
        })?;
        let files = std::fs::read_dir(format!("/proc/{pid}/fd"))?.count();
        println!("  minute {minute:2}: {:.0} MB of heap, {files} open files", memory(pid, "RssAnon")?);
    }
    ensure!(!site.server.log().contains("ERROR"), "{}", site.server.log());
    site.check_clicks(redirects)
}
