//! The outside programs that tests run, and the repository's files that they are given.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::installed;
pub use crate::process::{Process, output};

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().join(path)
}

/// The program that `scripts/install-tools` put under `target/tools`, or else the machine's. It uses no proxy.
#[track_caller]
pub fn tool(name: &str) -> Command {
    let local = Some(in_repository("target/tools/bin").join(name)).filter(|path| path.is_file());
    let program = local.or_else(|| installed(name).next());
    let mut command = Command::new(program.unwrap_or_else(|| panic!("no {name}; scripts/test installs it")));
    command.envs([("no_proxy", "*"), ("NO_PROXY", "*")]);
    command
}

/// The Python that has the packages in `tests/requirements.txt`.
pub fn python() -> Command {
    let mut command = Command::new(in_repository("target/tools/python/bin/python"));
    command.envs([("no_proxy", "*"), ("NO_PROXY", "*"), ("PYTHONDONTWRITEBYTECODE", "1")]);
    command
}

/// A file of the repository with each of these texts replaced, all of which have to be in it.
#[track_caller]
pub fn adapted(path: &str, changes: &[(&str, &str)]) -> String {
    changes.iter().fold(std::fs::read_to_string(in_repository(path)).unwrap(), |text, (old, new)| {
        assert!(text.contains(old), "{path} no longer has {old}");
        text.replace(old, new)
    })
}
