//! The two cores, and what Linux says of processes.

use std::fs;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

/// The server's core and the load's.
static CORES: OnceLock<(usize, usize)> = OnceLock::new();

fn cores() -> (usize, usize) {
    *CORES.get().expect("the cores are chosen first")
}

fn move_to(core: usize) {
    let mut set = CpuSet::new();
    set.set(core);
    sched_setaffinity(None, &set).expect("the core was allowed before");
}

pub fn take_load_core() -> Result<()> {
    let allowed = sched_getaffinity(None)?;
    let mut cores = (0..CpuSet::MAX_CPU).filter(|&core| allowed.is_set(core));
    let pair = cores.next().zip(cores.next_back()).context("the benchmarks need two cores")?;
    move_to(CORES.get_or_init(|| pair).1);
    Ok(())
}

/// Runs `work` on the server's core. The processes that it starts stay there, with all their threads.
pub fn on_server_core<T>(work: impl FnOnce() -> T) -> T {
    move_to(cores().0);
    let result = work();
    move_to(cores().1);
    result
}

/// How long the server's core has been working, for any process and in the kernel.
pub fn server_core_time() -> Result<Duration> {
    let stat = fs::read_to_string("/proc/stat")?;
    let line = stat
        .lines()
        .find_map(|line| line.strip_prefix(&format!("cpu{} ", cores().0)))
        .context("no such core")?;
    let ticks = line.split(' ').map(str::parse).collect::<Result<Vec<u32>, _>>()?;
    // User, nice, system, interrupts and soft interrupts.
    let busy: u32 = [0, 1, 2, 5, 6].iter().map(|&column| ticks[column]).sum();
    Ok(Duration::from_secs(1) * busy / rustix::param::clock_ticks_per_second() as u32)
}

/// How long all of a process's threads have run, for themselves and in the kernel.
pub fn process_time(pid: u32) -> Result<Duration> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let fields = stat.rsplit_once(") ").context("no fields")?.1.split(' ');
    let ticks = fields.skip(11).take(2).map(str::parse::<u32>).sum::<Result<u32, _>>()?;
    Ok(Duration::from_secs(1) * ticks / rustix::param::clock_ticks_per_second() as u32)
}

/// A line of a process's status, such as `VmRSS` or `RssAnon`, in MB.
pub fn memory(pid: u32, name: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let kib = status
        .lines()
        .find_map(|line| line.strip_prefix(name)?.split_whitespace().nth(1))
        .context("no such line")?;
    Ok(kib.parse::<f64>()? * 1024.0 / 1e6)
}

/// Runs `work` while process `pid` is frozen, so that it can neither disturb it nor catch up in it.
pub fn with_frozen<T>(pid: u32, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let pid = Pid::from_raw(pid as i32).context("no such process")?;
    kill_process(pid, Signal::STOP)?;
    let result = work();
    kill_process(pid, Signal::CONT)?;
    result
}
