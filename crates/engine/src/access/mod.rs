//! Who is asking, from where, and what they may do.

mod authenticate;
mod caller;
mod origin;
mod permission;
mod recent;
mod standing;

pub(crate) use authenticate::Standings;
pub use authenticate::{Credentials, Purpose};
pub use caller::Caller;
pub(crate) use caller::Via;
pub use origin::Origin;
pub(crate) use origin::{Actor, network};
pub(crate) use permission::Permissions;
pub use permission::{MemberRole, Permission, Role};
pub(crate) use recent::Recent;
