//! The HTTP server: accepts connections, bounds them, and drains them at the stop.

mod connection;
mod cores;
mod desk;
mod front;
mod guards;
mod handback;
mod lane;
mod refusal;
mod socket;
mod watchdog;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Semaphore;

use self::connection::Connections;
pub use self::cores::{Cores, runtime};
use self::watchdog::Order;
use crate::app::App;

const MAX_CONNECTIONS: u64 = 50_000;
/// File descriptors kept back from clients, for the databases, fetches and logs.
const SPARE_FILES: u64 = 224;
/// With the engine's own stop, this fits the 30 s that orchestrators allow by default.
const DRAIN_PATIENCE: Duration = Duration::from_secs(20);

pub struct Listeners {
    pub main: TcpListener,
    pub admin: Option<TcpListener>,
}

impl Listeners {
    /// With whether it came to the admin port.
    async fn accept(&self) -> (io::Result<(TcpStream, SocketAddr)>, bool) {
        let Some(admin) = &self.admin else { return (self.main.accept().await, false) };
        tokio::select! {
            accepted = self.main.accept() => (accepted, false),
            accepted = admin.accept() => (accepted, true),
        }
    }
}

pub fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    // Accepted connections inherit this, which saves a system call on each.
    socket.set_nodelay(true)?;
    socket.bind(address)?;
    socket.listen(4096)
}

/// Serves until the app is draining, and then until the requests in flight have been answered.
pub async fn run(listeners: Listeners, cores: Cores, app: Arc<App>) {
    let server = Arc::new(Connections::new(&app));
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

async fn accept(listeners: Listeners, mut cores: Cores, server: &Arc<Connections>, places: &Arc<Semaphore>) {
    while let Ok(place) = places.clone().acquire_owned().await {
        match listeners.accept().await {
            (Ok((stream, peer)), is_admin_port) => {
                let server = server.clone();
                cores.deal(stream, async move |stream| {
                    server.serve(stream, peer.ip().to_canonical(), is_admin_port).await;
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
