//! A client's socket, which reports to the watchdog and closes without losing the last reply.
//!
//! Closing a socket that has unread data resets it, and the client may then never see the 413 or
//! 401 that it was sent. So what is still coming is read and dropped first, until the client closes
//! or the watchdog runs out of patience.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Waker, ready};

use rustix::buffer::spare_capacity;
use rustix::io::Errno;
use rustix::net::{RecvFlags, SendFlags, recv, send};
use tokio::io::{AsyncRead, AsyncWrite, Interest, ReadBuf};
use tokio::net::TcpStream;
use tokio_rustls::server::TlsStream;

use super::watchdog::{Order, Watch};

pub enum Stream {
    Plain(TcpStream),
    Tls(Box<TlsStream<TcpStream>>),
}

trait Io: AsyncRead + AsyncWrite + Unpin {}

impl<T: AsyncRead + AsyncWrite + Unpin> Io for T {}

impl Stream {
    fn io(&mut self) -> Pin<&mut dyn Io> {
        match self {
            Self::Plain(stream) => Pin::new(stream),
            Self::Tls(stream) => Pin::new(&mut **stream),
        }
    }
}

/// Without this notice, a client over TLS cannot tell the end from a cut.
impl Drop for Stream {
    fn drop(&mut self) {
        if let Self::Tls(_) = self {
            let _ = self.io().poll_shutdown(&mut Context::from_waker(Waker::noop()));
        }
    }
}

pub struct Socket {
    stream: Stream,
    pub watch: Arc<Watch>,
    /// Bytes that were read and put back.
    unread: Vec<u8>,
    is_shut: bool,
}

impl Socket {
    pub fn new(stream: Stream, watch: Arc<Watch>) -> Self {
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
    pub fn poll_receive(
        &mut self,
        context: &mut Context<'_>,
        buffer: &mut Vec<u8>,
    ) -> Poll<io::Result<usize>> {
        let Stream::Plain(stream) = &self.stream else {
            return tokio_util::io::poll_read_buf(self.stream.io(), context, buffer);
        };
        loop {
            ready!(stream.poll_read_ready(context))?;
            let mut received = None;
            let _ = stream.try_io(Interest::READABLE, || {
                received = Some(recv(stream, spare_capacity(buffer), RecvFlags::empty()));
                // A read that leaves room has emptied the socket, so the next can wait without trying.
                if buffer.len() < buffer.capacity() { Err(io::ErrorKind::WouldBlock.into()) } else { Ok(()) }
            });
            if let Some(received) = received.filter(|received| *received != Err(Errno::AGAIN)) {
                return Poll::Ready(Ok(received?.0));
            }
        }
    }

    /// Sends what fits of `bytes` now, and returns how many. Over TLS it leaves them all to a write.
    #[inline]
    pub fn try_send(&self, bytes: &[u8]) -> io::Result<usize> {
        let Stream::Plain(stream) = &self.stream else { return Ok(0) };
        self.watch.note_write();
        // Rust programs ignore SIGPIPE, so a closed connection is only an error.
        Ok(send(stream, bytes, SendFlags::empty())
            .or_else(|error| if error == Errno::AGAIN { Ok(0) } else { Err(error) })?)
    }

    /// Sends what TLS has taken and the kernel has not.
    #[inline]
    pub fn poll_send_rest(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        match &mut self.stream {
            Stream::Plain(_) => Poll::Ready(Ok(())),
            Stream::Tls(stream) => Pin::new(stream).poll_flush(context),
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
            0 => ready!(self.stream.io().poll_read(context, buffer))?,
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
            return self.stream.io().poll_write(context, &reply).map_ok(|_| bytes.len());
        }
        let written = ready!(self.stream.io().poll_write(context, bytes));
        self.watch.note_write();
        Poll::Ready(written)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.poll_send_rest(context))?;
        self.watch.handback.note_flush();
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        // The connection is ending, so it must not go back to the lane.
        self.watch.handback.note_request();
        while self.watch.may_have_unread.load(Relaxed) && self.watch.order() == Order::Serve {
            if !self.is_shut {
                ready!(self.stream.io().poll_shutdown(context))?;
                self.is_shut = true;
            }
            ready!(self.as_mut().poll_read(context, &mut ReadBuf::new(&mut [0; 16 * 1024])))?;
        }
        // Dropping the socket ends it, without the extra system call.
        Poll::Ready(Ok(()))
    }
}
