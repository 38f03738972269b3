//! `brevi plan`, `brevi workspace` and `brevi audit`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use brevi_engine::{AuditQuery, MemberPatch, MemberRole, Paging, WorkspaceQuery};

use super::{Store, Workspace, on_store, print_list};
use crate::settings::Settings;

#[derive(clap::Subcommand)]
pub enum Admin {
    /// Manage plans
    #[command(subcommand)]
    Plan(Plan),
    /// Manage workspaces
    #[command(subcommand)]
    Workspace(Workspaces),
    /// Print the audit trail, newest first, as a line of JSON for each entry
    Audit {
        /// Only what happened to this user
        #[arg(long)]
        email: Option<String>,
    },
}

#[derive(clap::Subcommand)]
pub enum Plan {
    /// Print the plans, as a line of JSON each
    List,
    /// Make a plan or change its limits, and print it
    Set {
        /// The plan's name
        name: String,
        /// JSON, such as '{"links": 50, "expiry_days": null}'. An absent limit stays
        limits: String,
    },
}

#[derive(clap::Subcommand)]
pub enum Workspaces {
    /// Print the workspaces, as a line of JSON each
    List,
    /// Print a workspace's members, as a line of JSON each
    Members(Workspace),
    /// Change a member's role, or remove them
    Member {
        #[command(flatten)]
        workspace: Workspace,
        /// The member's e-mail address
        #[arg(long)]
        email: String,
        /// owner, editor or viewer
        #[arg(long, required_unless_present = "remove", conflicts_with = "remove")]
        role: Option<MemberRole>,
        /// Remove them. Their links stay
        #[arg(long)]
        remove: bool,
    },
}

impl Admin {
    pub async fn run(self, settings: &Settings) -> Result<ExitCode> {
        on_store(settings, Store::MustExist, async |engine| {
            let name = match &self {
                Self::Workspace(Workspaces::Members(workspace) | Workspaces::Member { workspace, .. }) => {
                    &workspace.name
                }
                _ => "default",
            };
            let caller = engine.operator(name).await?;
            match self {
                Self::Audit { email } => {
                    print_list(async |paging| {
                        engine.audit(&caller, AuditQuery::of_user(email.clone(), paging)).await
                    })
                    .await?
                }
                Self::Plan(Plan::List) => print_list(async |_| engine.plans(&caller).await).await?,
                Self::Plan(Plan::Set { name, limits }) => {
                    let limits = serde_json::from_str(&limits).context("the limits cannot be read")?;
                    writeln!(
                        io::stdout(),
                        "{}",
                        serde_json::json!(engine.set_plan(&caller, name, limits).await?)
                    )?;
                }
                Self::Workspace(Workspaces::List) => {
                    print_list(async |Paging { limit, cursor }| {
                        engine.workspaces(&caller, true, WorkspaceQuery { q: None, limit, cursor }).await
                    })
                    .await?;
                }
                Self::Workspace(Workspaces::Members(_)) => {
                    print_list(async |paging| engine.members(&caller, paging).await).await?
                }
                Self::Workspace(Workspaces::Member { email, role, .. }) => match role {
                    Some(role) => drop(engine.update_member(&caller, &email, MemberPatch { role }).await?),
                    None => engine.remove_member(&caller, &email).await?,
                },
            }
            Ok(ExitCode::SUCCESS)
        })
        .await
    }
}
