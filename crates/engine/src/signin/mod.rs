//! Getting in: first setup, sign-up, passwords, second factors, OpenID Connect and sessions.

pub(crate) mod foreign_hashes;
mod jwt;
mod login;
mod oidc;
mod passwords;
mod provider;
mod reset;
pub(crate) mod sessions;
mod signup;
mod throttle;
mod tickets;
mod totp;

pub use login::{Challenge, Confirmation, Login};
pub use oidc::{OidcOutcome, OidcStart};
pub(crate) use passwords::Hasher;
pub(crate) use provider::Discovery;
pub use provider::{Issuer, OidcConfig};
pub use reset::{EmailAddress, PasswordChange, ResetLink};
pub use sessions::{SESSION_LIFETIME, Session, SignedIn};
pub use signup::{NewAccount, Setup, WaysIn};
pub use tickets::Redemption;
pub use totp::{RecoveryCodes, TotpCode, TotpSecret};
