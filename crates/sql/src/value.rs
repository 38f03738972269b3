//! The values that cross to and from the database.

use crate::Error;

/// A parameter or a column. Booleans and times are integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value<'a> {
    Null,
    Int(i64),
    Text(&'a str),
    Blob(&'a [u8]),
}

/// Builds an array of [`Value`]s from anything that converts into one.
#[macro_export]
macro_rules! values {
    ($($value:expr),* $(,)?) => { [$($crate::Value::from($value)),*] };
}

/// Builds a struct from a row's columns, in order. Fields after a `;` are given their values.
#[macro_export]
macro_rules! columns {
    ($row:ident => $name:ident { $($field:ident),* $(; $($other:ident: $value:expr),*)? }) => {{
        let mut indexes = 0..;
        $name { $($field: $row.get(indexes.next().unwrap_or_default())?,)* $($($other: $value),*)? }
    }};
}

impl From<i64> for Value<'_> {
    fn from(value: i64) -> Self {
        Self::Int(value)
    }
}

impl From<bool> for Value<'_> {
    fn from(value: bool) -> Self {
        Self::Int(value.into())
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(value: &'a str) -> Self {
        Self::Text(value)
    }
}

impl<'a> From<&'a [u8]> for Value<'a> {
    fn from(value: &'a [u8]) -> Self {
        Self::Blob(value)
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// A type that a column can be read as.
pub trait FromValue<'a>: Sized {
    /// `None` when the column holds another kind of value.
    fn from_value(value: Value<'a>) -> Option<Self>;
}

macro_rules! from_value {
    ($($type:ty: $pattern:pat => $result:expr;)*) => {$(
        impl<'a> FromValue<'a> for $type {
            fn from_value(value: Value<'a>) -> Option<Self> {
                match value {
                    $pattern => Some($result),
                    _ => None,
                }
            }
        }
    )*};
}

from_value! {
    i64: Value::Int(number) => number;
    bool: Value::Int(number) => number != 0;
    &'a str: Value::Text(text) => text;
    String: Value::Text(text) => text.to_owned();
    &'a [u8]: Value::Blob(bytes) => bytes;
    Vec<u8>: Value::Blob(bytes) => bytes.to_vec();
}

impl<'a, T: FromValue<'a>> FromValue<'a> for Option<T> {
    fn from_value(value: Value<'a>) -> Option<Self> {
        match value {
            Value::Null => Some(None),
            value => T::from_value(value).map(Some),
        }
    }
}

/// A driver's view of one result row.
pub(crate) trait Columns {
    fn column(&self, index: usize) -> Result<Value<'_>, Error>;
}

/// One result row. Text and blobs can be borrowed from it without a copy.
#[derive(Clone, Copy)]
pub struct Row<'a>(pub(crate) &'a dyn Columns);

impl<'a> Row<'a> {
    /// Reads the column at `index`, counted from 0.
    pub fn get<T: FromValue<'a>>(self, index: usize) -> Result<T, Error> {
        T::from_value(self.0.column(index)?)
            .ok_or_else(|| Error::Failed(format!("column {index} is not a {}", std::any::type_name::<T>())))
    }
}
