//! Runs Brevi and its baseline in turns, since a machine's speed drifts, and reports the ratio.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::load::Turn;

pub fn rate(turn: &Turn) -> f64 {
    turn.requests as f64 / turn.elapsed.as_secs_f64()
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// All the turns as one, so that a slow turn counts in full. The p99 is the median turn's.
pub fn total(turns: &[Turn]) -> Turn {
    Turn {
        requests: turns.iter().map(|turn| turn.requests).sum(),
        elapsed: turns.iter().map(|turn| turn.elapsed).sum(),
        server_time: turns.iter().map(|turn| turn.server_time).sum(),
        p99: Duration::from_secs_f64(median(turns.iter().map(|turn| turn.p99.as_secs_f64()))),
    }
}

pub fn describe(turn: &Turn) -> String {
    format!(
        "{:7.0}/s, p99 {:5.2} ms, {:5.2} µs of CPU each, core {:3.0}% busy",
        rate(turn),
        turn.p99.as_secs_f64() * 1e3,
        turn.server_time.as_secs_f64() * 1e6 / turn.requests as f64,
        turn.server_time.div_duration_f64(turn.elapsed) * 100.0,
    )
}

/// Returns how many requests Brevi answered.
pub fn compare(
    rounds: usize,
    name: &str,
    mut baseline: impl FnMut() -> Result<Turn>,
    mut brevi: impl FnMut() -> Result<Turn>,
) -> Result<u64> {
    let (mut theirs, mut ours, mut ratios) = (Vec::new(), Vec::new(), Vec::new());
    for round in 1..=rounds {
        let (their, our) = (baseline()?, brevi()?);
        eprintln!("round {round:2}: {name} {} | Brevi {}", describe(&their), describe(&our));
        ratios.push(rate(&our) / rate(&their));
        theirs.push(their);
        ours.push(our);
    }
    let (theirs, ours) = (total(&theirs), total(&ours));
    ratios.sort_by(f64::total_cmp);
    println!("{name:>11}: {}\n{:>11}: {}", describe(&theirs), "Brevi", describe(&ours));
    println!(
        "      ratio: {:.2} (rounds from {:.2} to {:.2}); p99 {:.2} times the baseline's",
        rate(&ours) / rate(&theirs),
        ratios[0],
        ratios[rounds - 1],
        ours.p99.div_duration_f64(theirs.p99),
    );
    Ok(ours.requests)
}

/// The median time of `work`, in milliseconds.
pub fn milliseconds(times: usize, mut work: impl FnMut()) -> f64 {
    median((0..times).map(|_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64() * 1e3
    }))
}
