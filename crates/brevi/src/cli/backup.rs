//! `brevi backup` and `brevi restore`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::{require_store, store_name, tell};
use crate::settings::Settings;

#[derive(clap::Subcommand)]
pub enum Backup {
    /// Write the whole instance to one file, while it runs
    Backup {
        /// An older backup of this name is replaced
        file: PathBuf,
    },
    /// Load a backup into an empty store, on either database
    Restore {
        /// What `brevi backup` wrote
        file: PathBuf,
    },
}

impl Backup {
    pub async fn run(self, settings: &Settings) -> Result<ExitCode> {
        match self {
            Self::Backup { file } => {
                require_store(settings).await?;
                settings.storage().back_up(file.clone()).await?;
                tell(format_args!("Backed up {} to {}.", store_name(settings), file.display()));
            }
            Self::Restore { file } => {
                settings.storage().restore(file.clone()).await?;
                tell(format_args!("Restored {} into {}.", file.display(), store_name(settings)));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
