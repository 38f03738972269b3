//! Keeps heavy work out of the way of redirects.

use crate::Result;

/// Runs work that is too long for the threads that redirect.
pub async fn aside<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let work = || {
        give_way();
        work()
    };
    tokio::task::spawn_blocking(work).await.map_err(|error| brevi_sql::Error::Failed(error.to_string()))?
}

/// From now on, the calling thread gets a tenth of a core that redirects want too.
pub(crate) fn give_way() {
    thread_local!(static ONCE: () = be_nicer(10));
    ONCE.with(|()| {});
}

/// From now on, the calling thread gets idle time, and a seventieth of a core that has none.
pub(crate) fn go_last() {
    be_nicer(19);
}

fn be_nicer(steps: i32) {
    // Elsewhere, this would hold for the whole process.
    if cfg!(target_os = "linux") {
        let _ = rustix::process::nice(steps);
    }
}
