//! `brevi export`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use brevi_engine::{ClickFilter, Format};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{Store, Workspace, on_store};
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Export {
    /// Export the workspace's clicks, in place of its links
    #[arg(long)]
    clicks: bool,
    /// CSV, or JSON Lines
    #[arg(long, default_value = "csv", value_parser = PossibleValuesParser::new(["csv", "jsonl"]).map(format))]
    format: Format,
    #[command(flatten)]
    workspace: Workspace,
}

fn format(name: String) -> Format {
    if name == "csv" { Format::Csv } else { Format::Jsonl }
}

async fn write_all(mut next: impl AsyncFnMut() -> brevi_engine::Result<Option<Vec<u8>>>) -> Result<()> {
    while let Some(part) = next().await? {
        io::stdout().write_all(&part)?;
    }
    Ok(io::stdout().flush()?)
}

impl Export {
    pub async fn run(self, settings: &Settings) -> Result<ExitCode> {
        on_store(settings, Store::MustExist, async |engine| {
            let caller = engine.operator(&self.workspace.name).await?;
            if self.clicks {
                let mut export = engine.export_clicks(&caller, ClickFilter::default(), self.format).await?;
                write_all(async || export.next().await).await?;
            } else {
                let mut export = engine.export_links(&caller, self.format)?;
                write_all(async || export.next().await).await?;
            }
            Ok(ExitCode::SUCCESS)
        })
        .await
    }
}
