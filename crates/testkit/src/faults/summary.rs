//! A history in a few lines: enough to see that each fault met load, and what it cost.

use std::collections::BTreeSet;
use std::fmt::{Display, Formatter, Result};
use std::time::Duration;

use super::history::{Ending, Exchange, History, Route};

impl Display for History {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let writes: Vec<_> = self.writes.iter().map(|write| &write.exchange).collect();
        let visits: Vec<_> = self.visits.iter().map(|visit| &visit.exchange).collect();
        let with = |all: &[&Exchange], status| all.iter().filter(|one| one.status == Some(status)).count();
        let length = self.lives.iter().map(|life| life.span.end).max().unwrap_or_default();
        let stalled: Duration = self.stalls.iter().map(|stall| stall.length()).sum();
        writeln!(
            out,
            "seed {}: {} faults in {length:.0?}, of which the machine stalled for {stalled:.1?}",
            self.seed,
            self.episodes.len()
        )?;
        writeln!(
            out,
            "{} writes: {} acknowledged, {} of them queued; {} refused as taken; {} failed",
            writes.len(),
            writes.iter().filter(|write| write.is_acknowledged()).count(),
            with(&writes, 202),
            with(&writes, 409),
            writes.iter().filter(|write| write.has_failed()).count(),
        )?;
        writeln!(
            out,
            "{} visits: {} redirected, {} failed; {} clicks counted on {} links, with {} processes killed",
            visits.len(),
            with(&visits, 302),
            visits.iter().filter(|visit| visit.has_failed()).count(),
            self.audit.links.iter().map(|link| link.clicks).sum::<u64>(),
            self.audit.links.len(),
            self.lives.iter().filter(|life| life.ending == Ending::Killed).count(),
        )?;
        writeln!(
            out,
            "at most {} MiB and {} files in a process; the rewind lost {} codes, and {} were issued after it",
            self.lives.iter().map(|life| life.peak_bytes >> 20).max().unwrap_or(0),
            self.lives.iter().map(|life| life.peak_files).max().unwrap_or(0),
            self.rewind.lost_codes.len(),
            self.rewind.later_codes.len(),
        )?;
        writeln!(
            out,
            "{:<24} {:>7} {:>22} {:>22}",
            "through the balancer", "seconds", "visits failed, slowest", "writes failed, slowest"
        )?;
        for fault in self.episodes.iter().map(|episode| episode.fault).collect::<BTreeSet<_>>() {
            let episodes = self.episodes.iter().filter(|episode| episode.fault == fault);
            let spans: Vec<_> = episodes.map(|episode| episode.span).collect();
            let cost = |all: &[&Exchange]| {
                let is_met = |one: &&&Exchange| {
                    one.route == Route::Balancer && spans.iter().any(|span| span.touches(one.span))
                };
                let met: Vec<_> = all.iter().filter(is_met).collect();
                let slowest = met.iter().map(|one| one.span.length()).max().unwrap_or_default().as_secs_f64();
                format!("{}/{}, {slowest:.2} s", met.iter().filter(|one| one.has_failed()).count(), met.len())
            };
            let seconds = spans.iter().map(|span| span.length()).sum::<Duration>().as_secs_f64();
            writeln!(
                out,
                "{:<24} {seconds:>7.1} {:>22} {:>22}",
                format!("{fault:?}"),
                cost(&visits),
                cost(&writes)
            )?;
        }
        Ok(())
    }
}
