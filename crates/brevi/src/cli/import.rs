//! `brevi import`.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use brevi_engine::{
    Caller, DateOrder, Engine, Field, ImportOptions, LinkImportOptions, LinkImportReport, Problem, Supply,
};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::ProgressBar;
use tempfile::NamedTempFile;

use super::{Store, Workspace, on_store, tell};
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Import {
    /// A spreadsheet, a list of URLs, or another shortener's dump or database; `-` for standard input; or the
    /// address of a running Shlink, with its key in SHLINK_API_KEY
    file: PathBuf,
    /// The file holds clicks, of links that exist already
    #[arg(long, conflicts_with_all = ["update", "into", "columns"])]
    clicks: bool,
    /// Check every row, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Change the links that differ from their rows
    #[arg(long)]
    update: bool,
    /// Put every link on this domain
    #[arg(long, value_name = "DOMAIN")]
    into: Option<String>,
    /// What a column holds, as in "Ziel=url", or "Ziel=" to leave it out
    #[arg(long = "column", value_name = "NAME=FIELD", value_parser = column)]
    columns: Vec<(String, Option<Field>)>,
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

fn column(text: &str) -> Result<(String, Option<Field>), String> {
    let (name, field) = text.rsplit_once('=').ok_or("it must be NAME=FIELD")?;
    Ok((name.into(), (!field.is_empty()).then(|| field.parse()).transpose()?))
}

fn tell_unused(columns: Vec<&String>) {
    if !columns.is_empty() {
        tell(format_args!("These columns were not used: {columns:?}"));
    }
}

impl Import {
    pub async fn run(self, settings: &Settings) -> Result<ExitCode> {
        let options = ImportOptions {
            encoding: self.encoding.clone(),
            date_order: self.date_order,
            dry_run: self.dry_run,
        };
        let operator = async |engine: &Arc<Engine>| engine.operator(&self.workspace.name).await;
        if self.clicks {
            let input = self.open()?;
            return on_store(settings, Store::MustExist, async |engine| {
                clicks(engine, operator(engine).await?, input, options).await
            })
            .await;
        }
        let (supply, _copy) = self.supply()?;
        let columns = self.columns.iter().cloned().collect();
        let options =
            LinkImportOptions { file: options, update: self.update, into: self.into.clone(), columns };
        // A dry run makes no store either, so where there is none it tries an empty one.
        let trial =
            (self.dry_run && !settings.storage().exists().await?).then(tempfile::tempdir).transpose()?;
        let store = trial.as_ref().map_or(Store::MayBeNew, |folder| Store::Trial(folder.path().into()));
        on_store(settings, store, async |engine| {
            links(engine, operator(engine).await?, supply, options).await
        })
        .await
    }

    fn open(&self) -> Result<Box<dyn Read + Send>> {
        Ok(match self.file.to_str() {
            Some("-") => Box::new(io::stdin()),
            _ => Box::new(
                File::open(&self.file).with_context(|| format!("cannot open {}", self.file.display()))?,
            ),
        })
    }

    /// What comes through a pipe is copied to a file, since some kinds are read twice.
    fn supply(&self) -> Result<(Supply, Option<NamedTempFile>)> {
        if let Some(url) =
            self.file.to_str().filter(|name| name.starts_with("http://") || name.starts_with("https://"))
        {
            let key = std::env::var("SHLINK_API_KEY")
                .context("to import from a running Shlink, set SHLINK_API_KEY")?;
            return Ok((Supply::Shlink(url.parse().context("the address is not a URL")?, key), None));
        }
        let mut input = self.open()?;
        if self.file.to_str() != Some("-") && self.file.is_file() {
            return Ok((Supply::File(self.file.clone()), None));
        }
        let mut copy = NamedTempFile::new()?;
        io::copy(&mut input, &mut copy).with_context(|| format!("cannot read {}", self.file.display()))?;
        Ok((Supply::File(copy.path().into()), Some(copy)))
    }
}

async fn clicks(
    engine: &Arc<Engine>,
    caller: Caller,
    input: Box<dyn Read + Send>,
    options: ImportOptions,
) -> Result<ExitCode> {
    let (refuse, is_dry) =
        (|line, reason: &str| tell(format_args!("line {line}: {reason}")), options.dry_run);
    let report = engine.import_clicks(&caller, input, options, refuse).await?;
    tell_unused(report.ignored_columns.iter().collect());
    let clicks = match is_dry {
        true => format!("{} clicks can be read (nothing was changed)", report.clicks),
        false => format!("{} clicks added, {} already there", report.added, report.clicks - report.added),
    };
    writeln!(io::stdout(), "{clicks}, {} rows refused", report.refused_rows)?;
    Ok(ExitCode::from(u8::from(report.refused_rows > 0)))
}

async fn links(
    engine: &Arc<Engine>,
    caller: Caller,
    supply: Supply,
    options: LinkImportOptions,
) -> Result<ExitCode> {
    let (bar, is_dry) = (
        ProgressBar::new(1000)
            .with_style(indicatif::ProgressStyle::with_template("{wide_bar} {percent}% {msg}")?),
        options.file.dry_run,
    );
    let shown = bar.clone();
    let watch = move |report: &LinkImportReport, problems: &[Problem]| {
        for Problem { line, slug, reason } in problems {
            let slug = if slug.is_empty() { String::new() } else { format!(" ({})", slug.escape_debug()) };
            shown.suspend(|| {
                tell(format_args!("line {line}{slug}: {}", reason.replace(char::is_control, " ")))
            });
        }
        shown.set_position((report.progress * 1000.0) as u64);
        shown.set_message(format!("{} links", report.added + report.updated + report.unchanged));
        Ok(())
    };
    let outcome = engine.import_links(&caller, supply, options, watch).await;
    let stored = bar.message();
    bar.finish_and_clear();
    let report = outcome.inspect_err(|_| {
        if !is_dry && !stored.is_empty() && stored != "0 links" {
            tell(format_args!("It stopped after {stored}, which stay. Run it again to go on from there."));
        }
    })?;
    tell_unused(
        report.columns.iter().filter(|column| column.field.is_none()).map(|column| &column.name).collect(),
    );
    let LinkImportReport { source, added, unchanged, updated, differing, refused, clicks, domains, .. } =
        &report;
    let mut out = io::stdout();
    writeln!(out, "Read {source}{}", if is_dry { "; nothing was changed." } else { "." })?;
    writeln!(
        out,
        "{added} links added, {unchanged} already there, {updated} updated, {differing} differ, {refused} rows refused"
    )?;
    match report.clicks_added.filter(|_| *clicks > 0) {
        Some(added) => writeln!(out, "{clicks} clicks, {added} of them new")?,
        None => writeln!(out, "{clicks} clicks")?,
    }
    if !domains.is_empty() {
        writeln!(out, "Domains added: {}", domains.join(", "))?;
    }
    Ok(ExitCode::from(u8::from(report.problem_count > 0)))
}
