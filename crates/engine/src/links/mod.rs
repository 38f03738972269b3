//! Links: making, reading, listing and changing them.

mod create;
mod edit;
mod erase;
mod expiry;
mod fields;
mod history;
mod identify;
mod insert;
mod lifespan;
mod list;
mod naming;
mod queue;
mod read;
mod record;
mod reminders;
mod request;
mod search;
mod view;

pub use create::MAX_BULK_LINKS;
pub use edit::Precondition;
pub(crate) use identify::{Label, tagged};
pub(crate) use lifespan::Lifespan;
pub use lifespan::Status;
pub use list::{LinkQuery, Sort};
pub(crate) use queue::CreateQueue;
pub use request::{LinkPatch, NewLink};
pub use view::{Created, Link};

/// Slugs whose answers have changed.
type Slugs = Vec<(crate::ids::DomainId, String)>;
