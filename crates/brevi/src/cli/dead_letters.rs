//! `brevi dead-letters`.

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, bail};
use brevi_engine::{DeadLetter, Engine};

#[derive(clap::Subcommand)]
pub enum DeadLetters {
    /// Print them, as a line of JSON each
    List,
    /// Send them back to their queues, and print those that were sent
    Replay {
        /// Only the one with this id
        #[arg(long)]
        id: Option<String>,
    },
}

impl DeadLetters {
    pub async fn run(self, engine: &Arc<Engine>) -> Result<ExitCode> {
        let is_replayed = |id: &str| matches!(&self, Self::Replay { id: only } if only.as_deref().is_none_or(|only| only == id));
        let mut printed = 0;
        let print = |letter: &DeadLetter, was_replayed| {
            if was_replayed || matches!(self, Self::List) {
                let _ = writeln!(io::stdout(), "{}", serde_json::json!(letter));
                printed += 1;
            }
        };
        engine.dead_letters(&engine.operator("default").await?, is_replayed, print).await?;
        if let (Self::Replay { id: Some(id) }, 0) = (self, printed) {
            bail!("there is no dead letter with the id `{id}`; `brevi dead-letters list` shows them");
        }
        Ok(ExitCode::SUCCESS)
    }
}
