//! `brevi shorten`.

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use brevi_engine::{Caller, Code, Engine, Error, NewLink};
use clap::error::ErrorKind;
use tokio::sync::mpsc;

use super::lines::lines;
use super::{Workspace, tell};

/// Lines in one transaction: enough to be fast, and few enough that a server gets its turn.
const BATCH: usize = 2000;
/// Twice the longest URL.
const MAX_LINE_BYTES: usize = 64 * 1024;

#[derive(clap::Args)]
pub struct Shorten {
    /// The URL, or `-` to read one a line from standard input and print a line for each, empty where refused
    url: String,
    /// The slug to use in place of a generated code
    #[arg(long)]
    slug: Option<String>,
    #[command(flatten)]
    workspace: Workspace,
}

impl Shorten {
    pub fn check_usage(&self) {
        if self.url == "-" && self.slug.is_some() {
            super::commands()
                .error(ErrorKind::ArgumentConflict, "--slug names one link, so it cannot go with -")
                .exit();
        }
    }

    pub async fn run(self, engine: &Arc<Engine>) -> Result<ExitCode> {
        let caller = engine.operator(&self.workspace.name).await?;
        if self.url == "-" {
            return shorten_lines(engine, caller).await;
        }
        let request = NewLink { url: self.url, slug: self.slug, ..NewLink::default() };
        writeln!(io::stdout(), "{}", engine.create_link(&caller, request).await?.link.short_url)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Takes as many lines as have arrived, so a file goes in batches and a typed line is answered at once.
async fn shorten_lines(engine: &Arc<Engine>, caller: Caller) -> Result<ExitCode> {
    let (sender, mut arrived) = mpsc::channel(BATCH);
    std::thread::spawn(move || {
        lines(io::stdin().lock(), MAX_LINE_BYTES).try_for_each(|line| sender.blocking_send(line).ok())
    });
    let (mut batch, mut number, mut exit) = (Vec::new(), 0, ExitCode::SUCCESS);
    while arrived.recv_many(&mut batch, BATCH).await > 0 {
        let lines: Vec<_> =
            batch.drain(..).collect::<io::Result<_>>().context("cannot read standard input")?;
        let requests = lines.iter().map(|line| request(line)).collect();
        let mut printed = String::new();
        for (line, outcome) in lines.iter().zip(engine.create_links(&caller, requests).await?) {
            number += 1;
            match outcome {
                Ok(created) => printed += &created.link.short_url,
                Err(_) if str::from_utf8(line).is_ok_and(|text| text.trim().is_empty()) => {}
                Err(error) => {
                    tell(format_args!("line {number}: {error}"));
                    exit = ExitCode::FAILURE;
                }
            }
            printed.push('\n');
        }
        io::stdout().write_all(printed.as_bytes())?;
    }
    Ok(exit)
}

fn request(line: &[u8]) -> Result<NewLink, Error> {
    let refuse = |why: &str| Error::new(Code::InvalidUrl, why);
    if line.len() == MAX_LINE_BYTES {
        return Err(refuse("the line is longer than any URL may be"));
    }
    let url =
        str::from_utf8(line).map_err(|_| refuse("the line is not UTF-8 text; save the file as UTF-8"))?;
    Ok(NewLink { url: url.to_owned(), ..NewLink::default() })
}
