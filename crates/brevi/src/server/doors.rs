//! The addresses that the server listens on, each with its own purpose.

use std::io;
use std::net::SocketAddr;
use std::task::Poll;

use anyhow::{Context, Result};
use tokio::net::{TcpListener, TcpSocket, TcpStream};

use crate::settings::Settings;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Door {
    Main,
    Tls,
    /// The main address, while there is one for TLS: it sends visitors on to that.
    Upgrade,
    Admin,
    Metrics,
}

pub struct Listeners(Vec<(Door, TcpListener)>);

impl Listeners {
    pub fn open(settings: &Settings) -> Result<Self> {
        let wanted = [
            (Door::Metrics, settings.metrics_listen.as_ref(), "BREVI_METRICS_LISTEN"),
            (Door::Admin, settings.admin_listen.as_ref(), "BREVI_ADMIN_LISTEN"),
            (
                if settings.tls_listen.is_some() { Door::Upgrade } else { Door::Main },
                Some(&settings.listen),
                "BREVI_LISTEN",
            ),
            (Door::Tls, settings.tls_listen.as_ref(), "BREVI_TLS_LISTEN"),
        ];
        let open = wanted.into_iter().filter_map(|(door, address, setting)| {
            let address = address?.0;
            let listener = listen(address)
                .with_context(|| format!("cannot listen on {address}; set {setting} to another address"));
            Some(listener.map(|listener| (door, listener)))
        });
        open.collect::<Result<_>>().map(Self)
    }

    pub fn address(&self, wanted: Door) -> Option<SocketAddr> {
        self.0.iter().find(|(door, _)| *door == wanted)?.1.local_addr().ok()
    }

    /// The doors take turns at being asked first, so that a flood at one starves no other.
    pub(super) async fn accept(&mut self) -> (io::Result<(TcpStream, SocketAddr)>, Door) {
        self.0.rotate_left(1);
        std::future::poll_fn(|context| {
            let mut doors = self
                .0
                .iter()
                .map(|(door, listener)| listener.poll_accept(context).map(|accepted| (accepted, *door)));
            doors.find(Poll::is_ready).unwrap_or(Poll::Pending)
        })
        .await
    }
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    // Accepted connections inherit this, which saves a system call on each.
    socket.set_nodelay(true)?;
    socket.bind(address)?;
    socket.listen(4096)
}
