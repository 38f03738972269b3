//! A server's process and its descendants.
//!
//! They are found by parentage, since PostgreSQL's and Erlang's children leave their process group.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

use crate::wait_until;

/// Dropping it is `kill -9` for the whole family.
pub struct Process {
    child: Child,
    log: NamedTempFile,
}

impl Process {
    /// Runs `command`, and waits until `is_ready`, which is given the output so far.
    pub fn start(command: &mut Command, mut is_ready: impl FnMut(&str) -> bool) -> Self {
        let log = NamedTempFile::new().unwrap();
        let file = log.reopen().unwrap();
        let child = command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file).spawn();
        let child = child.unwrap_or_else(|error| panic!("{command:?}: {error}; scripts/test installs it"));
        let mut process = Self { child, log };
        wait_until(&format!("{:?} to start", command.get_program()), || {
            let has_ended = process.child.try_wait().unwrap().is_some();
            assert!(!has_ended, "{command:?} ended: {}", process.log());
            is_ready(&process.log())
        });
        process
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into()
    }

    /// For a server that ends its own children on this signal.
    pub fn end_with(mut self, ending: Signal) {
        signal(self.pid(), ending);
        thaw(self.pid());
        self.child.wait().unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Once it has been waited for, its id may be another's.
        if let Ok(None) = self.child.try_wait() {
            let family = freeze(self.pid());
            family.iter().rev().for_each(|&pid| signal(pid, Signal::KILL));
            let _ = self.child.wait();
            wait_until("killed processes to end", || family.iter().all(|&pid| is_in_state(pid, "ZX")));
        }
    }
}

/// Stops `pid` and its descendants, and returns them. Each parent stops first, so that none forks unseen.
pub fn freeze(pid: u32) -> Vec<u32> {
    signal(pid, Signal::STOP);
    wait_until("a process to stop", || is_in_state(pid, "TtZX"));
    [pid].into_iter().chain(children(pid).into_iter().flat_map(freeze)).collect()
}

/// Children go first: a stopped parent cannot reap one, so their ids are still theirs.
pub fn thaw(pid: u32) {
    children(pid).into_iter().for_each(thaw);
    signal(pid, Signal::CONT);
}

/// What a command that has to succeed prints.
#[track_caller]
pub fn output(command: &mut Command) -> String {
    let output =
        command.output().unwrap_or_else(|error| panic!("{command:?}: {error}; scripts/test installs it"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

/// Every program of this name on the `PATH` or in `/usr/sbin`, in that order.
pub fn installed(name: &str) -> impl Iterator<Item = PathBuf> {
    let mut folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    folders.push("/usr/sbin".into());
    folders.into_iter().map(move |folder| folder.join(name)).filter(|path| path.is_file())
}

fn signal(pid: u32, signal: Signal) {
    let _ = kill_process(Pid::from_raw(pid as i32).unwrap(), signal);
}

/// True too of a process that is gone.
fn is_in_state(pid: u32, states: &str) -> bool {
    state_and_parent(pid).is_none_or(|(state, _)| states.contains(state))
}

fn children(parent: u32) -> Vec<u32> {
    let pids =
        fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(|&pid| state_and_parent(pid).is_some_and(|(_, its_parent)| its_parent == parent)).collect()
}

fn state_and_parent(pid: u32) -> Option<(char, u32)> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    Some((fields.next()?.chars().next()?, fields.next()?.parse().ok()?))
}
