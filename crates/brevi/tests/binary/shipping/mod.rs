//! What is in `deploy/`, and the packages, each with the real program that reads it.

mod maintainer_scripts;
mod monitoring;
mod packages;
mod proxies;

use std::fs;

use brevi_testkit::tools::{adapted, in_repository, output, tool};
use brevi_testkit::{Store, wait_until};
use serde_json::{Value, json};

use crate::site::*;
