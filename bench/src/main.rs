//! Brevi's benchmarks. The server and its database get one core, and the load gets another.

mod accounts;
mod backups;
mod cluster;
mod creates;
mod grpc;
mod history;
mod levels;
mod lists;
mod load;
mod machine;
mod moving;
mod nginx;
mod redirects;
mod rounds;
mod screening;
mod services;
mod site;
mod smart;
mod soak;
mod stats;
mod tls;
mod traffic;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use crate::traffic::Kind;

#[derive(Clone, Copy, ValueEnum)]
enum Benchmark {
    /// Redirects over 100,000 links, beside nginx
    Redirects,
    /// The same for five minutes, with thousands of agents, addresses and referrers
    Visitors,
    /// The same with an agent, a referrer and a campaign that are new in every request
    Flood,
    /// The same with a new connection for each request
    Connections,
    /// A flood of unknown slugs, beside nginx
    Unknown,
    /// Links with ten rules, beside plain links
    Rules,
    /// Links on 1,000 domains, beside links on the main one
    Domains,
    /// Synced creates over REST, beside a bare SQLite loop
    Creates,
    /// 1,000,000 links: bulk create, start-up, memory, and redirects beside nginx
    Million,
    /// Redirects at fixed rates, alone and beside heavy work, and 1,000 creates at once
    Levels,
    /// Half an hour of mixed work, with the memory after each minute
    Soak,
    /// One call at a time through each interface, among --links links
    Lists,
    /// A feed of 1,000,000 entries: creates, memory, and a rescan of 1,000,000 links under redirects
    Screening,
    /// Redirects over TLS, beside nginx over TLS
    Tls,
    /// Visits and creates over gRPC, beside HTTP/1.1
    Grpc,
    /// A backup and a restore of 1,000,000 links with 10,000,000 clicks
    Backup,
    /// An import and an export of 1,000,000 links
    Moving,
    /// Logins, key checks and the admins' lists, with 100,000 users
    Accounts,
    /// Statistics of a link with 1,000,000 clicks, beside a row-per-click SQLite table
    Stats,
    /// Statistics and disk of a link with 10,000,000 clicks
    BigLink,
    /// Statistics and disk of a workspace with 100,000 links and 10,000,000 clicks
    Workspace,
    /// Cached redirects with PostgreSQL, Valkey and RabbitMQ, beside those on SQLite
    Cluster,
    /// First visits, answered by the primary, a replica and Valkey
    Tiers,
    /// Creates with the services, synced and deferred, beside PostgreSQL alone
    ClusterCreates,
    /// A worker's clicks a second, from the queue to the end of the fold
    Worker,
    /// The time for an edit to reach three nodes, with Valkey and without
    Edits,
    /// The long fault test, on both cores. A round has each fault once
    Faults,
}

#[derive(Parser)]
pub struct Options {
    benchmark: Benchmark,
    /// Use a throwaway PostgreSQL, on the server's core, in place of SQLite
    #[arg(long)]
    postgres: bool,
    /// How many times each side takes its turn [default: as in docs/performance.md]
    #[arg(long)]
    rounds: Option<usize>,
    /// The length of a turn
    #[arg(long, default_value_t = 2)]
    seconds: u64,
    /// How many links `lists` has
    #[arg(long, default_value_t = 1_000_000)]
    links: usize,
    /// How many clicks `big-link` and `workspace` have
    #[arg(long, default_value_t = 10_000_000)]
    clicks: u64,
    /// The seed of the fault test
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn main() -> Result<()> {
    let options = Options::parse();
    if !matches!(options.benchmark, Benchmark::Faults) {
        machine::take_load_core()?;
    }
    match options.benchmark {
        Benchmark::Redirects => redirects::run(&options, Kind::Steady),
        Benchmark::Visitors => redirects::run(&options, Kind::Visitors),
        Benchmark::Flood => redirects::run(&options, Kind::Flood),
        Benchmark::Connections => redirects::run(&options, Kind::NewConnections),
        Benchmark::Unknown => redirects::run(&options, Kind::UnknownSlugs),
        Benchmark::Rules => smart::rules(&options),
        Benchmark::Domains => smart::domains(&options),
        Benchmark::Creates => creates::run(&options),
        Benchmark::Million => redirects::million(&options),
        Benchmark::Accounts => accounts::run(&options),
        Benchmark::Screening => screening::run(&options),
        Benchmark::Tls => tls::run(&options),
        Benchmark::Grpc => grpc::run(&options),
        Benchmark::Moving => moving::run(&options),
        Benchmark::Backup => backups::run(&options),
        Benchmark::Levels => levels::run(&options),
        Benchmark::Soak => soak::run(&options),
        Benchmark::Lists => lists::run(&options),
        Benchmark::Stats => stats::beside_rows(&options),
        Benchmark::BigLink => stats::big_link(&options),
        Benchmark::Workspace => stats::workspace(&options),
        Benchmark::Cluster => cluster::redirects(&options),
        Benchmark::Tiers => cluster::tiers(&options),
        Benchmark::ClusterCreates => cluster::creates(&options),
        Benchmark::Worker => cluster::worker(&options),
        Benchmark::Edits => cluster::edits(&options),
        Benchmark::Faults => cluster::faults(&options),
    }
}
