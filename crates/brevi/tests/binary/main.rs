//! Tests that drive the real binary, as its users do.

mod abuse;
mod accounts;
mod bad_input;
mod clicks;
mod cluster;
mod commands;
mod connections;
mod dashboard;
mod destinations;
mod durability;
mod fetching;
mod idempotency;
mod links;
mod listing;
mod outages;
mod redirects;
mod reuse;
mod settings;
mod site;
mod size;
mod slugs;
mod smart;
mod stats;
mod transfer;
mod visitors;
mod workspaces;
