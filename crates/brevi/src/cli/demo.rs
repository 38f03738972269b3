//! `brevi demo`.

use std::fmt::Write;
use std::io::Cursor;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use brevi_engine::{Engine, ImportOptions, Link, LinkQuery};
use jiff::Timestamp;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde::Deserialize;

use super::tell;

const DAYS: i64 = 90;

#[derive(clap::Args)]
pub struct Demo {
    /// How many clicks to make up
    #[arg(long, default_value_t = 60_000, value_parser = clap::value_parser!(u32).range(..=5_000_000))]
    clicks: u32,
}

/// Each list has its commonest value first.
#[derive(Deserialize)]
struct Story {
    links: Vec<brevi_engine::NewLink>,
    /// A country, a city and a language.
    places: Vec<String>,
    /// A device, a system and a browser.
    agents: Vec<String>,
    referrers: Vec<String>,
}

/// The item at rank `n` is picked in proportion to 1/n.
fn pick<'a, T>(items: &'a [T], random: &mut SmallRng) -> &'a T {
    &items[((items.len() as f64 + 1.0).powf(random.random()) as usize - 1).min(items.len() - 1)]
}

impl Demo {
    pub async fn run(self, engine: &Arc<Engine>) -> Result<ExitCode> {
        let caller = engine.operator("default").await?;
        for status in [None, Some(brevi_engine::Status::Deleted)] {
            if !engine
                .list_links(&caller, true, LinkQuery { status, limit: Some(1), ..LinkQuery::default() })
                .await?
                .items
                .is_empty()
            {
                bail!(
                    "this instance has links already; give the demo an empty one, such as with --data-dir brevi-demo"
                );
            }
        }
        let mut story: Story = serde_json::from_str(include_str!("demo.json"))?;
        // Lists show the newest first.
        let made = engine.create_links(&caller, story.links.drain(..).rev().map(Ok).collect()).await?;
        let links =
            made.into_iter().rev().map(|made| made.map(|made| made.link)).collect::<Result<Vec<_>, _>>()?;
        let file = Cursor::new(story.clicks(&links[..links.len() - 1], self.clicks)?);
        let report = engine
            .import_clicks(&caller, file, ImportOptions::default(), |_, reason: &str| tell(reason))
            .await?;
        ensure!(report.refused_rows == 0, "some of the demo's clicks were refused");
        tell(format_args!(
            "Made up {} links and {} visits in the workspace `default`.",
            links.len(),
            report.added
        ));
        Ok(ExitCode::SUCCESS)
    }
}

impl Story {
    /// A click file. Traffic grows over the days, and dips at weekends.
    fn clicks(&self, links: &[Link], count: u32) -> Result<String> {
        let (mut random, now) = (SmallRng::seed_from_u64(1), Timestamp::now().as_second());
        let mut file = String::from(
            "slug,time,country,city,language,device,os,browser,referrer,source,utm_source,utm_medium,utm_campaign,rule,variant,visitor,bot\n",
        );
        let campaigns = [
            "newsletter,email,spring-sale",
            ",,",
            "social,post,spring-sale",
            "poster,print,open-day",
            "partner,banner,launch",
        ];
        for _ in 0..count {
            let second = loop {
                let second = now - random.random_range(0..DAYS * 86_400);
                let (day, growth) =
                    (second / 86_400, 1.0 - 0.6 * (now - second) as f64 / (DAYS * 86_400) as f64);
                let luck = SmallRng::seed_from_u64(day as u64).random_range(0.75..1.0);
                // 1970-01-03 was a Saturday.
                if random.random_bool(growth * luck * if matches!(day % 7, 2 | 3) { 0.6 } else { 1.0 }) {
                    break second;
                }
            };
            let (link, person) =
                (pick(links, &mut random), random.random_range(0..u64::from(count / 40 + 1)));
            let mut own = SmallRng::seed_from_u64(person);
            let (place, agent) = (pick(&self.places, &mut own), pick(&self.agents, &mut own));
            let is_scan = link.tags.iter().any(|tag| tag == "print") && random.random_bool(0.7);
            let (referrer, source) =
                if is_scan { ("", "qr") } else { (pick(&self.referrers, &mut random).as_str(), "link") };
            let way = if link.rules.is_empty() {
                ","
            } else {
                ["Headline test,Short", "Headline test,Long"].choose(&mut own).unwrap_or(&",")
            };
            let (campaign, is_bot) = (pick(&campaigns, &mut random), random.random_bool(0.07));
            writeln!(
                file,
                "{},{second},{place},{agent},{referrer},{source},{campaign},{way},p{person},{is_bot}",
                link.slug
            )?;
        }
        Ok(file)
    }
}
