//! Links: making, reading, listing and changing them.

mod create;
mod edit;
mod fields;
mod identify;
mod insert;
mod lifespan;
mod list;
mod naming;
mod queue;
mod read;
mod record;
mod request;
mod search;
mod view;

pub use create::MAX_BULK_LINKS;
pub use edit::Precondition;
pub(crate) use identify::{Label, tagged};
pub(crate) use lifespan::Lifespan;
pub use lifespan::Status;
pub use list::{LinkPage, LinkQuery, Sort};
pub(crate) use queue::CreateQueue;
pub use request::{LinkPatch, NewLink};
pub use view::{Created, Link};
