//! Links: making, reading, listing and changing them.

mod aliases;
mod bulk_edit;
mod create;
mod deferred;
mod edit;
mod erase;
mod expiry;
mod fields;
mod flags;
mod history;
mod identify;
mod insert;
mod lapses;
mod lifespan;
mod list;
mod names;
mod naming;
mod options;
mod outline;
mod presets;
mod qr;
mod queue;
mod read;
mod record;
mod reminders;
mod repoint;
mod request;
mod search;
mod spend;
mod tags;
mod titles;
mod view;

pub use aliases::{Availability, SlugOnDomain};
pub use bulk_edit::BulkEdit;
pub use create::MAX_BULK_LINKS;
pub(crate) use deferred::Stock;
pub use edit::Precondition;
pub(crate) use fields::Fields;
pub(crate) use identify::{Label, tagged};
pub(crate) use lifespan::Lifespan;
pub use lifespan::Status;
pub use list::{LinkQuery, Sort};
pub(crate) use names::{LinkName, LinkNames, alias_mark};
pub(crate) use options::Options;
pub use options::SocialPreview;
pub(crate) use outline::Outline;
pub use presets::{Utm, UtmPreset};
pub use qr::{QrFormat, QrQuery};
pub(crate) use queue::CreateQueue;
pub(crate) use request::present;
pub use request::{LinkPatch, NewLink};
pub use tags::{Retagged, Tag, TagRename};
pub use view::{Created, Link};

/// Slugs whose answers have changed.
pub(crate) type Slugs = Vec<(crate::ids::DomainId, String)>;
