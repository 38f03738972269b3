//! `brevi import`.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use brevi_engine::{DateOrder, ImportOptions};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{Store, Workspace, on_store, tell};
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Import {
    /// A CSV or JSON Lines file, or `-` for standard input
    file: PathBuf,
    /// The file holds clicks, of links that exist already
    #[arg(long, required = true)]
    clicks: bool,
    /// Check every row, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// The file's encoding, such as windows-1252 [default: UTF-8, or what a byte-order mark says]
    #[arg(long, value_name = "E")]
    encoding: Option<String>,
    /// Whether a date such as 03/04/2026 has its day or its month first
    #[arg(long, value_name = "ORDER", value_parser = PossibleValuesParser::new(["dmy", "mdy"]).map(date_order))]
    date_order: Option<DateOrder>,
    #[command(flatten)]
    workspace: Workspace,
}

fn date_order(name: String) -> DateOrder {
    if name == "dmy" { DateOrder::DayFirst } else { DateOrder::MonthFirst }
}

impl Import {
    pub async fn run(self, settings: &Settings) -> Result<ExitCode> {
        let input: Box<dyn Read + Send> = match self.file.to_str() {
            Some("-") => Box::new(io::stdin()),
            _ => Box::new(
                File::open(&self.file).with_context(|| format!("cannot open {}", self.file.display()))?,
            ),
        };
        let options =
            ImportOptions { encoding: self.encoding, date_order: self.date_order, dry_run: self.dry_run };
        on_store(settings, Store::MustExist, async |engine| {
            let caller = engine.operator(&self.workspace.name).await?;
            let refuse = |line, reason: &str| tell(format_args!("line {line}: {reason}"));
            let report = engine.import_clicks(&caller, input, options, refuse).await?;
            if !report.ignored_columns.is_empty() {
                tell(format_args!(
                    "These columns were not used: {:?}",
                    Vec::from_iter(&report.ignored_columns)
                ));
            }
            let clicks = match self.dry_run {
                true => format!("{} clicks can be read (nothing was changed)", report.clicks),
                false => {
                    format!("{} clicks added, {} already there", report.added, report.clicks - report.added)
                }
            };
            writeln!(io::stdout(), "{clicks}, {} rows refused", report.refused_rows)?;
            Ok(if report.refused_rows == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
        })
        .await
    }
}
