//! `brevi completions` and `brevi man`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap_complete::Shell;

#[derive(clap::Subcommand)]
pub enum Manuals {
    /// Print a shell's completions
    Completions {
        /// The shell that they are for
        shell: Shell,
    },
    /// Write the man pages
    Man {
        /// Where to put them
        folder: PathBuf,
    },
}

impl Manuals {
    pub fn run(self) -> Result<ExitCode> {
        let mut command = super::commands().args(crate::settings::flags());
        match self {
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut command, "brevi", &mut script);
                io::stdout().write_all(&script)?;
            }
            Self::Man { folder } => {
                std::fs::create_dir_all(&folder)?;
                clap_mangen::generate_to(command, folder)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
