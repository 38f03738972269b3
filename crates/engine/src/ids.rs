//! Typed ids, so that one kind of row cannot be asked for with another's number.

use std::fmt;

use serde::{Deserialize, Serialize};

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

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub(crate) struct $name(pub i64);

        integer_column!($name);
    )*};
}

ids! {
    /// The microsecond of creation, or the next free one. Ids therefore sort by age, and a
    /// database that is rewound does not hand an old id, and its clicks, to a new link.
    LinkId;
    UserId;
    WorkspaceId;
    DomainId;
}

/// Gives an id the text form that clients see: a prefix and sixteen hex digits.
macro_rules! shown_as {
    ($name:ident, $prefix:literal) => {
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
    };
}

shown_as!(LinkId, "lnk_");
shown_as!(UserId, "usr_");

impl WorkspaceId {
    pub(crate) const DEFAULT: Self = Self(1);
}

impl DomainId {
    /// The domain of the base URL.
    pub(crate) const MAIN: Self = Self(1);
}
