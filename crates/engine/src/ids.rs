//! Typed ids, so that one kind of row cannot be asked for with another's number.

use std::fmt;

use brevi_sql::Sql;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use utoipa::ToSchema;

use crate::{Result, Time};

/// Lets a wrapper around `i64` be a SQL parameter and a column.
macro_rules! integer_column {
    ($name:ident) => {
        impl From<$name> for brevi_sql::Value<'_> {
            fn from(value: $name) -> Self {
                Self::Int(value.0)
            }
        }

        impl brevi_sql::FromValue<'_> for $name {
            fn from_value(value: brevi_sql::Value<'_>) -> Option<Self> {
                i64::from_value(value).map(Self)
            }
        }
    };
}
pub(crate) use integer_column;

/// Each id has a text form that clients see: a prefix and sixteen hex digits.
macro_rules! ids {
    ($($name:ident = $prefix:literal;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, ToSchema)]
        #[schema(value_type = String)]
        pub(crate) struct $name(pub i64);

        integer_column!($name);

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(out, concat!($prefix, "{:016x}"), self.0)
            }
        }

        impl $name {
            pub(crate) fn parse(text: &str) -> Option<Self> {
                let id = Self(i64::from_str_radix(text.strip_prefix($prefix)?, 16).ok()?);
                (id.to_string() == text).then_some(id)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                if out.is_human_readable() { out.collect_str(self) } else { out.serialize_i64(self.0) }
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                if !input.is_human_readable() {
                    return i64::deserialize(input).map(Self);
                }
                let id = Self::parse(&String::deserialize(input)?);
                id.ok_or_else(|| de::Error::custom(concat!("this is not an id that starts with ", $prefix)))
            }
        }
    )*};
}

ids! {
    LinkId = "lnk_";
    UserId = "usr_";
    WorkspaceId = "wsp_";
    DomainId = "dom_";
    KeyId = "key_";
    SessionId = "ses_";
    InvitationId = "inv_";
    NoticeId = "ntc_";
    ChangeId = "chg_";
    WebhookId = "whk_";
    DeliveryId = "msg_";
    ImportId = "imp_";
    EntryId = "ent_";
    RequestId = "req_";
}

/// The number for a new row of `table`: the microsecond of its creation, or the next free one. Ids
/// therefore sort by age, and a database that is rewound does not hand an old one out again.
pub(crate) fn next(sql: &Sql, table: &str, now: Time) -> Result<i64> {
    Ok(now.0.max(sql.value::<i64>(&format!("SELECT max(id) FROM {table}"), &[])?.unwrap_or(0) + 1))
}

/// As [`next`], and past the ids that are set aside for deferred links.
pub(crate) fn next_link(sql: &Sql, now: Time) -> Result<i64> {
    next(sql, "(SELECT max(id) AS id FROM links UNION ALL SELECT last_link_id FROM instance) AS taken", now)
}

impl WorkspaceId {
    pub(crate) const DEFAULT: Self = Self(1);
    /// That of links made with no account. It exists once those have been allowed.
    pub(crate) const ANONYMOUS: Self = Self(2);

    /// Such a one needs no owner, and is never renamed or erased.
    pub(crate) fn is_instances_own(self) -> bool {
        matches!(self, Self::DEFAULT | Self::ANONYMOUS)
    }
}

impl LinkId {
    /// A secret that names the link, from a keyed hash in hexadecimal.
    pub(crate) fn token(self, hash: &str) -> String {
        format!("{:016x}{hash:.32}", self.0)
    }

    /// The one whose digits `token` starts with.
    pub(crate) fn leading(token: &str) -> Option<Self> {
        i64::from_str_radix(token.get(..16)?, 16).ok().map(Self)
    }
}

impl DomainId {
    /// The domain of the base URL.
    pub(crate) const MAIN: Self = Self(1);
}
