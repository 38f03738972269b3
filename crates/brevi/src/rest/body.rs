//! Reads request bodies within limits of size, time and the server's total memory.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use brevi_engine::{Code, Error};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout_at};

use super::exchange;
use crate::app::App;

/// Room for a link with every field at its limit.
pub const MAX_LINK_BYTES: usize = 256 * 1024;
pub const MAX_BULK_BYTES: usize = 32 << 20;
const CALLERS_BYTES: usize = 256 << 20;
/// Those who have not said who they are get a budget of their own, and so cannot use up that of the others.
const STRANGERS_BYTES: usize = 32 << 20;
/// The start of each body counts against no budget, so a login or a plain create always gets through.
const FREE_BYTES: usize = 4096;
/// A body gets the server's patience, and one more second for each this many bytes that arrive.
const SLOWEST_BYTES_A_SECOND: usize = 16 * 1024;

/// What all requests together may hold.
pub struct Budget {
    callers: Semaphore,
    strangers: Semaphore,
    /// Requests whose work takes far more memory than their body. Others wait their turn.
    pub large_jobs: Semaphore,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            callers: Semaphore::new(CALLERS_BYTES),
            strangers: Semaphore::new(STRANGERS_BYTES),
            large_jobs: Semaphore::new(3),
        }
    }
}

/// The body as it arrives, within `limit` and in time.
pub fn chunks(app: &App, body: Body, limit: usize) -> impl Stream<Item = Result<Bytes, Error>> {
    let (patience, deadline, promised) =
        (app.patience, Instant::now() + app.patience, body.size_hint().lower());
    let too_large =
        move || Error::new(Code::TooLarge, format!("the body is larger than {} KiB", limit / 1024));
    stream::try_unfold((body.into_data_stream(), 0), move |(mut chunks, length)| async move {
        if promised > limit as u64 {
            return Err(too_large());
        }
        let earned = Duration::from_secs((length / SLOWEST_BYTES_A_SECOND) as u64);
        let chunk = timeout_at((deadline + earned).min(Instant::now() + patience), chunks.next()).await;
        match chunk.map_err(|_| Error::new(Code::RequestTimeout, "the body arrived too slowly"))? {
            None => Ok(None),
            Some(Err(_)) => Err(Error::new(Code::InvalidRequest, "the body was cut short or badly framed")),
            Some(Ok(chunk)) if length + chunk.len() > limit => Err(too_large()),
            Some(Ok(chunk)) => Ok(Some((chunk.clone(), (chunks, length + chunk.len())))),
        }
    })
}

/// The whole body, and its share of the budget.
pub async fn read(app: &App, body: Body, limit: usize) -> Result<(Vec<u8>, SemaphorePermit<'_>), Error> {
    let budget = if exchange::has_caller() { &app.budget.callers } else { &app.budget.strangers };
    let reserve = |bytes: usize| {
        let share = budget.try_acquire_many(bytes as u32);
        share.map_err(|_| {
            Error::new(Code::Unavailable, "the server is receiving too much at once; try again shortly")
        })
    };
    let (mut chunks, mut bytes, mut share) =
        (std::pin::pin!(chunks(app, body, limit)), Vec::new(), reserve(0)?);
    while let Some(chunk) = chunks.next().await.transpose()? {
        share.merge(reserve((bytes.len() + chunk.len()).saturating_sub(FREE_BYTES) - share.num_permits())?);
        bytes.extend_from_slice(&chunk);
    }
    Ok((bytes, share))
}
