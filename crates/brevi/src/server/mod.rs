//! The HTTP server: accepts connections, bounds them, and drains them at the stop.

mod connection;
mod cores;
mod desk;
mod doors;
mod front;
mod guards;
mod handback;
mod lane;
mod refusal;
mod socket;
pub mod tls;
mod watchdog;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::sync::Semaphore;
use tokio_rustls::TlsAcceptor;

use self::connection::Connections;
pub use self::cores::{Cores, runtime};
pub use self::doors::{Door, Listeners};
use self::watchdog::Order;
use crate::app::App;

const MAX_CONNECTIONS: u64 = 50_000;
/// File descriptors kept back from clients, for the databases, fetches and logs.
const SPARE_FILES: u64 = 224;
/// With the engine's own stop, this fits the 30 s that orchestrators allow by default.
const DRAIN_PATIENCE: Duration = Duration::from_secs(20);

/// Serves until the app is draining, and then until the requests in flight have been answered.
pub async fn run(listeners: Listeners, tls: Option<TlsAcceptor>, cores: Cores, app: Arc<App>) {
    let server = Arc::new(Connections::new(&app, tls));
    let limit = connection_limit();
    let places = Arc::new(Semaphore::new(limit as usize));
    let sweep = async {
        loop {
            tokio::time::sleep(watchdog::TICK).await;
            server.watchdog.sweep(app.patience, places.available_permits() < limit as usize / 10);
        }
    };
    let serve = async {
        app.draining.run_until_cancelled(accept(listeners, cores, &server, &places)).await;
        tracing::info!("stopping: finishing the requests in flight");
        server.watchdog.order_all(Order::Finish);
        if tokio::time::timeout(DRAIN_PATIENCE, places.acquire_many(limit)).await.is_err() {
            server.watchdog.order_all(Order::Close);
        }
    };
    tokio::select! {
        () = serve => {}
        () = sweep => {}
    }
}

/// Raises the open-file limit as far as is allowed, and returns how many clients then fit.
fn connection_limit() -> u32 {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(MAX_CONNECTIONS + SPARE_FILES);
    if current.is_some_and(|current| current < wanted) {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
    let files = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    files.saturating_sub(SPARE_FILES).clamp(16, MAX_CONNECTIONS) as u32
}

async fn accept(
    mut listeners: Listeners,
    mut cores: Cores,
    server: &Arc<Connections>,
    places: &Arc<Semaphore>,
) {
    while let Ok(place) = places.clone().acquire_owned().await {
        match listeners.accept().await {
            (Ok((stream, peer)), door) => {
                let server = server.clone();
                cores.deal(stream, async move |stream| {
                    server.serve(stream, peer.ip().to_canonical(), door).await;
                    drop(place);
                });
            }
            (Err(error), _) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            (Err(error), _) => {
                tracing::error!("cannot accept a connection: {error}");
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    }
}
