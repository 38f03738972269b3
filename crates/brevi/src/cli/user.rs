//! `brevi user`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use brevi_engine::{InstanceSettings, Paging, Role, UserInvitation, UserPatch, UserQuery};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{Store, on_store, print_list, tell};
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Who {
    /// The user's e-mail address
    #[arg(long)]
    email: String,
}

#[derive(clap::Subcommand)]
pub enum User {
    /// Invite someone to have an account. Without a mail server, it prints the link to pass on
    Invite {
        #[command(flatten)]
        who: Who,
        /// admin, user or analytics [default: user]
        #[arg(long)]
        role: Option<Role>,
        /// Their plan [default: unlimited]
        #[arg(long)]
        plan: Option<String>,
    },
    /// Print the users, as a line of JSON each
    List {
        /// Only those whose address has this text in it
        text: Option<String>,
    },
    /// Change a user's role or plan, or ban them, and print them as JSON
    Update {
        #[command(flatten)]
        who: Who,
        /// admin, user or analytics
        #[arg(long)]
        role: Option<Role>,
        /// The name of a plan
        #[arg(long)]
        plan: Option<String>,
        /// Whether they are banned
        #[arg(long)]
        banned: Option<bool>,
    },
    /// Let a locked-out user back in: lift a ban, turn TOTP off, and print a link that sets a new password
    Reset(Who),
    /// Erase an account for good, with the workspaces that it is alone in
    Erase(Who),
    /// Open or close sign-up
    Signup {
        /// Whether anyone may make an account
        #[arg(value_name = "STATE", action = clap::ArgAction::Set, value_parser = PossibleValuesParser::new(["open", "closed"]).map(|state| state == "open"))]
        signup: bool,
    },
}

impl User {
    pub async fn run(self, settings: &Settings) -> Result<ExitCode> {
        on_store(settings, Store::MustExist, async |engine| {
            let (caller, mut out) = (engine.operator("default").await?, io::stdout());
            match self {
                Self::Invite { who: Who { email }, role, plan } => {
                    match engine.invite_user(&caller, UserInvitation { email, role, plan }).await?.link {
                        Some(link) => writeln!(out, "{link}")?,
                        None => tell("A running server will mail the invitation."),
                    }
                }
                Self::List { text } => {
                    let query = |Paging { limit, cursor }| UserQuery {
                        q: text.clone(),
                        limit,
                        cursor,
                        ..UserQuery::default()
                    };
                    print_list(async |paging| engine.users(&caller, query(paging)).await).await?;
                }
                Self::Update { who, role, plan, banned } => {
                    let user = engine
                        .update_user(&caller, who.email, UserPatch { role, plan, banned, totp: None })
                        .await?;
                    writeln!(out, "{}", serde_json::json!(user))?;
                }
                Self::Reset(who) => {
                    let link = engine.unlock(&caller, who.email).await?;
                    tell("This link sets a new password, once, within an hour.");
                    writeln!(out, "{link}")?;
                }
                Self::Erase(who) => engine.erase_user(&caller, who.email).await?,
                Self::Signup { signup } => {
                    engine.set_instance_settings(&caller, InstanceSettings { signup }).await?;
                }
            }
            Ok(ExitCode::SUCCESS)
        })
        .await
    }
}
