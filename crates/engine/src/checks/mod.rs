//! What Brevi finds out about destinations when it is asked to: whether they answer, and their titles.

mod broken;
mod queue;
mod title;
mod verify;

use reqwest::Response;

pub(crate) use self::broken::Breakage;
pub(crate) use self::queue::{Errands, Purpose, enqueue};
pub(crate) use self::verify::MOST_VERIFIED;
use crate::fetch::Failure;

/// A site that asks for a login, or turns robots away, is there all the same.
async fn answers(response: Response) -> Result<(), Failure> {
    match response.status().as_u16() {
        status @ (404 | 410 | 500..=599) => Err(Failure::Status(status)),
        _ => Ok(()),
    }
}
