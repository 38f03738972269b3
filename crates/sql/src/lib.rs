//! One executor over SQLite and PostgreSQL, with group commit and migrations.
//!
//! Work is a plain closure that gets a [`Sql`] connection on a database thread, so a transaction
//! costs one thread hand-off however many statements it runs. Statements are written once, with
//! `$n` parameters, over 64-bit integers, text and blobs.
//!
//! Writers take turns on both engines, across processes too. A write may therefore check and then
//! insert, and numbers taken as "highest plus one" follow commit order.

pub mod backup;
mod connection;
mod copy;
mod error;
mod loader;
mod migrate;
mod postgres;
mod readers;
mod sqlite;
mod value;
mod writer;

pub use connection::{Location, RowSize, Sql};
pub use copy::copy;
pub use error::Error;
pub use loader::Held;
pub use migrate::{Schema, migrate};
pub use postgres::PostgresUrl;
pub use readers::Readers;
pub use value::{FromValue, Row, Value};
pub use writer::Writer;
