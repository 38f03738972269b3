//! What can be asked about clicks.

mod allowance;
mod entrances;
mod filter;
mod latest;
mod live;
mod period;
mod report;
mod series;
mod share;
mod sparklines;
mod sums;
mod unknown;
pub(crate) mod view;

use std::sync::Arc;

use brevi_sql::Sql;

pub use self::filter::{ClickFilter, DimensionFilters};
pub use self::latest::{ClickPage, ClickQuery};
pub(crate) use self::live::Streams;
pub use self::live::{LiveClicks, LiveUpdate};
pub use self::report::{Stats, StatsQuery};
pub use self::series::Interval;
pub use self::share::{Share, SharedLink};
pub use self::sparklines::{SparklineQuery, Sparklines};
pub use self::unknown::UnknownSlugList;
pub(crate) use self::unknown::UnknownSlugs;
pub use self::view::ClickView;
pub(crate) use self::view::Found;
use crate::{Engine, Result};

impl Engine {
    /// Runs `job` against one snapshot of the clicks database, on threads that may take their time.
    pub(crate) async fn read_clicks<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&Self, &Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let engine = self.clone();
        self.store.stats.read(move |sql| sql.snapshot(|| job(&engine, sql))).await
    }
}
