//! The `brevi` binary: settings, wiring, and a thin adapter for each way in to the engine.

mod adapters;
mod app;
mod cli;
mod dashboard;
mod grpc;
mod health;
mod redirect;
#[cfg(test)]
mod references;
mod rest;
mod server;
mod settings;
mod telemetry;
mod warnings;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // Every file that Brevi makes is for its owner alone.
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077));
    cli::run()
}
