//! A client's socket, which reports to the watchdog and closes without losing the last reply.
//!
//! Closing a socket that has unread data resets it, and the client may then never see the 413 or
//! 401 that it was sent. So what is still coming is read and dropped first, until the client closes
//! or the watchdog runs out of patience.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

use super::watchdog::{Order, Watch};

pub struct Socket {
    stream: TcpStream,
    pub watch: Arc<Watch>,
    /// Bytes that were read and put back.
    unread: Vec<u8>,
    is_shut: bool,
}

impl Socket {
    pub fn new(stream: TcpStream, watch: Arc<Watch>) -> Self {
        Self { stream, watch, unread: Vec::new(), is_shut: false }
    }

    /// Makes `bytes` the next to be read.
    #[inline]
    pub fn put_back(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.unread = [bytes, &self.unread].concat();
        }
    }

    /// Moves the bytes that were put back to the end of `buffer`.
    #[inline]
    pub fn take_unread(&mut self, buffer: &mut Vec<u8>) {
        if !self.unread.is_empty() {
            buffer.extend(std::mem::take(&mut self.unread));
        }
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        match self.unread.len().min(buffer.remaining()) {
            0 => ready!(Pin::new(&mut self.stream).poll_read(context, buffer))?,
            length => buffer.put_slice(self.unread.drain(..length).as_slice()),
        }
        self.watch.may_have_unread.store(buffer.filled().len() > before, Relaxed);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        if let Some(reply) = super::refusal::explained(bytes) {
            // The connection is about to end, so what does not fit is given up.
            return Pin::new(&mut self.stream).poll_write(context, &reply).map_ok(|_| bytes.len());
        }
        let written = ready!(Pin::new(&mut self.stream).poll_write(context, bytes));
        self.watch.note_write();
        Poll::Ready(written)
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.watch.handback.note_flush();
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        // The connection is ending, so it must not go back to the lane.
        self.watch.handback.note_request();
        while self.watch.may_have_unread.load(Relaxed) && self.watch.order() == Order::Serve {
            if !self.is_shut {
                ready!(Pin::new(&mut self.stream).poll_shutdown(context))?;
                self.is_shut = true;
            }
            ready!(self.as_mut().poll_read(context, &mut ReadBuf::new(&mut [0; 16 * 1024])))?;
        }
        // Dropping the socket ends it, without the extra system call.
        Poll::Ready(Ok(()))
    }
}
