//! The HTTP server: accepts connections, bounds them, and drains them at the stop.

mod front;
mod socket;
mod watchdog;

use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Semaphore;

use self::front::{Front, Routes};
use self::socket::Socket;
use self::watchdog::{Order, Watchdog};
use crate::app::App;

const MAX_CONNECTIONS: u64 = 50_000;
/// File descriptors kept back from clients, for the databases and logs.
const SPARE_FILES: u64 = 128;
/// Room for a request line that holds the longest URL, percent-encoded, beside its headers.
const MAX_HEAD_BYTES: usize = 128 * 1024;
/// With the engine's own stop, this fits the 30 s that orchestrators allow by default.
const DRAIN_PATIENCE: Duration = Duration::from_secs(20);

struct Server {
    http: Builder<TokioExecutor>,
    routes: Arc<Routes>,
    watchdog: Watchdog,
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
pub async fn run(listener: TcpListener, app: Arc<App>) {
    let mut http = Builder::new(TokioExecutor::new());
    http.http1().max_buf_size(MAX_HEAD_BYTES).writev(false).half_close(true);
    http.http2().max_header_list_size(MAX_HEAD_BYTES as u32).max_concurrent_streams(128);
    let server = Arc::new(Server { http, routes: Routes::new(&app), watchdog: Watchdog::default() });
    let limit = connection_limit();
    let places = Arc::new(Semaphore::new(limit as usize));
    let sweep = async {
        loop {
            tokio::time::sleep(watchdog::TICK).await;
            server.watchdog.sweep(app.patience, places.available_permits() < limit as usize / 10);
        }
    };
    let serve = async {
        let accepting =
            app.draining.clone().run_until_cancelled_owned(accept(listener, server.clone(), places.clone()));
        // On a worker thread, a new connection's task starts where it was accepted.
        let _ = tokio::spawn(accepting).await;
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

async fn accept(listener: TcpListener, server: Arc<Server>, places: Arc<Semaphore>) {
    while let Ok(place) = places.clone().acquire_owned().await {
        match listener.accept().await {
            Ok((stream, _)) => {
                let server = server.clone();
                tokio::spawn(async move {
                    server.converse(stream).await;
                    drop(place);
                });
            }
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(error) => {
                tracing::error!("cannot accept a connection: {error}");
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    }
}

impl Server {
    async fn converse(&self, stream: TcpStream) {
        let watch = self.watchdog.watch(poll_fn(|context| Poll::Ready(context.waker().clone())).await);
        let socket = TokioIo::new(Socket::new(stream, watch.clone()));
        let front = Front { routes: self.routes.clone(), watch: watch.clone() };
        let mut connection = pin!(self.http.serve_connection(socket, front));
        let mut is_finishing = false;
        poll_fn(|context| {
            match watch.order() {
                Order::Close => return Poll::Ready(()),
                Order::Finish if !is_finishing => {
                    is_finishing = true;
                    // A request that has already arrived is read first, and so gets its answer.
                    if connection.as_mut().poll(context).is_ready() {
                        return Poll::Ready(());
                    }
                    connection.as_mut().graceful_shutdown();
                }
                _ => {}
            }
            // An error here is the client's: it hung up, or did not speak HTTP.
            connection.as_mut().poll(context).map(drop)
        })
        .await;
    }
}
