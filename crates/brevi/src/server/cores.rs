//! A runtime for each core, which connections are dealt out to and then stay on.

use std::io;

use tokio::net::TcpStream;
use tokio::runtime::{Builder, Handle, Runtime};

/// A runtime on one thread.
pub fn runtime() -> io::Result<Runtime> {
    // The ready connections read and then write before the runtime looks for more.
    Builder::new_current_thread().enable_all().event_interval(255).build()
}

pub struct Cores {
    /// Every runtime but the caller's.
    others: Vec<Handle>,
    next: usize,
}

impl Cores {
    /// The threads last as long as the process.
    pub fn start() -> io::Result<Self> {
        let start = |_| {
            let runtime = runtime()?;
            let handle = runtime.handle().clone();
            std::thread::Builder::new()
                .name("http".into())
                .spawn(move || runtime.block_on(std::future::pending::<()>()))?;
            Ok(handle)
        };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Self { others: (1..cores).map(start).collect::<io::Result<_>>()?, next: 0 })
    }

    /// Runs `serve` on the next core in turn.
    pub fn deal<F: Future<Output = ()> + Send + 'static>(
        &mut self,
        stream: TcpStream,
        serve: impl FnOnce(TcpStream) -> F + Send + 'static,
    ) {
        self.next = (self.next + 1) % (self.others.len() + 1);
        let Some(core) = self.others.get(self.next) else { return drop(tokio::spawn(serve(stream))) };
        let stream = stream.into_std();
        core.spawn(async move {
            match stream.and_then(TcpStream::from_std) {
                Ok(stream) => serve(stream).await,
                Err(error) => tracing::error!("cannot take on a connection: {error}"),
            }
        });
    }
}
