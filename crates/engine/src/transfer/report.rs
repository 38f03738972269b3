//! What an import of links is asked to do, and what it says that it did.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Field, ImportOptions};

/// A report holds this many problems. A command prints them all.
const MAX_PROBLEMS: usize = 1000;

#[derive(Clone, Default)]
pub struct LinkImportOptions {
    pub file: ImportOptions,
    /// Whether a row that differs from its link here changes that link.
    pub update: bool,
    /// The domain for every link, whatever its row says.
    pub into: Option<String>,
    /// What some columns hold, by their names. `None` leaves one out.
    pub columns: BTreeMap<String, Option<Field>>,
}

/// Each row is counted once, as added, unchanged, updated, differing or refused.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportReport)]
pub struct LinkImportReport {
    /// What kind of file it is, in words.
    pub source: String,
    /// From 0 to 1.
    pub progress: f64,
    pub added: u64,
    /// Rows whose link is here already.
    pub unchanged: u64,
    pub updated: u64,
    /// Rows whose link here differs, and was left as it is.
    pub differing: u64,
    pub refused: u64,
    /// The clicks that the source has for the links that are now here.
    pub clicks: u64,
    /// Those of them that were not here already. Null in a dry run.
    #[schema(required)]
    pub clicks_added: Option<u64>,
    /// The domains that the workspace gained.
    pub domains: Vec<String>,
    /// A spreadsheet's header.
    pub columns: Vec<Column>,
    /// The first links.
    pub sample: Vec<Sample>,
    /// The first 1,000.
    pub problems: Vec<Problem>,
    pub problem_count: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportColumn)]
pub struct Column {
    pub name: String,
    /// Null if it is not used.
    #[schema(required)]
    pub field: Option<Field>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportSample)]
pub struct Sample {
    /// Null for a link that gets a code.
    #[schema(required)]
    pub(super) short_url: Option<String>,
    pub(super) url: String,
    #[schema(required)]
    pub(super) title: Option<String>,
    pub(super) clicks: u32,
}

/// A row, or a part of one, that is not here as the source has it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportProblem)]
pub struct Problem {
    /// Its line in a text file, or else its number.
    pub line: u64,
    /// Empty if it has none, or could not be read.
    pub slug: String,
    pub reason: String,
}

impl LinkImportReport {
    pub(super) fn note(&mut self, problems: &[Problem]) {
        self.problem_count += problems.len() as u64;
        self.problems.extend(problems.iter().take(MAX_PROBLEMS - self.problems.len()).cloned());
    }
}
