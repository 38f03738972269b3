//! `brevi migrate`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, anyhow, bail};
use brevi_engine::copy_to_postgres;

use super::{require_store, tell};
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Migrate {
    /// The `postgres://` URL of the database. Stop the server first
    #[arg(long, value_name = "URL")]
    to: String,
}

impl Migrate {
    pub async fn run(self, settings: &Settings) -> Result<ExitCode> {
        // clap would repeat a bad value, with its password.
        let url = self.to.parse().map_err(|error| anyhow!("--to is not valid: {error}"))?;
        if settings.database_url.is_some() {
            bail!("this copies from SQLite; leave BREVI_DATABASE_URL unset until it has finished");
        }
        require_store(settings).await?;
        let report = |table: &str, rows| {
            if rows > 0 {
                tell(format_args!("{table}: {rows} copied and compared"));
            }
        };
        copy_to_postgres(&settings.data_dir, url, report).await?;
        writeln!(
            io::stdout(),
            "The copy is complete. Set BREVI_DATABASE_URL to that URL before you start a server."
        )?;
        Ok(ExitCode::SUCCESS)
    }
}
