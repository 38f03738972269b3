//! Conversions between PostgreSQL's values and errors and ours.

use bytes::BytesMut;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};

use crate::value::Columns;
use crate::{Error, Value};

type BoxError = Box<dyn std::error::Error + Send + Sync>;

impl ToSql for Value<'_> {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Result<IsNull, BoxError> {
        match *self {
            Value::Null => Ok(IsNull::Yes),
            Value::Int(number) if *kind == Type::INT4 => i32::try_from(number)?.to_sql(kind, out),
            Value::Int(number) => number.to_sql_checked(kind, out),
            Value::Text(text) => text.to_sql_checked(kind, out),
            Value::Blob(bytes) => bytes.to_sql_checked(kind, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl<'a> FromSql<'a> for Value<'a> {
    fn from_sql(kind: &Type, raw: &'a [u8]) -> Result<Self, BoxError> {
        Ok(match *kind {
            Type::INT8 => Value::Int(i64::from_sql(kind, raw)?),
            Type::INT4 => Value::Int(i32::from_sql(kind, raw)?.into()),
            Type::BYTEA => Value::Blob(raw),
            _ => Value::Text(<&str>::from_sql(kind, raw)?),
        })
    }

    fn from_sql_null(_: &Type) -> Result<Self, BoxError> {
        Ok(Value::Null)
    }

    fn accepts(kind: &Type) -> bool {
        matches!(*kind, Type::INT8 | Type::INT4 | Type::BYTEA | Type::TEXT)
    }
}

impl Columns for tokio_postgres::Row {
    fn column(&self, index: usize) -> Result<Value<'_>, Error> {
        self.try_get(index).map_err(|error| Error::Failed(describe(&error)))
    }
}

/// The error with its cause, but without the server's detail line, which can quote row values.
pub(super) fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(server), _) => server.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        let passing = match error.code() {
            Some(&SqlState::DISK_FULL) => return Self::DiskFull,
            Some(
                &SqlState::READ_ONLY_SQL_TRANSACTION
                | &SqlState::IDLE_IN_TRANSACTION_SESSION_TIMEOUT
                | &SqlState::LOCK_NOT_AVAILABLE,
            ) => true,
            // The classes for connections, rollbacks, resources, operator intervention and I/O.
            Some(state) => ["08", "40", "53", "57", "58"].iter().any(|class| state.code().starts_with(class)),
            None => {
                error.is_closed()
                    || std::error::Error::source(&error).is_some_and(|cause| cause.is::<std::io::Error>())
            }
        };
        if passing { Self::Unavailable(describe(&error)) } else { Self::Failed(describe(&error)) }
    }
}
