//! Brevi itself: a folder for each feature, holding its rules and its SQL.
//!
//! Every protocol goes through [`Engine`], so no adapter can skip a validation or a permission
//! check. Nothing here knows of HTTP.

mod accounts;
mod base_url;
mod by_text;
mod changes;
mod clicks;
mod clock;
mod codes;
mod cursor;
mod destinations;
mod engine;
mod error;
mod idempotency;
mod ids;
mod instance;
mod links;
mod resolve;
mod slugs;
mod stats;
mod store;
mod text;
mod top;
mod transfer;

pub use accounts::{Caller, KeyRequest, NewKey, Role};
pub use base_url::BaseUrl;
pub use brevi_sql::PostgresUrl;
pub use clicks::ClickMeter;
pub use clock::{Clock, Time};
pub use codes::Alphabet;
pub use engine::{Config, Engine, aside};
pub use error::{Code, Error, Result};
pub use idempotency::IdempotencyKey;
pub use links::{
    Created, Link, LinkPage, LinkPatch, LinkQuery, MAX_BULK_LINKS, NewLink, Precondition, Sort, Status,
};
pub use resolve::{Answer, Ending, Redirect, Visit};
pub use slugs::is_route;
pub use stats::{
    ClickFilter, ClickPage, ClickQuery, DimensionFilters, Interval, LiveClicks, LiveUpdate, Stats,
    StatsQuery, UnknownSlugList,
};
pub use store::Storage;
pub use transfer::{ClickExport, DateOrder, Format, ImportOptions, ImportReport};
