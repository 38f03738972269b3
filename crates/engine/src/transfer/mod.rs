//! Files that go in and out: click history as CSV or JSON Lines.

mod cells;
mod click_export;
mod click_import;
mod click_row;
mod lines;
mod sheet;
mod times;

use serde::Deserialize;
use utoipa::ToSchema;

pub use self::click_export::ClickExport;
pub use self::click_import::{ImportOptions, ImportReport};
pub use self::times::DateOrder;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Csv,
    Jsonl,
}
