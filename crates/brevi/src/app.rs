//! What every request handler shares.

use std::sync::Arc;
use std::time::Duration;

use brevi_engine::Engine;
use tokio_util::sync::CancellationToken;

use crate::redirect::Proxies;
use crate::rest::{Budget, WebOrigin};
use crate::telemetry::metrics::Requests;
use crate::warnings::Warnings;

/// The part of the work that a server takes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Role {
    /// Everything
    All,
    /// Short links only
    Redirect,
    /// The API and short links, without the upkeep
    Api,
    /// The upkeep only, such as folding clicks
    Worker,
}

impl Role {
    pub fn redirects(self) -> bool {
        self != Self::Worker
    }

    pub fn serves_api(self) -> bool {
        matches!(self, Self::All | Self::Api)
    }

    pub fn does_upkeep(self) -> bool {
        matches!(self, Self::All | Self::Worker)
    }
}

/// Which requests reach the dashboard, the API and the metrics.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AdminSide {
    /// Any for the main domain.
    Shared,
    /// Those that come to a port of their own.
    Port,
    /// Those for the admin URL's host.
    Host,
}

pub struct App {
    pub engine: Arc<Engine>,
    pub role: Role,
    pub admin_side: AdminSide,
    /// How long a client may keep the server waiting.
    pub patience: Duration,
    pub budget: Budget,
    pub proxies: Proxies,
    pub country_header: Option<String>,
    pub cors_origins: Vec<WebOrigin>,
    pub warnings: Warnings,
    pub requests: Requests,
    pub exports_traces: bool,
    pub logs_visits: bool,
    /// Cancelled when the server has been told to stop.
    pub leaving: CancellationToken,
    /// Cancelled when, after that, it takes no more requests.
    pub draining: CancellationToken,
}

impl App {
    /// A node that redirects stays ready without its store: taking it out would end the cached links too.
    pub fn is_ready(&self) -> bool {
        !self.leaving.is_cancelled() && (self.engine.is_in_touch() || self.role.redirects())
    }

    /// The database is back a few calls before the breaker lets all of them through.
    pub fn takes_calls(&self) -> bool {
        self.engine.is_in_touch() && self.engine.health().breaker != Some("open")
    }

    /// How often a stream has to send something, or its connection would be closed as idle.
    pub fn heartbeat(&self) -> Duration {
        Duration::from_secs(5).min(self.patience / 2)
    }
}
