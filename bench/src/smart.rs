//! Links with rules, and links on many domains, beside plain links on the same server.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use crate::site::Site;
use crate::traffic::{Kind, Visits, destination, host};
use crate::{Options, load, rounds};

const LINKS: usize = 50_000;
const DOMAINS: usize = 1000;

/// Every trait is looked up and every rule is tried, since none matches any of the visitors.
fn ten_rules(number: usize) -> Value {
    let conditions = [
        json!({"country": ["DE", "AT", "CH"], "os": ["KaiOS"]}),
        json!({"country": {"not": ["US", "CA"]}, "browser": ["Vivaldi"]}),
        json!({"device": ["tablet"], "os": ["Tizen"]}),
        json!({"os": ["HarmonyOS", "webOS"]}),
        json!({"browser": ["Opera", "Silk"]}),
        json!({"language": ["sv", "nb", "da"]}),
        json!({"language": ["pt-PT"], "device": ["mobile"]}),
        json!({"referrer": ["partner.example", "ads.example"]}),
        json!({"query": {"promo": ["*"]}}),
        json!({"time": {"from": "2020-01-01T00:00:00Z", "to": "2020-02-01T00:00:00Z"}}),
    ];
    json!({"rules": Vec::from_iter(conditions.into_iter().zip(1..).map(|(when, rule)| json!({"when": when, "url": destination(number + rule)})))})
}

pub fn rules(options: &Options) -> Result<()> {
    beside_plain(options, &Site::start(options)?, ten_rules)
}

pub fn domains(options: &Options) -> Result<()> {
    let site = Site::start(options)?;
    let api = site.api();
    (0..DOMAINS)
        .for_each(|number| drop(api.post("/api/v1/domains", &json!({"host": host(number)})).json(201)));
    beside_plain(options, &site, |number| json!({"domain": host(number % DOMAINS)}))
}

fn beside_plain(options: &Options, site: &Site, fields: impl Fn(usize) -> Value) -> Result<()> {
    let (plain, other) = (site.seed(LINKS, |_| json!({}))?.0, site.seed(LINKS, fields)?.0);
    let (mut plain, mut other, mut served) =
        (Visits::new(Kind::Visitors, &plain), Visits::new(Kind::Visitors, &other), 0);
    for visits in [&mut plain, &mut other] {
        visits.unvisited = Some(0..visits.links());
        served += load::run(site.server.address, visits, Duration::from_secs(600))?.requests;
        visits.unvisited = None;
    }
    let turn =
        |visits: &mut Visits| load::run(site.server.address, visits, Duration::from_secs(options.seconds));
    let baseline = || turn(&mut plain).inspect(|turn| served += turn.requests);
    let answered = rounds::compare(options.rounds.unwrap_or(20), "plain", baseline, || turn(&mut other))?;
    site.check_clicks(served + answered)
}
