//! Users and their API keys.

pub(crate) mod email;
mod erase;
pub(crate) mod keys;
mod manage;
mod profile;
mod provision;
mod signatures;
pub(crate) mod users;

pub use keys::{ApiKey, KeyRequest, NewKey};
pub use manage::{UserPatch, UserQuery};
pub use profile::Profile;
pub use provision::{Provision, Provisioned};
pub use users::User;
