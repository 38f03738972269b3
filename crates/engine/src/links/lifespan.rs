//! When a link works: its start, its expiry, and being disabled or deleted.

use serde::{Deserialize, Serialize};

use crate::Time;
use crate::named::named;

named! {
    /// Where a link stands. If several apply, the last in this list is the one shown.
    pub enum Status {
        Active = "active",
        Scheduled = "scheduled",
        UsedUp = "used_up",
        Expired = "expired",
        Disabled = "disabled",
        Blocked = "blocked",
        Deleted = "deleted",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Lifespan {
    pub deleted_at: Option<Time>,
    pub disabled: bool,
    pub starts_at: Option<Time>,
    pub expires_at: Option<Time>,
}

impl Lifespan {
    pub(crate) const ENDLESS: Self =
        Self { deleted_at: None, disabled: false, starts_at: None, expires_at: None };

    /// From four columns in the order of the fields.
    pub(crate) fn read(row: brevi_sql::Row<'_>, first: usize) -> Result<Self, brevi_sql::Error> {
        let (deleted_at, disabled) = (row.get(first)?, row.get(first + 1)?);
        Ok(Self { deleted_at, disabled, starts_at: row.get(first + 2)?, expires_at: row.get(first + 3)? })
    }

    #[inline]
    pub(crate) fn status(&self, now: Time, is_used_up: bool, is_blocked: bool) -> Status {
        if self.deleted_at.is_some() {
            Status::Deleted
        } else if is_blocked {
            Status::Blocked
        } else if self.disabled {
            Status::Disabled
        } else if self.expires_at.is_some_and(|end| end <= now) {
            Status::Expired
        } else if is_used_up {
            Status::UsedUp
        } else if self.starts_at.is_some_and(|start| start > now) {
            Status::Scheduled
        } else {
            Status::Active
        }
    }
}

impl Status {
    /// [`Lifespan::status`] as a SQL condition, with `$now` for the time. The tests for NULL are
    /// those of the partial indexes.
    pub(crate) fn condition(self) -> &'static str {
        match self {
            Self::Deleted => "deleted_at IS NOT NULL",
            Self::Blocked => "deleted_at IS NULL AND flag IS NOT NULL AND flag = 'blocked'",
            Self::Disabled => "deleted_at IS NULL AND coalesce(flag, '') <> 'blocked' AND disabled = 1",
            Self::Expired => {
                "deleted_at IS NULL AND coalesce(flag, '') <> 'blocked' AND disabled = 0 AND expires_at IS NOT NULL AND expires_at <= $now"
            }
            Self::UsedUp => {
                "deleted_at IS NULL AND coalesce(flag, '') <> 'blocked' AND disabled = 0 AND (expires_at IS NULL OR expires_at > $now)
                 AND max_clicks IS NOT NULL AND spent >= max_clicks"
            }
            Self::Scheduled => {
                "deleted_at IS NULL AND coalesce(flag, '') <> 'blocked' AND disabled = 0 AND (expires_at IS NULL OR expires_at > $now)
                 AND (max_clicks IS NULL OR spent < max_clicks) AND starts_at IS NOT NULL AND starts_at > $now"
            }
            Self::Active => {
                "deleted_at IS NULL AND coalesce(flag, '') <> 'blocked' AND disabled = 0 AND (expires_at IS NULL OR expires_at > $now)
                 AND (max_clicks IS NULL OR spent < max_clicks) AND (starts_at IS NULL OR starts_at <= $now)"
            }
        }
    }
}
