//! A release build of Brevi with default settings, on the server's core.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use brevi_testkit::{Client, Instance, Server, Store, wait_until};
use serde_json::{Value, json};

use crate::Options;
use crate::machine::on_server_core;
use crate::traffic::destination;

pub struct Link {
    pub id: String,
    pub host: String,
    pub slug: String,
    pub url: String,
}

pub struct Site {
    pub server: Server,
    pub instance: Instance,
    pub key: String,
}

pub fn program() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name("../brevi"))
}

impl Site {
    pub fn start(options: &Options) -> Result<Self> {
        Self::on(on_server_core(if options.postgres { Store::postgres } else { Store::sqlite }))
    }

    pub fn on(store: Store) -> Result<Self> {
        Ok(Self::of(Instance::new(program()?, store)))
    }

    pub fn of(instance: Instance) -> Self {
        on_server_core(|| Self { key: instance.admin_key(), server: instance.serve(), instance })
    }

    pub fn api(&self) -> Client {
        self.server.client(&self.key)
    }

    /// Stops the server and starts another. Returns when the new one was started.
    pub fn restart(&mut self) -> Result<Instant> {
        ensure!(self.server.stop() == Some(0), "the server did not stop cleanly: {}", self.server.log());
        let start = Instant::now();
        self.server = on_server_core(|| self.instance.serve());
        Ok(start)
    }

    /// Makes links in bulk, with `extra` fields for each number. Returns them and the time that the server took.
    pub fn seed(&self, count: usize, extra: impl Fn(usize) -> Value) -> Result<(Vec<Link>, Duration)> {
        let (api, mut links, mut elapsed) = (self.api(), Vec::new(), Duration::ZERO);
        for first in (0..count).step_by(10_000) {
            let batch = (first..count.min(first + 10_000)).map(|number| {
                let mut link = extra(number);
                link["url"] = link.get("url").cloned().unwrap_or_else(|| destination(number).into());
                link
            });
            let body = json!({"links": Vec::from_iter(batch)}).to_string();
            let start = Instant::now();
            let reply = api.send("POST", "/api/v1/links/bulk", body);
            elapsed += start.elapsed();
            for result in reply.json(200)["results"].as_array().context("no results")? {
                let field = |name: &str| Some(result["link"][name].as_str()?.to_owned());
                let link = || {
                    Some(Link {
                        id: field("id")?,
                        host: field("domain")?.split(':').next()?.into(),
                        slug: field("slug")?,
                        url: field("url")?,
                    })
                };
                links.push(link().with_context(|| result.to_string())?);
            }
        }
        // The keys of an nginx map must differ in more than case, which a few in a million do not.
        let mut seen = HashSet::new();
        links.retain(|link| seen.insert(link.slug.to_lowercase()));
        Ok((links, elapsed))
    }

    /// Fails unless exactly `redirects` clicks have been stored since the server started.
    pub fn check_clicks(&self, redirects: u64) -> Result<()> {
        let api = self.api();
        wait_until("the clicks to be stored", || {
            api.get("/metrics").status == 200 && api.metric("brevi_clicks_buffered") == 0
        });
        let (stored, dropped) =
            (api.metric("brevi_clicks_stored_total"), api.metric("brevi_clicks_dropped_total"));
        let (start, counted) = (Instant::now(), self.counted());
        println!(
            " statistics: {} ms for today's clicks, before their runs are merged into one",
            start.elapsed().as_millis()
        );
        println!(
            "     clicks: {redirects} redirects, {stored} stored, {dropped} dropped, {counted} in the statistics"
        );
        ensure!(stored == redirects && counted == redirects, "clicks were lost");
        Ok(())
    }

    /// The visits in the workspace's statistics, by people and bots.
    pub fn counted(&self) -> u64 {
        let stats = self.api().get("/api/v1/stats").json(200);
        ["clicks", "bots"].iter().filter_map(|name| stats[name].as_u64()).sum()
    }

    /// Asks the clicks' database for one number.
    pub fn number(&self, query: &str) -> Result<i64> {
        Ok(match &self.instance.store.postgres {
            Some(server) => server.run(query).parse()?,
            None => rusqlite::Connection::open(self.instance.folder().join("brevi-data/clicks.db"))?
                .query_one(query, [], |row| row.get(0))?,
        })
    }
}
