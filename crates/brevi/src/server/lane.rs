//! The fast lane: a connection's side of it. It reads, lets the thread's other connections read, and
//! then writes what the [desk](super::desk) has made of all those requests together.
//!
//! Whatever the desk does not answer is left, unread, to hyper.

use std::io;
use std::net::IpAddr;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::AsyncWrite;

use super::Door;
use super::desk::{DESK, Exchange, Exit};
use super::socket::Socket;
use super::watchdog::Order;
use crate::app::App;

pub struct Lane<'a> {
    app: &'a App,
    peer: IpAddr,
    door: Door,
    /// The key of this connection's request at the desk.
    handed_in: Option<usize>,
    /// Whether the bytes that were put back are only the start of a request.
    needs_more: bool,
    unsent: Vec<u8>,
    exit: Option<Exit>,
}

impl<'a> Lane<'a> {
    pub fn new(app: &'a App, peer: IpAddr, door: Door) -> Self {
        Self { app, peer, door, handed_in: None, needs_more: false, unsent: Vec::new(), exit: None }
    }

    /// The task must stay on one thread.
    pub fn poll(&mut self, socket: &mut Socket, context: &mut Context<'_>) -> Poll<io::Result<Exit>> {
        DESK.with_borrow_mut(|desk| {
            if let Some(key) = self.handed_in.take() {
                self.reply(desk.collect(key, self.app), socket)?;
            }
            let order = socket.watch.order();
            while order != Order::Close && !self.unsent.is_empty() {
                let sent = ready!(Pin::new(&mut *socket).poll_write(context, &self.unsent))?;
                self.unsent.drain(..sent);
            }
            if order != Order::Close {
                ready!(socket.poll_send_rest(context))?;
            }
            if let Some(exit) = (order == Order::Close).then_some(Exit::Close).or(self.exit) {
                return Poll::Ready(Ok(exit));
            }
            let exchange = desk.blank(self.peer, self.door, order == Order::Finish);
            socket.take_unread(&mut exchange.input);
            if exchange.input.is_empty() || self.needs_more {
                match socket.poll_receive(context, &mut exchange.input)? {
                    Poll::Ready(1..) => {}
                    Poll::Pending if order == Order::Serve || !exchange.input.is_empty() => {
                        socket.put_back(&exchange.input);
                        return Poll::Pending;
                    }
                    _ => return Poll::Ready(Ok(Exit::Close)),
                }
            }
            self.handed_in = Some(desk.hand_in());
            // This puts the task behind the others that are ready.
            context.waker().wake_by_ref();
            Poll::Pending
        })
    }

    #[inline]
    fn reply(&mut self, exchange: &Exchange, socket: &mut Socket) -> io::Result<()> {
        (self.exit, self.needs_more) = (exchange.exit, exchange.used == 0);
        socket.put_back(&exchange.input[exchange.used..]);
        if !exchange.reply.is_empty() {
            let sent = socket.try_send(&exchange.reply)?;
            if sent < exchange.reply.len() {
                self.unsent = exchange.reply[sent..].to_vec();
            }
        }
        Ok(())
    }
}
