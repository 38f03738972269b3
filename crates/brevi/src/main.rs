//! The `brevi` binary: settings, wiring, and a thin adapter for each way in to the engine.

mod app;
mod cli;
mod health;
mod metrics;
mod redirect;
#[cfg(test)]
mod references;
mod rest;
mod server;
mod settings;
mod warnings;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    cli::run()
}
