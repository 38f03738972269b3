//! Users, their workspaces and their API keys.

mod authenticate;
mod caller;
mod keys;
mod workspaces;

pub(crate) use authenticate::KeyCache;
pub(crate) use caller::Permission;
pub use caller::{Caller, Role};
pub use keys::{KeyRequest, NewKey};
