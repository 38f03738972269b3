//! Files that go in and out: links and their clicks.

mod cells;
mod click_export;
mod click_import;
mod click_row;
mod fields;
mod history;
mod jobs;
mod lines;
mod link_export;
mod link_import;
mod link_row;
mod places;
mod report;
mod sheet;
mod sources;
mod times;

use serde::Deserialize;
use utoipa::ToSchema;

pub use self::click_export::ClickExport;
pub use self::click_import::{ImportOptions, ImportReport};
pub use self::fields::Field;
pub(crate) use self::jobs::ImportTurns;
pub use self::jobs::{ImportJob, Upload};
pub use self::link_export::LinkExport;
pub use self::report::{LinkImportOptions, LinkImportReport, Problem};
pub use self::sources::Supply;
pub use self::times::DateOrder;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Csv,
    Jsonl,
}
