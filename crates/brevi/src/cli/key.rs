//! `brevi key`.

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use brevi_engine::{Engine, KeyRequest, Role};

use super::tell;

#[derive(clap::Subcommand)]
pub enum Key {
    /// Print a new API key, after making its user if they are new
    Create {
        /// The e-mail address of the key's user
        #[arg(long)]
        email: String,
        /// A new user's role: admin, user or analytics [default: user]
        #[arg(long)]
        role: Option<Role>,
        /// A new user's plan [default: unlimited]
        #[arg(long)]
        plan: Option<String>,
        /// A workspace for the user to join and the key to belong to [default: the user's own]
        #[arg(long, value_name = "NAME")]
        workspace: Option<String>,
    },
}

impl Key {
    pub async fn run(self, engine: &Arc<Engine>) -> Result<ExitCode> {
        let Self::Create { email, role, plan, workspace } = self;
        let made = engine.create_key(KeyRequest { email, role, plan, workspace }).await?;
        let what = if made.is_new_user { "a user and a key" } else { "a key" };
        tell(format_args!("Made {what} in the workspace `{}`. The key is shown only now.", made.workspace));
        writeln!(io::stdout(), "{}", made.key)?;
        Ok(ExitCode::SUCCESS)
    }
}
