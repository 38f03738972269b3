//! `brevi serve`.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use brevi_engine::Engine;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::{store_name, tell};
use crate::app::{App, Role};
use crate::rest::Budget;
use crate::server;
use crate::settings::Settings;
use crate::warnings::Warnings;

#[derive(clap::Args)]
pub struct Serve {
    /// The part of the work that this server takes on
    #[arg(long, value_enum, default_value_t = Role::All)]
    role: Role,
}

impl Serve {
    pub async fn run(self, settings: &Settings) -> Result<ExitCode> {
        let draining = stop_signal()?;
        let wanted = settings.listen.0;
        let listener = server::listen(wanted)
            .with_context(|| format!("cannot listen on {wanted}; set BREVI_LISTEN to another address"))?;
        let address = listener.local_addr()?;
        let Some(engine) = draining.run_until_cancelled(Engine::open(settings.engine(address)?)).await else {
            return Ok(ExitCode::SUCCESS);
        };
        let engine = engine?;
        if engine.is_new() {
            tracing::info!("made a new store in {}", store_name(settings));
        }
        if self.role.redirects() {
            engine.start_recording().await?;
        }
        if self.role.does_upkeep() {
            engine.start_worker();
        }
        let first_steps = engine.setup_link().await?.map(|link| first_steps(&engine, &link));
        tracing::info!("listening on {address}; short links start with {}/", engine.base_url());
        first_steps.into_iter().for_each(tell);
        let app = App {
            engine: engine.clone(),
            role: self.role,
            patience: Duration::from_secs(settings.idle_timeout_secs.0),
            budget: Budget::default(),
            proxies: settings.trusted_proxies.clone(),
            country_header: settings.country_header.clone(),
            cors_origins: settings.cors_origins.clone(),
            warnings: Warnings::default(),
            draining,
        };
        server::run(listener, server::Cores::start()?, Arc::new(app)).await;
        engine.stop().await?;
        tracing::info!("stopped");
        Ok(ExitCode::SUCCESS)
    }
}

/// A token that SIGTERM and SIGINT cancel.
fn stop_signal() -> Result<CancellationToken> {
    // Left to its default, passing a file size limit would end the process. Now the write fails.
    drop(signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?);
    let token = CancellationToken::new();
    for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
        let (mut signal, token) = (signal(kind)?, token.clone());
        tokio::spawn(async move {
            signal.recv().await;
            token.cancel();
        });
    }
    Ok(token)
}

fn first_steps(engine: &Engine, setup_link: &str) -> String {
    let program = std::env::args_os().next().unwrap_or_else(|| "brevi".into());
    let (program, base) = (program.display(), engine.base_url());
    format!(
        r#"
There is no admin yet. This link makes one, once, within an hour:

    {setup_link}

Or, in another terminal, from this folder and with the same settings, shorten a URL:

    {program} shorten https://example.com/a/long/address

Or make an admin with an API key, and call the API:

    KEY=$({program} key create --email you@example.com --role admin)
    curl {base}/api/v1/links -H "Authorization: Bearer $KEY" -d '{{"url": "https://example.com/"}}'
"#
    )
}
