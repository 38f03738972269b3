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
    /// Export the workspace's clicks
    #[arg(long, required = true)]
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

impl Export {
    pub async fn run(self, settings: &Settings) -> Result<ExitCode> {
        on_store(settings, Store::MustExist, async |engine| {
            let caller = engine.operator(&self.workspace.name).await?;
            let mut export = engine.export_clicks(&caller, ClickFilter::default(), self.format).await?;
            while let Some(part) = export.next().await? {
                io::stdout().write_all(&part)?;
            }
            Ok(ExitCode::SUCCESS)
        })
        .await
    }
}
