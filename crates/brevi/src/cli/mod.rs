//! The command line. Results go to standard output, and everything else to standard error.

mod admin;
mod backup;
mod dead_letters;
mod demo;
mod doctor;
mod export;
mod import;
mod key;
mod lines;
mod manuals;
mod migrate;
mod serve;
mod shorten;
mod user;

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, bail};
use brevi_engine::{Engine, Page, Paging};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::settings::{self, Settings, Sources};
use crate::telemetry::{logs, traces};

/// A URL shortener that you host yourself.
#[derive(Parser)]
#[command(name = "brevi", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server until it gets SIGTERM or Ctrl-C
    Serve(serve::Serve),
    /// Manage API keys
    #[command(subcommand)]
    Key(key::Key),
    /// Manage users
    #[command(subcommand)]
    User(user::User),
    #[command(flatten)]
    Admin(admin::Admin),
    /// Shorten a URL and print the short one
    Shorten(shorten::Shorten),
    /// Import links or clicks. What is there already is not added again
    Import(import::Import),
    /// Write to standard output what `import` reads
    Export(export::Export),
    #[command(flatten)]
    Backup(backup::Backup),
    /// Check the settings and the services, and say how to mend what is wrong
    Doctor,
    /// Copy the whole instance from SQLite to an empty PostgreSQL database, and verify the copy
    Migrate(migrate::Migrate),
    /// See to the messages in RabbitMQ that no worker could store
    #[command(subcommand)]
    DeadLetters(dead_letters::DeadLetters),
    /// Fill an empty instance with made-up links and clicks
    Demo(demo::Demo),
    #[command(flatten)]
    Manuals(manuals::Manuals),
}

/// The workspace that a command acts in.
#[derive(clap::Args)]
pub struct Workspace {
    /// The workspace to act in
    #[arg(long = "workspace", value_name = "NAME", default_value = "default")]
    name: String,
}

/// The commands, without the flags for settings.
pub fn commands() -> clap::Command {
    Cli::command()
}

pub fn run() -> ExitCode {
    let arguments = commands().args(settings::flags()).get_matches();
    let cli = Cli::from_arg_matches(&arguments).unwrap_or_else(|error| error.exit());
    let outcome = Sources::gather(&arguments).and_then(|sources| {
        let settings = Settings::read(&sources)?;
        let _telemetry = match cli.command {
            Command::Serve(_) => Some((logs::start(&settings), traces::start(&settings)?)),
            _ => {
                logs::start_plain(&settings);
                None
            }
        };
        let runtime = crate::server::runtime()?;
        let outcome = runtime.block_on(async {
            match cli.command {
                Command::Serve(serve) => serve.run(&settings).await,
                Command::Key(key) => key.run(&settings).await,
                Command::User(user) => user.run(&settings).await,
                Command::Shorten(shorten) => {
                    shorten.check_usage();
                    on_store(&settings, Store::MayBeNew, async |engine| shorten.run(engine).await).await
                }
                Command::Admin(admin) => admin.run(&settings).await,
                Command::Demo(demo) => {
                    on_store(&settings, Store::MayBeNew, async |engine| demo.run(engine).await).await
                }
                Command::Import(import) => import.run(&settings).await,
                Command::Export(export) => export.run(&settings).await,
                Command::Backup(backup) => backup.run(&settings).await,
                Command::Doctor => doctor::run(&settings).await,
                Command::Manuals(manuals) => manuals.run(),
                Command::Migrate(migrate) => migrate.run(&settings).await,
                Command::DeadLetters(letters) => {
                    on_store(&settings, Store::MustExist, async |engine| letters.run(engine).await).await
                }
            }
        });
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|error| {
        let message =
            error.downcast_ref().map_or_else(|| format!("{error:#}"), brevi_engine::Error::for_operator);
        tell(format_args!("error: {message}"));
        ExitCode::FAILURE
    })
}

#[derive(PartialEq, Eq)]
enum Store {
    MayBeNew,
    MustExist,
    /// An empty one in this folder, in place of the one that the settings name.
    Trial(std::path::PathBuf),
}

/// Runs `command` on the store that the settings name, whether or not a server is using it.
async fn on_store(
    settings: &Settings,
    store: Store,
    command: impl AsyncFnOnce(&Arc<Engine>) -> Result<ExitCode>,
) -> Result<ExitCode> {
    let mut config = settings.for_command()?;
    match &store {
        Store::MayBeNew => {}
        Store::MustExist => require_store(settings).await?,
        Store::Trial(folder) => config.storage = brevi_engine::Storage::Folder(folder.clone()),
    }
    let engine = Engine::open(config).await?;
    if engine.is_new() && store == Store::MayBeNew {
        tell(format_args!("Made a new store in {}.", store_name(settings)));
    }
    let outcome = command(&engine).await;
    engine.stop().await?;
    outcome
}

async fn require_store(settings: &Settings) -> Result<()> {
    if !settings.storage().exists().await? {
        bail!("there is no store in {}; check BREVI_DATA_DIR and BREVI_DATABASE_URL", store_name(settings));
    }
    Ok(())
}

fn store_name(settings: &Settings) -> String {
    match settings.database_url {
        Some(_) => "PostgreSQL".into(),
        None => std::path::absolute(&settings.data_dir)
            .as_ref()
            .unwrap_or(&settings.data_dir)
            .display()
            .to_string(),
    }
}

/// Prints every item of a list, as a line of JSON each.
async fn print_list<T: serde::Serialize>(
    read: impl AsyncFn(Paging) -> brevi_engine::Result<Page<T>>,
) -> Result<()> {
    let mut cursor = None;
    loop {
        let page = read(Paging { limit: Some(1000), cursor }).await?;
        page.items.iter().try_for_each(|item| writeln!(io::stdout(), "{}", serde_json::json!(item)))?;
        let Some(next) = page.next_cursor else { return Ok(()) };
        cursor = Some(next);
    }
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic when nobody listens.
fn tell(message: impl std::fmt::Display) {
    let _ = writeln!(io::stderr().lock(), "{message}");
}
