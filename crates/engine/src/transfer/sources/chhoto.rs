//! Chhoto's SQLite file.

use super::database::Database;
use super::{Each, Source};
use crate::Result;
use crate::transfer::Field;
use crate::transfer::sheet::Header;

pub(super) struct Chhoto {
    database: Database,
    rows: f64,
}

impl Chhoto {
    pub(super) fn new(database: Database) -> Result<Self> {
        Ok(Self { rows: database.number("SELECT count(*) FROM urls")?, database })
    }
}

impl Source for Chhoto {
    fn kind(&self) -> &'static str {
        "Chhoto's database"
    }

    fn progress(&self, line: u64) -> f64 {
        line as f64 / self.rows
    }

    fn links(&self, _: &mut Header, each: Each<'_>) -> Result<()> {
        // Older files lack these.
        let optional =
            |column| self.database.has("urls", column).map(|has| if has { column } else { "NULL" });
        let select = format!(
            "SELECT short_url, long_url, hits, {}, {} FROM urls",
            optional("expiry_time")?,
            optional("notes")?
        );
        self.database.links(
            &select,
            &[Field::Slug, Field::Url, Field::Clicks, Field::ExpiresAt, Field::Title],
            each,
        )
    }
}
