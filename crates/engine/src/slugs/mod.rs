//! Slugs: which may be made, how they are compared, and which link each names.

mod custom;
mod reserved;
mod spelling;
pub(crate) mod table;

pub(crate) use custom::Slug;
pub(crate) use reserved::Reserved;
pub(crate) use reserved::is_never_a_slug;
pub use reserved::is_route;
pub(crate) use spelling::{fold, from_path, nfc, short_url, without_trailing_punctuation};
