//! The log, on standard error.

use std::io::{self, IsTerminal};

use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::settings::Settings;

/// Lines past this many are dropped while nobody reads the log, so that it never holds a request up.
const MAX_WAITING_LINES: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum LogFormat {
    Auto,
    Text,
    Json,
}

impl LogFormat {
    pub fn is_json(self) -> bool {
        self == Self::Json || self == Self::Auto && !io::stderr().is_terminal()
    }
}

/// Libraries would log each try at a service that is down, where Brevi says so once.
fn own(level: LevelFilter) -> Targets {
    Targets::new().with_target("brevi", level)
}

/// For a command, whose log is for the person who runs it.
pub fn start_plain(settings: &Settings) {
    let log = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    tracing_subscriber::registry().with(log).with(own(settings.log_level)).init();
}

/// For a server. Dropping the result writes out what is waiting.
pub fn start(settings: &Settings) -> WorkerGuard {
    let (writer, guard) =
        NonBlockingBuilder::default().buffered_lines_limit(MAX_WAITING_LINES).finish(io::stderr());
    let log =
        tracing_subscriber::fmt::layer().with_writer(writer).with_target(false).log_internal_errors(false);
    let log =
        if settings.log_format.is_json() { log.json().flatten_event(true).boxed() } else { log.boxed() };
    tracing_subscriber::registry().with(log).with(own(settings.log_level)).init();
    guard
}
