//! `brevi key`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use brevi_engine::{KeyRequest, Permission, Provision, Role};
use jiff::{SignedDuration, Timestamp};

use super::{Store, on_store, print_list, tell};
use crate::settings::Settings;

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
        /// What the key is for
        #[arg(long, default_value = "command line")]
        name: String,
        /// What the key may do, such as links:read,stats:read [default: all that its user may]
        #[arg(long, value_delimiter = ',')]
        scopes: Option<Vec<Permission>>,
        /// Days until the key expires [default: never]
        #[arg(long, value_parser = clap::value_parser!(i64).range(1..=36_500))]
        days: Option<i64>,
        /// Allow YOURLS's timed signatures, for which the key itself is stored
        #[arg(long)]
        timed_signatures: bool,
    },
    /// Print a user's API keys, as a line of JSON each
    List {
        /// The user's e-mail address
        #[arg(long)]
        email: String,
    },
    /// Revoke an API key
    Revoke {
        /// The key's id, as `key list` shows it
        id: String,
    },
}

impl Key {
    pub async fn run(self, settings: &Settings) -> Result<ExitCode> {
        let store = if matches!(self, Self::Create { .. }) { Store::MayBeNew } else { Store::MustExist };
        on_store(settings, store, async |engine| {
            let caller = engine.operator("default").await?;
            match self {
                Self::Create { email, role, plan, workspace, name, scopes, days, timed_signatures } => {
                    let expires_at =
                        days.map(|days| Timestamp::now() + SignedDuration::from_hours(24 * days));
                    let key =
                        KeyRequest { name, scopes, expires_at, timed_signatures: Some(timed_signatures) };
                    let made =
                        engine.provision(&caller, Provision { email, role, plan, workspace, key }).await?;
                    let what = if made.is_new_user { "a user and a key" } else { "a key" };
                    tell(format_args!(
                        "Made {what} in the workspace `{}`. The key is shown only now.",
                        made.workspace
                    ));
                    writeln!(io::stdout(), "{}", made.key)?;
                }
                Self::List { email } => {
                    print_list(async |paging| engine.keys(&caller, Some(email.clone()), paging).await).await?
                }
                Self::Revoke { id } => engine.revoke_key(&caller, &id).await?,
            }
            Ok(ExitCode::SUCCESS)
        })
        .await
    }
}
