//! Keeps the instance from serving phishing and malware.
//!
//! Admins' entries, feeds and the findings of outside services all end up in SQL, and from there in each
//! process's [`Lists`]. A write judges by the lists of its own transaction, and a change to them is
//! followed by a rescan, so no link escapes between the two.

mod brands;
mod canonical;
mod entries;
mod feeds;
mod guessers;
mod lists;
mod overview;
mod reports;
mod rescan;
mod rulings;
mod screen;
mod services;

use std::time::Duration;

use brevi_sql::Row;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::entries::{Entry, EntryQuery, NewEntries};
pub use self::feeds::FeedSource;
pub(crate) use self::lists::Lists;
pub use self::overview::{Judgement, Overview, Suspect};
pub use self::reports::{Complaint, NewReport, Reason, ReportedLink};
pub use self::rulings::Decision;
pub use self::services::Account;
use crate::named::named;

named! {
    /// A `warned` link shows a warning first, and a `blocked` one answers 410.
    #[derive(PartialOrd, Ord)]
    #[schema(as = FlagLevel)]
    pub enum Level {
        Warned = "warned",
        Blocked = "blocked",
    }
}

named! {
    /// `admin` is a ruling on the link itself, and `list` an entry of the admins' list.
    #[schema(as = FlagSource)]
    pub enum Source {
        Admin = "admin",
        List = "list",
        Feed = "feed",
        SafeBrowsing = "safe_browsing",
        VirusTotal = "virustotal",
    }
}

/// What screening holds against a link. Its owner cannot remove it, except by changing the destination at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Flag {
    pub level: Level,
    pub source: Source,
}

impl Flag {
    /// From the columns `flag` and `flag_source`.
    pub(crate) fn read(row: Row<'_>, first: usize) -> Result<Option<Self>, brevi_sql::Error> {
        let columns = row.get::<Option<Level>>(first)?.zip(row.get(first + 1)?);
        Ok(columns.map(|(level, source)| Self { level, source }))
    }

    pub(crate) fn blocks(flag: Option<Self>) -> bool {
        flag.is_some_and(|flag| flag.level == Level::Blocked)
    }
}

#[derive(Default)]
pub struct AbuseConfig {
    pub feeds: Vec<FeedSource>,
    pub feeds_every: Duration,
    pub safe_browsing: Option<Account>,
    pub virustotal: Option<Account>,
}

/// What a process holds for screening.
#[derive(Default)]
pub(crate) struct Screening {
    held: lists::Held,
    first_load: tokio::sync::OnceCell<()>,
    refreshing: tokio::sync::Mutex<()>,
    prefixes: services::PrefixCache,
}
