//! Serves one connection, in the fast lane where it can and with hyper where it must.

use std::future::poll_fn;
use std::net::IpAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;

use hyper::server::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;

use super::Door;
use super::desk::Exit;
use super::front::{Front, Routes};
use super::lane::Lane;
use super::socket::{Socket, Stream};
use super::watchdog::{Order, Watch, Watchdog};
use crate::app::App;

/// Room for a request line that holds the longest URL, percent-encoded, beside its headers.
const MAX_HEAD_BYTES: usize = 128 * 1024;

pub struct Connections {
    pub watchdog: Watchdog,
    app: Arc<App>,
    tls: Option<TlsAcceptor>,
    routes: Arc<Routes>,
    http1: http1::Builder,
    http2: http2::Builder<TokioExecutor>,
}

impl Connections {
    pub fn new(app: &Arc<App>, tls: Option<TlsAcceptor>) -> Self {
        let (mut http1, mut http2) = (http1::Builder::new(), http2::Builder::new(TokioExecutor::new()));
        // With half-closing allowed, a change is seen through even if its client hangs up.
        http1.max_buf_size(MAX_HEAD_BYTES).writev(false).half_close(true);
        http2.max_header_list_size(MAX_HEAD_BYTES as u32).max_concurrent_streams(128);
        Self { watchdog: Watchdog::default(), app: app.clone(), tls, routes: Routes::new(app), http1, http2 }
    }

    /// An error is the client's, which hung up or did not speak HTTP, and so ends this in silence.
    pub async fn serve(&self, stream: TcpStream, peer: IpAddr, door: Door) -> Option<()> {
        let watch = self.watchdog.watch(poll_fn(|context| Poll::Ready(context.waker().clone())).await);
        let front = || Front { routes: self.routes.clone(), watch: watch.clone(), peer, door };
        let stream = match self.tls.as_ref().filter(|_| door == Door::Tls) {
            None => Stream::Plain(stream),
            Some(tls) => {
                let mut secured = None;
                let mut handshake = Box::pin(async { secured = tls.accept(stream).await.ok() });
                drive(&mut handshake, &watch, |_| {}, || false).await;
                drop(handshake);
                Stream::Tls(Box::new(secured?))
            }
        };
        let mut socket = Socket::new(stream, watch.clone());
        loop {
            let mut lane = Lane::new(&self.app, peer, door);
            match poll_fn(|context| lane.poll(&mut socket, context)).await.ok()? {
                Exit::Close => return None,
                Exit::Http2 => {
                    let mut connection = Box::new(self.http2.serve_connection(TokioIo::new(socket), front()));
                    return drive(&mut *connection, &watch, http2::Connection::graceful_shutdown, || false)
                        .await;
                }
                Exit::Http1 => {
                    watch.handback.note_request();
                    let mut connection = Box::new(self.http1.serve_connection(TokioIo::new(socket), front()));
                    drive(&mut *connection, &watch, http1::Connection::graceful_shutdown, || {
                        watch.handback.is_due()
                    })
                    .await?;
                    let parts = connection.into_parts();
                    socket = parts.io.into_inner();
                    socket.put_back(&parts.read_buf);
                }
            }
        }
    }
}

/// Runs one of hyper's connections under the watchdog's orders, until it ends or `is_at_rest`.
async fn drive<C: Future + Unpin>(
    connection: &mut C,
    watch: &Watch,
    finish: fn(Pin<&mut C>),
    is_at_rest: impl Fn() -> bool,
) -> Option<()> {
    let (mut connection, mut is_finishing) = (Pin::new(connection), false);
    poll_fn(|context| {
        loop {
            // A request that has already arrived is read before any order, and so gets its answer.
            let order = watch.order();
            if order == Order::Close || connection.as_mut().poll(context).is_ready() {
                return Poll::Ready(None);
            }
            match order {
                Order::Serve if is_at_rest() => return Poll::Ready(Some(())),
                Order::Finish if !std::mem::replace(&mut is_finishing, true) => finish(connection.as_mut()),
                _ => return Poll::Pending,
            }
        }
    })
    .await
}
