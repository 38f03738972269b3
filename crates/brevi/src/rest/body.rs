//! Reads request bodies within limits of size, time and the server's total memory.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use brevi_engine::{Code, Error};
use futures_util::StreamExt;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout_at};

use crate::app::App;

/// Room for a link with every field at its limit.
pub const MAX_LINK_BYTES: usize = 256 * 1024;
pub const MAX_BULK_BYTES: usize = 32 << 20;
const ALL_BODIES_BYTES: usize = 256 << 20;
/// A body gets the server's patience, and one more second for each this many bytes that arrive.
const SLOWEST_BYTES_A_SECOND: usize = 16 * 1024;

/// What all requests together may hold.
pub struct Budget {
    bytes: Semaphore,
    /// Requests whose work takes far more memory than their body. Others wait their turn.
    pub large_jobs: Semaphore,
}

impl Default for Budget {
    fn default() -> Self {
        Self { bytes: Semaphore::new(ALL_BODIES_BYTES), large_jobs: Semaphore::new(3) }
    }
}

/// The whole body, and its share of the budget.
pub async fn read(app: &App, body: Body, limit: usize) -> Result<(Vec<u8>, SemaphorePermit<'_>), Error> {
    let too_large = || Error::new(Code::TooLarge, format!("the body is larger than {} KiB", limit / 1024));
    let reserve = |bytes: usize| {
        let share = app.budget.bytes.try_acquire_many(bytes as u32);
        share.map_err(|_| {
            Error::new(Code::Unavailable, "the server is receiving too much at once; try again shortly")
        })
    };
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    let (mut chunks, mut bytes, mut share) = (body.into_data_stream(), Vec::new(), reserve(0)?);
    let deadline = Instant::now() + app.patience;
    loop {
        let earned = Duration::from_secs((bytes.len() / SLOWEST_BYTES_A_SECOND) as u64);
        let chunk = timeout_at((deadline + earned).min(Instant::now() + app.patience), chunks.next()).await;
        let chunk = chunk.map_err(|_| Error::new(Code::RequestTimeout, "the body arrived too slowly"))?;
        let Some(chunk) = chunk else { return Ok((bytes, share)) };
        let chunk =
            chunk.map_err(|_| Error::new(Code::InvalidRequest, "the body was cut short or badly framed"))?;
        if bytes.len() + chunk.len() > limit {
            return Err(too_large());
        }
        share.merge(reserve(chunk.len())?);
        bytes.extend_from_slice(&chunk);
    }
}
