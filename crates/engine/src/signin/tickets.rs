//! One-time, expiring tokens, such as the one in a link that resets a password.

use std::time::Duration;

use brevi_sql::{Sql, columns, values};
use serde::Deserialize;
use utoipa::ToSchema;

use crate::ids::UserId;
use crate::named::named;
use crate::{Code, Engine, Error, Result, secrets};

named! {
    pub(super) enum Purpose {
        Setup = "setup",
        Signup = "confirm",
        Reset = "reset",
        Challenge = "challenge",
        Identity = "identity",
    }
}

impl Purpose {
    fn lifetime(self) -> Duration {
        Duration::from_secs(match self {
            Self::Setup | Self::Reset => 3600,
            Self::Signup => 24 * 3600,
            Self::Challenge | Self::Identity => 600,
        })
    }
}

/// The token of a link that Brevi made, and a password.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Redemption {
    /// What follows `#token=` in the link.
    pub token: String,
    pub password: String,
}

#[derive(Default)]
pub(super) struct Ticket {
    pub user: Option<UserId>,
    pub email: String,
    pub password_hash: Option<String>,
}

impl Engine {
    /// Stores a ticket, and returns its token.
    pub(super) fn issue(&self, sql: &Sql, purpose: Purpose, ticket: &Ticket) -> Result<String> {
        let (token, expires_at) = (secrets::generate(), self.clock().now().plus(purpose.lifetime()));
        sql.insert(
            "tickets (hash, purpose, user_id, email, password_hash, expires_at)",
            &[values![
                &secrets::hash(&token)[..],
                purpose,
                ticket.user,
                ticket.email.as_str(),
                ticket.password_hash.as_deref(),
                expires_at
            ]],
        )?;
        Ok(token)
    }

    /// Stores a ticket, and returns the link to the page that takes it.
    pub(super) fn issue_link(&self, sql: &Sql, purpose: Purpose, ticket: &Ticket) -> Result<String> {
        Ok(self.admin_url().token_link(purpose.as_str(), &self.issue(sql, purpose, ticket)?))
    }

    pub(super) fn ticket(&self, sql: &Sql, purpose: Purpose, token: &str) -> Result<Ticket> {
        let ticket = sql.optional(
            "SELECT user_id, email, password_hash FROM tickets WHERE hash = $1 AND purpose = $2 AND expires_at > $3",
            &values![&secrets::hash(token.trim())[..], purpose, self.clock().now()],
            |row| Ok(columns!(row => Ticket { user, email, password_hash })),
        )?;
        ticket.ok_or_else(Error::spent_link)
    }

    /// Reads a ticket, and ends it with all others of its purpose and address.
    pub(super) fn redeem(&self, sql: &Sql, purpose: Purpose, token: &str) -> Result<Ticket> {
        let ticket = self.ticket(sql, purpose, token)?;
        sql.execute(
            "DELETE FROM tickets WHERE email = $1 AND purpose = $2",
            &values![ticket.email.as_str(), purpose],
        )?;
        Ok(ticket)
    }
}

impl Error {
    pub(crate) fn spent_link() -> Self {
        Self::new(Code::InvalidToken, "this link has been used, has expired or is incomplete; get a new one")
            .in_field("token")
    }
}
