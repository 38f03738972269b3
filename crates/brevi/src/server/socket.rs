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

use rustix::buffer::spare_capacity;
use rustix::io::Errno;
use rustix::net::{RecvFlags, SendFlags, recv, send};
use tokio::io::{AsyncRead, AsyncWrite, Interest, ReadBuf};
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

    /// Reads into the spare room of `buffer`, past any bytes that were put back. Returns how many came.
    ///
    /// This and [`try_send`](Self::try_send) call the kernel directly, since libc's wrappers are a
    /// measurable part of a redirect.
    #[inline]
    pub fn poll_receive(&self, context: &mut Context<'_>, buffer: &mut Vec<u8>) -> Poll<io::Result<usize>> {
        loop {
            ready!(self.stream.poll_read_ready(context))?;
            let mut received = None;
            let _ = self.stream.try_io(Interest::READABLE, || {
                received = Some(recv(&self.stream, spare_capacity(buffer), RecvFlags::empty()));
                // A read that leaves room has emptied the socket, so the next can wait without trying.
                if buffer.len() < buffer.capacity() { Err(io::ErrorKind::WouldBlock.into()) } else { Ok(()) }
            });
            if let Some(received) = received.filter(|received| *received != Err(Errno::AGAIN)) {
                return Poll::Ready(Ok(received?.0));
            }
        }
    }

    /// Sends what fits of `bytes` now, and returns how many.
    #[inline]
    pub fn try_send(&self, bytes: &[u8]) -> io::Result<usize> {
        self.watch.note_write();
        // Rust programs ignore SIGPIPE, so a closed connection is only an error.
        Ok(send(&self.stream, bytes, SendFlags::empty())
            .or_else(|error| if error == Errno::AGAIN { Ok(0) } else { Err(error) })?)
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
