//! What an operator relies on: backups, encryption, TLS, telemetry and the doctor.

mod backups;
mod doctor;
mod encryption;
mod telemetry;
mod tls;

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use brevi_testkit::{
    Instance, Page, ReservedPort, Server, Store, Website, on_both_stores, wait_for, wait_until,
};
use serde_json::{Value, json};

use crate::site::*;

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

fn holds(bytes: &[u8], wanted: impl AsRef<[u8]>) -> bool {
    memchr::memmem::find(bytes, wanted.as_ref()).is_some()
}

/// What is in a backup, unpacked.
fn unpacked(path: &Path) -> Vec<u8> {
    zstd::decode_all(&std::fs::read(path).unwrap()["brevi backup 1\n".len()..]).unwrap()
}

#[track_caller]
fn fails(instance: &Instance, arguments: &[&str], why: &str) {
    let outcome = instance.run(arguments);
    assert!(outcome.code == 1 && outcome.stderr.contains(why), "{outcome:?}");
}
