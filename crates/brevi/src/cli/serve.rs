//! `brevi serve`.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use brevi_engine::Engine;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::{store_name, tell};
use crate::app::{AdminSide, App, Role};
use crate::rest::Budget;
use crate::server::{self, Door, Listeners};
use crate::settings::Settings;
use crate::telemetry::metrics::Requests;
use crate::warnings::Warnings;

#[derive(clap::Args)]
pub struct Serve {
    /// The part of the work that this server takes on
    #[arg(long, value_enum, default_value_t = Role::All)]
    role: Role,
}

impl Serve {
    pub async fn run(self, settings: &Settings) -> Result<ExitCode> {
        // Freed memory is kept from one fold to the next, so that each does not have to be given new pages.
        mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 4000);
        let leaving = stop_signal()?;
        let listeners = Listeners::open(settings)?;
        let address = listeners
            .address(Door::Main)
            .or(listeners.address(Door::Upgrade))
            .context("there is no main address")?;
        let admin_address = listeners.address(Door::Admin);
        let Some(engine) =
            leaving.run_until_cancelled(Engine::open(settings.engine(address, admin_address)?)).await
        else {
            return Ok(ExitCode::SUCCESS);
        };
        let engine = engine?;
        if engine.is_new() {
            tracing::info!("made a new store in {}", store_name(settings));
        }
        let tls =
            if settings.tls_listen.is_some() { Some(server::tls::acceptor(&engine).await?) } else { None };
        engine.start_services().await;
        if self.role.redirects() {
            engine.start_recording().await?;
        }
        if self.role != Role::Redirect {
            engine.start_feeds();
        }
        if self.role.does_upkeep() {
            engine.start_worker();
        }
        let first_steps = engine.setup_link().await?.map(|link| first_steps(&engine, &link));
        admin_address.inspect(|address| tracing::info!("the dashboard and the API are on {address} alone"));
        listeners
            .address(Door::Metrics)
            .inspect(|address| tracing::info!("metrics are on {address}; they need no key there"));
        listeners.address(Door::Tls).inspect(|address| tracing::info!("HTTPS is on {address}"));
        tracing::info!("listening on {address}; short links start with {}/", engine.base_url());
        first_steps.into_iter().for_each(|steps| {
            if settings.log_format.is_json() { tracing::warn!("{}", steps.trim()) } else { tell(steps) }
        });
        let app = App {
            engine: engine.clone(),
            role: self.role,
            admin_side: match (admin_address, &settings.admin_url) {
                (Some(_), _) => AdminSide::Port,
                (None, Some(_)) => AdminSide::Host,
                (None, None) => AdminSide::Shared,
            },
            patience: Duration::from_secs(settings.idle_timeout_secs.0),
            budget: Budget::default(),
            proxies: settings.trusted_proxies.clone(),
            country_header: settings.country_header.clone(),
            cors_origins: settings.cors_origins.clone(),
            warnings: Warnings::default(),
            requests: Requests::default(),
            exports_traces: settings.otlp_url.is_some(),
            logs_visits: settings.log_visits,
            draining: some_time_after(leaving.clone(), Duration::from_secs(settings.drain_secs.0)),
            leaving,
        };
        server::run(listeners, tls, server::Cores::start()?, Arc::new(app)).await;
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

fn some_time_after(first: CancellationToken, delay: Duration) -> CancellationToken {
    let second = CancellationToken::new();
    let guard = second.clone().drop_guard();
    tokio::spawn(async move {
        first.cancelled().await;
        tokio::time::sleep(delay).await;
        drop(guard);
    });
    second
}

fn first_steps(engine: &Engine, setup_link: &str) -> String {
    let program = std::env::args_os().next().unwrap_or_else(|| "brevi".into());
    let (program, base) = (program.display(), engine.admin_url());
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
